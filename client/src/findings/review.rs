//! The review of some games: its question, and its verdicts by game and side line.

use std::collections::VecDeque;

use qfarm_kinds::analysis::{MAX_REVIEWED_MOVES, reviewed_lines};
use qfarm_proto::pb::{ReviewOutcome, ReviewQuestion, SideLine};
use qfarm_proto::{Game, words};
use qfarm_rules::{Notation, Player};
use qfarm_text::Spelling;
use qfarm_text::records::{Line, Note, Record, Remark};
use serde_json::{Value, json};

use super::verdict::{Verdict, accuracy};

/// A game, or a side line.
pub struct Review<'t> {
    /// That of its game, from 1.
    pub number: usize,
    /// Of its game. It may be empty.
    pub title: &'t str,
    /// Of the search.
    pub version: &'t str,
    /// From where it begins.
    pub game: Game,
    /// So many plies of its game come before it.
    pub skipped: usize,
    /// One for each move.
    pub verdicts: Vec<Verdict>,
    /// Of a game: all, however deep they lie.
    pub side_lines: Vec<Review<'t>>,
}

impl<'t> Review<'t> {
    /// One for each game. `None` if the outcome is not that of the question.
    pub fn all(
        question: &'t ReviewQuestion,
        outcome: &ReviewOutcome,
        titles: &'t [String],
    ) -> Option<Vec<Review<'t>>> {
        let mut moves = outcome.moves.iter();
        let mut reviews: Vec<Review<'_>> = Vec::new();
        for (at, game) in reviewed_lines(question).ok()?.into_iter().enumerate() {
            let (number, skipped) =
                match at.checked_sub(question.games.len()).map(|at| &question.side_lines[at]) {
                    Some(side_line) => {
                        let parent = &reviews[side_line.of as usize];
                        (parent.number, parent.skipped + side_line.ply as usize)
                    }
                    None => (at + 1, 0),
                };
            let positions = (skipped + 1..).zip(game.positions().take(game.moves.len()));
            let verdicts = positions
                .zip(&mut moves)
                .map(|((ply, before), reviewed)| Verdict::new(ply, before, reviewed));
            let verdicts = verdicts.collect::<Option<_>>()?;
            let title = titles.get(at).map_or("", String::as_str);
            reviews.push(Review {
                number,
                title,
                version: &question.version,
                game,
                skipped,
                verdicts,
                side_lines: Vec::new(),
            });
        }
        for side_line in reviews
            .split_off(question.games.len())
            .into_iter()
            .filter(|line| !line.verdicts.is_empty())
        {
            reviews[side_line.number - 1].side_lines.push(side_line);
        }
        Some(reviews)
    }

    /// The verdicts on one player's moves.
    pub fn moves_of(&self, player: Player) -> impl Iterator<Item = &Verdict> + Clone {
        self.verdicts.iter().filter(move |verdict| verdict.before.turn() == player)
    }

    /// As in `review --json`.
    pub fn to_json(&self, notation: Notation) -> Value {
        let spelling = Spelling::new(notation, &self.game.start);
        let turns = self.verdicts.iter().filter(|verdict| verdict.turn().is_some());
        json!({
            "title": self.title,
            "board": self.game.start.board().to_string(),
            "start": self.game.start.fen(),
            "winner": self.game.end().winner().map(Player::number),
            "final_fen": self.game.end().fen(),
            "moves": Vec::from_iter(self.verdicts.iter().map(|verdict| verdict.to_json(self.version, spelling))),
            "accuracy": Player::ALL.map(|player| accuracy(self.moves_of(player))),
            "turning_points": Vec::from_iter(turns.map(|verdict| verdict.ply)),
            "side_lines": Vec::from_iter(self.side_lines.iter().map(|line| line.to_json(notation))),
        })
    }
}

/// The question about some games, with no limits yet, and whether it has room for all their side lines.
pub fn review_of(records: Vec<Record>) -> (ReviewQuestion, bool) {
    let game = |record: &Record| Game { start: record.start, moves: record.line.moves.clone() };
    let games = records.iter().map(|record| (&game(record)).into()).collect();
    let mut question = ReviewQuestion { games, ..ReviewQuestion::default() };
    let mut lines: VecDeque<Line> = records.into_iter().map(|record| record.line).collect();
    let mut moves: usize = lines.iter().map(|line| line.moves.len()).sum();
    for of in 0.. {
        let Some(line) = lines.pop_front() else { break };
        for Note { ply, remark } in line.notes {
            let Remark::SideLine(side_line) = remark else { continue };
            moves += side_line.moves.len().max(1);
            if moves > MAX_REVIEWED_MOVES {
                return (question, false);
            }
            let ply = ply as u32 - 1;
            question.side_lines.push(SideLine { of, ply, moves: words(&side_line.moves) });
            lines.push_back(side_line);
        }
    }
    (question, true)
}
