//! Where the two methods of analysis disagree.

use std::fmt;

use qfarm_kinds::analysis::analysed_game;
use qfarm_kinds::analysis::first_move;
use qfarm_proto::pb::{AnalysisLine, AnalyzeOutcome, AnalyzeQuestion};
use qfarm_rules::{Move, Position};
use qfarm_text::Spelling;
use serde_json::{Value, json};

use super::lines;

/// A method thinks a side ahead from this score on.
const AHEAD: i32 = 50;

struct Opinion<'a> {
    method: &'static str,
    best: &'a AnalysisLine,
    lines: &'a [AnalysisLine],
}

/// Those of both methods. It displays as their comparison.
pub struct Opinions<'a> {
    both: [Opinion<'a>; 2],
    second_version: &'a str,
    position: Position,
    spelling: Spelling,
}

impl<'a> Opinions<'a> {
    /// If the analysis has a second opinion.
    pub fn of(
        question: &'a AnalyzeQuestion,
        outcome: &'a AnalyzeOutcome,
        spelling: Spelling,
    ) -> Option<Opinions<'a>> {
        let opinion = |lines: &'a [AnalysisLine], is_mcts: bool| {
            Some(Opinion {
                method: if is_mcts { "mcts" } else { "alphabeta" },
                best: lines.first()?,
                lines,
            })
        };
        Some(Opinions {
            both: [
                opinion(&outcome.lines, question.mcts)?,
                opinion(&outcome.second_opinion, !question.mcts)?,
            ],
            second_version: &question.second_opinion,
            position: analysed_game(question).ok()?.end(),
            spelling,
        })
    }

    /// The first ply at which the best lines part, from 1, with each method's move. Two moves that are
    /// mirror images in a symmetric position are the same, and end the comparison.
    fn parting(&self) -> Option<(usize, [Move; 2])> {
        let [first, second] = &self.both;
        let mut position = self.position;
        for (ply, (one, other)) in
            (1..).zip(lines::moves(first.best).zip(lines::moves(second.best)))
        {
            if one != other {
                let are_twins =
                    position == position.mirrored() && one.mirrored(position.board()) == other;
                return (!are_twins).then_some((ply, [one, other]));
            }
            position.play(one).ok()?;
        }
        None
    }

    fn agree_on_move(&self) -> bool {
        self.parting().is_none_or(|(ply, _)| ply > 1)
    }

    fn agree_on_leader(&self) -> bool {
        let [one, other] = self.both.each_ref().map(|opinion| opinion.best.score);
        one.min(other) > -AHEAD || one.max(other) < AHEAD
    }

    /// As in `analyze --json`.
    pub fn to_json(&self) -> Value {
        let second = &self.both[1];
        json!({
            "method": second.method,
            "version": self.second_version,
            "best": lines::variation(second.best, 1, self.spelling),
            "lines": second.lines.iter().map(|line| lines::to_json(line, self.second_version, self.spelling)).collect::<Vec<_>>(),
            "agrees_on_move": self.agree_on_move(),
            "agrees_on_leader": self.agree_on_leader(),
            "parts_at_ply": self.parting().map(|(ply, _)| ply),
        })
    }
}

impl fmt::Display for Opinions<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [first, second] = &self.both;
        let verdict = match (self.agree_on_move(), self.agree_on_leader()) {
            (true, true) => "agrees on the move",
            (true, false) => "agrees on the move, but disagrees on who is ahead",
            (false, true) => "disagrees on the move",
            (false, false) => "disagrees on the move, and on who is ahead",
        };
        write!(f, "second opinion: {} {verdict}", second.method)?;
        for (own, other) in [(first, second), (second, first)] {
            let line = lines::variation(own.best, 6, self.spelling);
            write!(f, "\n  {:9}  {}  {line}", own.method, lines::score(own.best))?;
            if !self.agree_on_move() {
                let rival = lines::variation(other.best, 1, self.spelling);
                match own.lines.iter().find(|line| first_move(line) == first_move(other.best)) {
                    Some(line) => write!(f, "  (it gives {rival} {})", lines::score(line))?,
                    None => write!(f, "  ({rival} is not among its best {})", own.lines.len())?,
                }
            }
        }
        match self.parting().filter(|_| self.agree_on_move()) {
            Some((ply, moves)) => {
                let [one, other] = moves.map(|mv| self.spelling.write(mv));
                write!(f, "\n  the lines part at ply {ply}: {one} against {other}")
            }
            None => Ok(()),
        }
    }
}
