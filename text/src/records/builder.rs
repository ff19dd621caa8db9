//! From what a reader finds to records: here moves are played, and limits kept.

use std::ops::ControlFlow;

use qfarm_rules::{MAX_PLIES, Move, Notation, Position};

use super::prose::ending_of;
use super::setup::Setup;
use super::{Ending, Line, Note, Options, Record, Remark, Tag};
use crate::spelling::Spelling;
use crate::tidy::excerpt;

const TITLE_LENGTH: usize = 500;
const TAG_NAME_LENGTH: usize = 64;
/// The tags, marks, comments and side lines of one game.
const MAX_NOTES: usize = 200_000;
/// Side lines within each other.
const MAX_NESTING: usize = 100;
/// Of the lines of words between two moves, so many are kept.
const ASIDES_KEPT: usize = 100;
/// The pairs of tags that name the players, which give a title to a game that has none.
const PLAYER_TAGS: [[&str; 2]; 5] =
    [["Player1", "Player2"], ["White", "Black"], ["P0", "P1"], ["P1", "P2"], ["First", "Second"]];

/// Is given each record.
pub(super) type Take<'a> = dyn FnMut(Record) -> ControlFlow<()> + 'a;

pub(super) struct Builder<'t, 'a> {
    options: Options,
    take: &'t mut Take<'a>,
    /// It holds until the next game that has tags of its own.
    pub(super) setup: Setup,
    heading: Heading,
    /// It stays after its last move, for the notes that follow.
    draft: Option<Draft>,
    games: usize,
    moves_read: usize,
}

/// What has been read since the last move. It is the next game's, if one begins now.
#[derive(Default)]
struct Heading {
    has_tags: bool,
    event: String,
    tags: Vec<Tag>,
    ending: Ending,
    asides: Vec<Aside>,
}

/// A line of words.
struct Aside {
    text: String,
    standing: Standing,
}

/// How a line of words is marked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    /// Not at all.
    Title,
    /// By `#`. The last one before a game is its title, if it has no other.
    Hashed,
    /// By braces.
    Comment,
}

struct Draft {
    record: Record,
    spelling: Spelling,
    main: Branch,
    /// Each within the one before.
    side_lines: Vec<Branch>,
    notes: usize,
    is_closed: bool,
}

struct Branch {
    start: Position,
    position: Position,
    line: Line,
    /// So many plies of the game stand before it.
    plies_before: usize,
    /// Where its latest side line began, and after how many of its moves. The next is most likely later.
    last_fork: (Position, usize),
}

impl Branch {
    fn new(start: Position, plies_before: usize) -> Branch {
        Branch {
            start,
            position: start,
            line: Line::default(),
            plies_before,
            last_fork: (start, 0),
        }
    }

    /// The position after so many of its moves.
    fn fork_after(&mut self, plies: usize) -> Position {
        let (from, known) =
            if self.last_fork.1 <= plies { self.last_fork } else { (self.start, 0) };
        let fork = self.line.moves[known..plies].iter().fold(from, |at, &mv| at.after(mv));
        self.last_fork = (fork, plies);
        fork
    }
}

impl Draft {
    fn branch(&self) -> &Branch {
        self.side_lines.last().unwrap_or(&self.main)
    }

    fn branch_mut(&mut self) -> &mut Branch {
        self.side_lines.last_mut().unwrap_or(&mut self.main)
    }

    fn annotate(&mut self, ply: usize, remark: Remark) -> Result<(), String> {
        self.notes += 1;
        check_notes(self.notes)?;
        let Line { moves, notes } = &mut self.branch_mut().line;
        if ply > moves.len() {
            return Err(format!("a note is about ply {ply} of {}", moves.len()));
        }
        notes.push(Note { ply, remark });
        Ok(())
    }
}

fn check_notes(count: usize) -> Result<(), String> {
    (count <= MAX_NOTES)
        .then_some(())
        .ok_or_else(|| format!("a game may have at most {MAX_NOTES} tags, comments and side lines"))
}

/// On one line, and with nothing that would end a comment of PGN.
fn comment_of(text: &str) -> Option<Remark> {
    let mut comment = String::with_capacity(text.len());
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    for word in words.filter(|word| !word.is_empty()) {
        comment.extend((!comment.is_empty()).then_some(' '));
        comment.extend(word.chars().map(|c| match c {
            '{' => '(',
            '}' => ')',
            other => other,
        }));
    }
    (!comment.is_empty()).then_some(Remark::Comment(comment))
}

fn title_of(text: &str) -> String {
    excerpt(text.trim(), TITLE_LENGTH).trim().to_owned()
}

fn sorted(mut line: Line) -> Line {
    line.notes.sort_by_key(|note| note.ply);
    line
}

impl Heading {
    fn take_title(&mut self) -> String {
        if !self.event.is_empty() {
            return std::mem::take(&mut self.event);
        }
        let is = |standing| move |aside: &Aside| aside.standing == standing;
        let first_title = self.asides.iter().position(is(Standing::Title));
        if let Some(at) = first_title.or(self.asides.iter().rposition(is(Standing::Hashed))) {
            return title_of(&self.asides.remove(at).text);
        }
        let value = |name: &str| {
            self.tags.iter().find(|tag| tag.name.eq_ignore_ascii_case(name)).map(|tag| &tag.value)
        };
        let players = PLAYER_TAGS.iter().find_map(|[one, two]| value(one).zip(value(two)));
        players.map_or(String::new(), |(one, two)| title_of(&format!("{one} against {two}")))
    }
}

impl<'t, 'a> Builder<'t, 'a> {
    pub(super) fn new(options: Options, take: &'t mut Take<'a>) -> Builder<'t, 'a> {
        Builder {
            options,
            take,
            setup: Setup::default(),
            heading: Heading::default(),
            draft: None,
            games: 0,
            moves_read: 0,
        }
    }

    pub(super) fn options(&self) -> Options {
        self.options
    }

    pub(super) fn notation(&self) -> Notation {
        self.setup.notation.unwrap_or(self.options.notation)
    }

    pub(super) fn moves_read(&self) -> usize {
        self.moves_read
    }

    /// Whether the next move may be one of the present game.
    pub(super) fn is_under_way(&self) -> bool {
        let is_open = |draft: &Draft| !draft.is_closed && draft.main.position.winner().is_none();
        self.is_in_side_line() || self.draft.as_ref().is_some_and(is_open)
    }

    pub(super) fn is_in_side_line(&self) -> bool {
        self.draft.as_ref().is_some_and(|draft| !draft.side_lines.is_empty())
    }

    /// Of the line that is being read.
    pub(super) fn plies(&self) -> usize {
        self.draft.as_ref().map_or(0, |draft| draft.branch().line.moves.len())
    }

    /// Ends the present game. The next has tags of its own, which add to `setup`.
    pub(super) fn new_heading(&mut self, setup: Setup) -> Result<(), String> {
        self.end_game()?;
        self.setup = setup;
        self.heading = Heading {
            has_tags: true,
            asides: std::mem::take(&mut self.heading.asides),
            ..Heading::default()
        };
        Ok(())
    }

    pub(super) fn tag(&mut self, name: &str, value: &str) -> Result<(), String> {
        if !self.heading.has_tags {
            self.new_heading(Setup::default())?;
        }
        let value = value.trim();
        if self.setup.take(name, value)? || ["", "?"].contains(&value) {
            return Ok(());
        }
        let is = |known: &str| name.eq_ignore_ascii_case(known);
        if (is("event") || is("title")) && self.heading.event.is_empty() {
            self.heading.event = title_of(value);
        } else if let Some(ending) = ending_of(value).filter(|_| is("result")) {
            self.heading.ending = ending;
        } else {
            let letters = name.chars().filter(|&c| c.is_alphanumeric() || c == '_');
            let name = letters.skip_while(|c| !c.is_alphabetic()).take(TAG_NAME_LENGTH);
            let name = Some(String::from_iter(name)).filter(|name| !name.is_empty());
            let value = excerpt(value, usize::MAX).trim().to_owned();
            self.heading.tags.push(Tag { name: name.unwrap_or_else(|| "Note".into()), value });
        }
        check_notes(self.heading.tags.len())
    }

    /// A line of words: the title of a game that begins next, or else a comment.
    pub(super) fn aside(&mut self, text: &str, standing: Standing) {
        if text.trim().is_empty() {
            return;
        }
        self.heading.asides.truncate(ASIDES_KEPT);
        self.heading.asides.push(Aside { text: text.to_owned(), standing });
    }

    /// Ends the present game, and returns the start of the next.
    pub(super) fn begin_game(&mut self) -> Result<Position, String> {
        self.end_game()?;
        let start = self.setup.start(&self.options.start)?;
        let title = self.heading.take_title();
        let Heading { tags, ending, asides, .. } = std::mem::take(&mut self.heading);
        self.heading.asides = asides;
        self.games += 1;
        self.draft = Some(Draft {
            notes: tags.len(),
            record: Record { title, tags, ending, ..Record::new(start, Vec::new()) },
            spelling: Spelling::new(self.notation(), &start),
            main: Branch::new(start, 0),
            side_lines: Vec::new(),
            is_closed: false,
        });
        self.keep_asides().map(|()| start)
    }

    fn keep_asides(&mut self) -> Result<(), String> {
        let asides = std::mem::take(&mut self.heading.asides);
        asides.iter().try_for_each(|aside| self.comment(&aside.text))
    }

    fn draft(&mut self) -> Result<&mut Draft, String> {
        self.draft.as_mut().ok_or_else(|| "it stands before the first move".into())
    }

    /// Plays the move that `word` names.
    pub(super) fn play_word(&mut self, word: &str) -> Result<(), String> {
        self.play(|spelling, position| spelling.play(position, word))
    }

    /// Plays the move that `choose` names in the present position.
    pub(super) fn play_chosen(
        &mut self,
        choose: impl FnOnce(&Position) -> Result<Move, String>,
    ) -> Result<(), String> {
        self.play(|_, position| {
            let mv = choose(position)?;
            position.play(mv).map(|()| mv).map_err(|why| why.to_string())
        })
    }

    fn play(
        &mut self,
        play: impl FnOnce(Spelling, &mut Position) -> Result<Move, String>,
    ) -> Result<(), String> {
        self.keep_asides()?;
        let game = self.games;
        let draft = self.draft()?;
        let spelling = draft.spelling;
        let is_main = draft.side_lines.is_empty();
        let branch = draft.branch_mut();
        let ply = branch.plies_before + branch.line.moves.len() + 1;
        if ply > MAX_PLIES {
            return Err(format!("a game may have at most {MAX_PLIES} plies"));
        }
        let mv = play(spelling, &mut branch.position).map_err(|why| {
            let game = if game == 1 { String::new() } else { format!("game {game}, ") };
            format!("{game}ply {ply}{}: {why}", if is_main { "" } else { " of a side line" })
        })?;
        branch.line.moves.push(mv);
        self.moves_read += usize::from(is_main);
        if self.moves_read > self.options.most_moves {
            return Err(format!("there may be at most {} moves", self.options.most_moves));
        }
        Ok(())
    }

    /// About the last move.
    pub(super) fn comment(&mut self, text: &str) -> Result<(), String> {
        self.comment_at(self.plies(), text)
    }

    pub(super) fn comment_at(&mut self, ply: usize, text: &str) -> Result<(), String> {
        match &mut self.draft {
            Some(draft) => comment_of(text).map_or(Ok(()), |remark| draft.annotate(ply, remark)),
            None => {
                self.aside(text, Standing::Comment);
                Ok(())
            }
        }
    }

    pub(super) fn mark_at(&mut self, ply: usize, mark: u8) -> Result<(), String> {
        self.draft.as_mut().map_or(Ok(()), |draft| draft.annotate(ply, Remark::Mark(mark)))
    }

    /// What follows is in place of the move at `ply` of the present line, from 1.
    pub(super) fn open_side_line(&mut self, ply: usize) -> Result<(), String> {
        if !(1..=self.plies()).contains(&ply) {
            return Err("a side line must follow the move that it replaces".into());
        }
        let draft = self.draft()?;
        if draft.side_lines.len() == MAX_NESTING {
            return Err(format!("side lines may nest at most {MAX_NESTING} deep"));
        }
        let branch = draft.branch_mut();
        let side_line = Branch::new(branch.fork_after(ply - 1), branch.plies_before + ply - 1);
        draft.side_lines.push(side_line);
        Ok(())
    }

    pub(super) fn close_side_line(&mut self) -> Result<(), String> {
        let closed = self.draft.as_mut().and_then(|draft| draft.side_lines.pop());
        let closed = closed.ok_or("a bracket closes no side line")?;
        let draft = self.draft()?;
        let ply = closed.plies_before - draft.branch().plies_before + 1;
        match closed.line == Line::default() {
            true => Ok(()),
            false => draft.annotate(ply, Remark::SideLine(sorted(closed.line))),
        }
    }

    /// After it no move is the game's. With a heading and no game, it makes one that has no move.
    pub(super) fn result(&mut self, ending: Ending) -> Result<(), String> {
        if self.is_in_side_line() {
            return Ok(());
        }
        let is_hashed = |aside: &Aside| aside.standing == Standing::Hashed;
        let has_heading = self.heading.has_tags || self.heading.asides.iter().any(is_hashed);
        if has_heading && self.draft.as_ref().is_none_or(|draft| draft.is_closed) {
            self.begin_game()?;
        }
        self.state_ending(ending);
        self.draft.iter_mut().for_each(|draft| draft.is_closed = true);
        Ok(())
    }

    /// Of the present game, which may have more moves to come.
    pub(super) fn state_ending(&mut self, ending: Ending) {
        if let Some(draft) = self.draft.as_mut().filter(|draft| !draft.is_closed)
            && ending != Ending::Unknown
        {
            draft.record.ending = ending;
        }
    }

    pub(super) fn end_game(&mut self) -> Result<(), String> {
        let Some(Draft { record, main, side_lines, .. }) = self.draft.take() else { return Ok(()) };
        if let Some(open) = side_lines.first() {
            return Err(format!("the side line at ply {} is not closed", open.plies_before + 1));
        }
        let taken = (self.take)(Record { line: sorted(main.line), ..record });
        taken.continue_value().ok_or_else(|| "the reading was broken off".into())
    }

    /// Returns the number of games.
    pub(super) fn finish(&mut self) -> Result<usize, String> {
        // A position to study needs no move.
        if self.heading.has_tags && self.setup.fen.is_some() {
            self.begin_game()?;
        }
        if self.draft.is_some() {
            self.keep_asides()?;
        }
        self.end_game().map(|()| self.games)
    }
}
