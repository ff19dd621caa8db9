//! A book as one game with side lines.

use std::collections::{HashMap, VecDeque};

use qfarm_book::{BookFile, Choice, Damage, Source};
use qfarm_client::findings::lines;
use qfarm_proto::pb::AnalysisLine;
use qfarm_rules::{Move, Player, Position};
use qfarm_text::records::{Line, Note, Record, Remark};

/// The positions that are written, each with the one move by which its own moves are reached.
struct Tree<'b> {
    version: &'b str,
    branches: HashMap<Position, Branch>,
}

struct Branch {
    /// Only the root has none.
    reached_by: Option<(Position, Move)>,
    choices: Vec<Choice>,
}

/// What lies within so many `plies` of `root`, with each position's moves where it is nearest to the root.
/// Also says how many positions that is.
pub(super) fn record_of(
    book: &BookFile,
    root: Position,
    plies: u32,
) -> Result<(Record, usize), Damage> {
    let mut tree = Tree { version: &book.about().version, branches: HashMap::new() };
    let mut due = VecDeque::from([(root, None, 0)]);
    while let Some((position, reached_by, ply)) = due.pop_front() {
        if ply >= plies || tree.branches.contains_key(&position.canonical()) {
            continue;
        }
        let mut choices = book.choices(&position)?;
        choices.retain(|choice| !choice.is_ceiling);
        let known = choices.iter().filter(|choice| choice.positions > 0);
        due.extend(
            known.map(|choice| (position.after(choice.mv), Some((position, choice.mv)), ply + 1)),
        );
        if !choices.is_empty() {
            tree.branches.insert(position.canonical(), Branch { reached_by, choices });
        }
    }
    let mut record = Record::new(root, Vec::new());
    record.title = format!("The book of {}, with scores for Player 1", tree.version);
    if let Some(branch) = tree.branches.get(&root.canonical()) {
        record.line = tree.line(root, &branch.choices);
    }
    Ok((record, tree.branches.len()))
}

impl Tree<'_> {
    /// It begins with the first of `choices`, and the others are its side lines.
    fn line<'t>(&'t self, mut position: Position, mut choices: &'t [Choice]) -> Line {
        let mut line = Line::default();
        while let [best, others @ ..] = choices {
            let after = position.after(best.mv);
            let branch = self.branches.get(&after.canonical());
            let own = branch.filter(|branch| branch.reached_by == Some((position, best.mv)));
            line.moves.push(best.mv);
            let ply = line.moves.len();
            let comment = self.comment(position.turn(), best)
                + if branch.is_some() && own.is_none() { ", transposes" } else { "" };
            line.notes.push(Note { ply, remark: Remark::Comment(comment) });
            let side_lines =
                others.chunks(1).map(|other| Remark::SideLine(self.line(position, other)));
            line.notes.extend(side_lines.map(|remark| Note { ply, remark }));
            position = after;
            choices = own.map_or(&[], |branch| &branch.choices);
        }
        line
    }

    fn comment(&self, mover: Player, choice: &Choice) -> String {
        let score = if mover == Player::One { choice.value.score() } else { -choice.value.score() };
        let line = AnalysisLine {
            score: score.value(),
            proven: choice.value.is_proven,
            ..AnalysisLine::default()
        };
        match lines::percentage(&line, self.version) {
            chance if line.proven || chance == "-" => lines::score(&line),
            chance => format!("{} {chance}", lines::score(&line)),
        }
    }
}
