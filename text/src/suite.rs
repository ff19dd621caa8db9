//! Tables of expected counts, however an editor or a spreadsheet has saved them.

use qfarm_rules::{Board, MAX_WALLS, Move, Notation, Position};

use crate::numbers::whole_number;
use crate::{Spelling, excerpt, tidy};

/// The columns that are written, and that a table without a header has.
pub const HEADER: [&str; 6] = ["name", "board", "walls", "moves", "depth", "nodes"];
/// The most rows of one table.
pub const MAX_ROWS: usize = 10_000;

const DELIMITERS: [u8; 4] = *b"\t,;|";
const MAX_DEPTH: u32 = 64;

/// One expected count.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// Where it stands in its file, from 1.
    pub line: usize,
    /// It may be empty.
    pub name: String,
    /// The position before the moves.
    pub start: Position,
    /// All are legal.
    pub moves: Vec<Move>,
    /// The plies to count after them.
    pub depth: u32,
    /// The count.
    pub nodes: u128,
}

impl Row {
    /// The position after the moves.
    pub fn position(&self) -> Position {
        self.moves.iter().fold(self.start, |position, &mv| position.after(mv))
    }
}

/// What stands in for a column that is missing, or a cell that is empty.
#[derive(Clone, Copy)]
pub struct Defaults {
    /// The board.
    pub board: Board,
    /// The walls in each hand.
    pub walls: u8,
    /// Of the moves.
    pub notation: Notation,
}

/// The rows of a table. Whatever stands above its header is a title.
pub fn parse(text: &str, defaults: Defaults) -> Result<Vec<Row>, String> {
    let text = tidy(text);
    let table = DELIMITERS.into_iter().find_map(|it| Table::with_header(records(&text, it)));
    let table =
        table.or_else(|| DELIMITERS.into_iter().find_map(|it| Table::bare(records(&text, it))));
    let Some(Table { header, records }) = table else {
        return Err(format!("no line is a header, such as: {}", HEADER.join(", ")));
    };
    let known = || HEADER.into_iter().chain(["fen"]);
    if let Some(twice) = known().find(|name| header.iter().filter(|it| it == name).count() > 1) {
        return Err(format!("the header has two columns '{twice}'"));
    }
    let (mut rows, has_open_quote) = (Vec::new(), text.matches('"').count() % 2 == 1);
    for (line, cells) in records.filter(|(_, cells)| !is_header(&names(cells))) {
        if rows.len() == MAX_ROWS {
            return Err(format!("line {line}: a suite has at most {MAX_ROWS} rows"));
        }
        if has_open_quote && cells.iter().any(|cell| cell.contains('\n')) {
            return Err(format!("line {line}: a quote is not closed"));
        }
        let row = read_row(line, &header, &cells, defaults);
        rows.push(row.map_err(|why| format!("line {line}: {why}"))?);
    }
    if rows.is_empty() { Err("there is no row under the header".into()) } else { Ok(rows) }
}

/// The cells of each line that has any and is no comment, with its number.
type Records<'a> = Box<dyn Iterator<Item = (usize, Vec<String>)> + 'a>;

fn records(text: &str, delimiter: u8) -> Records<'_> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true);
    let (mut line, mut counted) = (1, 0);
    let records = builder.from_reader(text.as_bytes()).into_records().map_while(Result::ok);
    let numbered = records.map(move |record| {
        // The reader's own position is before any empty lines.
        let at = record.position().map_or(counted, |it| it.byte() as usize);
        let at = at + text.as_bytes()[at..].iter().take_while(|&&byte| byte == b'\n').count();
        line += text.as_bytes()[counted..at].iter().filter(|&&byte| byte == b'\n').count();
        counted = at;
        let clean = |cell: &str| cell.trim().trim_matches('"').trim().to_owned();
        (line, record.iter().map(clean).collect::<Vec<_>>())
    });
    let is_filler = |cell: &String| cell.chars().all(|c| "-:=`".contains(c));
    Box::new(numbered.filter(move |(_, cells)| {
        let is_comment = cells[0].starts_with('#')
            && !is_header(&names(cells))
            && cells[0].chars().nth(1).is_none_or(|c| !c.is_ascii_digit());
        !cells.iter().all(is_filler) && !is_comment
    }))
}

fn names(cells: &[String]) -> Vec<String> {
    let name =
        |cell: &String| match cell.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase() {
            name if name == "move" || name == "wall" => name + "s",
            name if name == "size" => "board".into(),
            name if name == "position" => "fen".into(),
            name => name,
        };
    cells.iter().map(name).collect()
}

fn is_header(names: &[String]) -> bool {
    ["depth", "nodes"].iter().all(|wanted| names.iter().any(|name| name == wanted))
}

struct Table<'a> {
    header: Vec<String>,
    records: Records<'a>,
}

impl<'a> Table<'a> {
    fn with_header(mut records: Records<'a>) -> Option<Table<'a>> {
        let mut above = Vec::new();
        let header = loop {
            let (line, cells) = records.next()?;
            if is_header(&names(&cells)) {
                break names(&cells);
            }
            above.push((line, cells));
        };
        let is_row = |cells: &[String]| {
            let mut counts =
                header.iter().zip(cells).filter(|it| ["depth", "nodes"].contains(&&**it.0));
            cells.len() >= header.len() && counts.all(|(_, cell)| whole_number(cell).is_ok())
        };
        // A sorted sheet has its header among its rows.
        above.retain(|(_, cells)| is_row(cells));
        Some(Table { header, records: Box::new(above.into_iter().chain(records)) })
    }

    fn bare(records: Records<'a>) -> Option<Table<'a>> {
        let mut records = records.peekable();
        let header = HEADER.map(str::to_owned).into();
        is_row(&records.peek()?.1).then(|| Table { header, records: Box::new(records) })
    }
}

fn is_row(cells: &[String]) -> bool {
    cells.len() >= HEADER.len() && cells.iter().any(|cell| cell.parse::<Board>().is_ok())
}

fn read_row(
    line: usize,
    header: &[String],
    cells: &[String],
    defaults: Defaults,
) -> Result<Row, String> {
    let width = header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    if let Some(cell) = cells.iter().skip(width).find(|cell| whole_number(cell).is_ok()) {
        return Err(format!("'{}' stands beyond the last column", excerpt(cell, 24)));
    }
    let cell = |name: &str| {
        let cell = cells.get(header.iter().position(|it| it == name)?)?;
        Some(cell.as_str()).filter(|cell| !["", "-"].contains(cell))
    };
    let number = |name: &str, most: u128| {
        let text = cell(name).ok_or_else(|| format!("the column '{name}' is empty"))?;
        match whole_number(text) {
            Ok(number) if number <= most => Ok(number),
            Ok(number) => Err(format!("{name} must be at most {most}, not {number}")),
            Err(why) => Err(format!("{name}: '{}' {why}", excerpt(text, 48))),
        }
    };
    let board =
        cell("board").map(|text| text.replace([' ', '\u{a0}'], "").replace('×', "x").parse());
    let board = board.unwrap_or(Ok(defaults.board)).map_err(|why| format!("board: {why}"))?;
    let walls = cell("walls").map(|_| number("walls", MAX_WALLS.into())).transpose()?;
    let start = match cell("fen") {
        Some(fen) => Position::from_fen(board, fen).map_err(|why| format!("fen: {why}"))?,
        None => Position::start(board, walls.map_or(defaults.walls, |walls| walls as u8))
            .map_err(|why| why.to_string())?,
    };
    let moves =
        Spelling::new(defaults.notation, &start).read_line(&start, cell("moves").unwrap_or(""));
    Ok(Row {
        line,
        name: excerpt(cell("name").unwrap_or_default(), 80),
        start,
        moves: moves.map_err(|why| format!("moves: {why}"))?,
        depth: number("depth", MAX_DEPTH.into())? as u32,
        nodes: number("nodes", u128::MAX)?,
    })
}
