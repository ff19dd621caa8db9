//! Tables of expected counts, however an editor or a spreadsheet has saved them.

use qfarm_rules::{Board, MAX_DEPTH, MAX_WALLS, Move, Notation, Position};

use crate::numbers::{board_of, whole_number};
use crate::spelling::Spelling;
use crate::table::{self, DELIMITERS};
use crate::tidy::{excerpt, tidy};

/// The columns that are written, and that a table without a header has.
const HEADER: [&str; 6] = ["name", "board", "walls", "moves", "depth", "nodes"];
/// The most rows of one table.
pub const MAX_ROWS: usize = 10_000;

/// What a row that sums up the others is called.
const SUMMARIES: [&str; 12] = [
    "total",
    "totals",
    "subtotal",
    "grandtotal",
    "sum",
    "average",
    "mean",
    "summe",
    "gesamt",
    "somme",
    "suma",
    "totale",
];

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
pub fn parse(text: String, defaults: Defaults) -> Result<Vec<Row>, String> {
    let text = tidy(text);
    let table = DELIMITERS.into_iter().find_map(|delimiter| Table::with_header(&text, delimiter));
    let table = table
        .or_else(|| DELIMITERS.into_iter().find_map(|delimiter| Table::bare(&text, delimiter)));
    let Some(table) = table else {
        return Err(format!("no line is a header, such as: {}", HEADER.join(", ")));
    };
    let header = &table.header;
    let known = || HEADER.into_iter().chain(["fen"]);
    if let Some(twice) =
        known().find(|name| header.iter().filter(|column| column == name).count() > 1)
    {
        return Err(format!("the header has two columns '{twice}'"));
    }
    let has_open_quote = text.matches('"').count() % 2 == 1;
    let mut rows = Vec::new();
    for record in records(&text, table.delimiter) {
        let table::Row { number: line, cells } = record?;
        if !table.is_row(line, &cells) || is_summary(header, &cells, &rows) {
            continue;
        }
        if rows.len() == MAX_ROWS {
            return Err(format!("line {line}: a suite has at most {MAX_ROWS} rows"));
        }
        if has_open_quote && cells.iter().any(|cell| cell.contains('\n')) {
            return Err(format!("line {line}: a quote is not closed"));
        }
        let row = read_row(line, header, &cells, defaults);
        rows.push(row.map_err(|why| format!("line {line}: {why}"))?);
    }
    if rows.is_empty() { Err("there is no row under the header".into()) } else { Ok(rows) }
}

/// A table that [`parse`] reads back. Every row must begin at the start of a game.
pub fn write(rows: impl IntoIterator<Item = Row>, notation: Notation) -> String {
    let cells = |Row { name, start, moves, depth, nodes, .. }| {
        let walls = start.walls_in_hand(start.turn());
        debug_assert_eq!(Position::start(start.board(), walls), Ok(start));
        let moves = Spelling::new(notation, &start).line(moves);
        [
            name,
            start.board().to_string(),
            walls.to_string(),
            moves,
            depth.to_string(),
            nodes.to_string(),
        ]
    };
    table::write(HEADER, rows.into_iter().map(cells))
}

/// The lines that have any cells and are no comment.
fn records(text: &str, delimiter: u8) -> impl Iterator<Item = Result<table::Row, String>> {
    let is_idle = |table::Row { cells, .. }: &table::Row| {
        cells.iter().all(|cell| table::is_rule(cell))
            || table::is_comment(cells) && !is_header(&names(cells))
    };
    table::read(text, delimiter).filter(move |row| !row.as_ref().is_ok_and(is_idle))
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

struct Table {
    delimiter: u8,
    header: Vec<String>,
    /// Where that stands, or 0.
    header_line: usize,
}

impl Table {
    fn with_header(text: &str, delimiter: u8) -> Option<Table> {
        records(text, delimiter).map_while(Result::ok).find_map(|row| {
            let header = names(&row.cells);
            is_header(&header).then_some(Table { delimiter, header, header_line: row.number })
        })
    }

    fn bare(text: &str, delimiter: u8) -> Option<Table> {
        let cells = records(text, delimiter).next()?.ok()?.cells;
        let is_row =
            cells.len() >= HEADER.len() && cells.iter().any(|cell| cell.parse::<Board>().is_ok());
        is_row.then(|| Table {
            delimiter,
            header: HEADER.map(str::to_owned).into(),
            header_line: 0,
        })
    }

    /// Above the header stand titles, or in a sorted sheet some of its rows.
    fn is_row(&self, line: usize, cells: &[String]) -> bool {
        let named = self.header.iter().zip(cells);
        let mut counts = named.filter(|(name, _)| ["depth", "nodes"].contains(&name.as_str()));
        match line > self.header_line {
            true => !is_header(&names(cells)),
            false => {
                cells.len() >= self.header.len()
                    && counts.all(|(_, cell)| whole_number(cell).is_ok())
            }
        }
    }
}

/// Whether a row has no position of its own, and is called a total or is the sum of those `above`.
fn is_summary(header: &[String], cells: &[String], above: &[Row]) -> bool {
    let is_label = |cell: &String| {
        SUMMARIES.contains(&names(std::slice::from_ref(cell))[0].replace(' ', "").as_str())
    };
    let cell = |name: &str| cells.get(header.iter().position(|column| column == name)?);
    let has_position = ["moves", "fen"]
        .into_iter()
        .filter_map(cell)
        .any(|cell| !table::is_rule(cell) && !is_label(cell) && whole_number(cell).is_err());
    let is_sum_of = |name: &str, part: fn(&Row) -> u128| {
        let sum = above.iter().try_fold(0_u128, |sum, row| sum.checked_add(part(row)));
        cell(name).is_none_or(|cell| cell.is_empty() || whole_number(cell).ok() == sum)
    };
    let is_sum = || {
        above.len() > 1
            && is_sum_of("nodes", |row| row.nodes)
            && is_sum_of("depth", |row| row.depth.into())
    };
    !has_position && (cells.iter().any(is_label) || is_sum())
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
        let cell = cells.get(header.iter().position(|column| column == name)?)?;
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
    let board = cell("board").map(board_of);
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
        name: excerpt(cell("name").unwrap_or(""), 80),
        start,
        moves: moves.map_err(|why| format!("moves: {why}"))?,
        depth: number("depth", MAX_DEPTH.into())? as u32,
        nodes: number("nodes", u128::MAX)?,
    })
}
