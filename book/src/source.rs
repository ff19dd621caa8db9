//! Looking a position up, in memory or in a file.

use std::cmp::Reverse;

use qfarm_engine::search::History;
use qfarm_rules::{Move, Position};

use crate::bytes::Damage;
use crate::finding::{Certainty, Estimate, Finding, distinct_moves};
use crate::graph::Book;
use crate::node::{Edge, Id};
use crate::value::{Report, UNPROVEN, Value, worth};

const LONGEST_VARIATION: usize = 40;

/// What a book has of one canonical position.
pub struct Page {
    pub(crate) finding: Finding,
    pub(crate) report: Report,
    /// The number of the best of the finding's moves.
    pub(crate) best: u8,
}

/// A move that a book knows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    /// Of two twins, only the first is listed.
    pub mv: Move,
    /// For the side that makes it.
    pub value: Value,
    /// That is only the most that it can be worth.
    pub is_ceiling: bool,
    /// What the search of this position alone made of it.
    pub own: Estimate,
    /// So many positions are counted under it.
    pub positions: u32,
}

impl Choice {
    fn new(mv: Move, own: Estimate, child: Option<Report>) -> Choice {
        let value = worth(own, child);
        let is_unrefuted = value.score >= UNPROVEN
            && !value.is_proven
            && child.is_some_and(|child| child.may_have_defence);
        let is_ceiling =
            is_unrefuted || own.certainty == Certainty::Ceiling && value == own.value();
        Choice { mv, value, is_ceiling, own, positions: child.map_or(0, |child| child.size) }
    }

    fn rank(&self) -> impl Ord + use<> {
        Reverse((self.value.score, !self.is_ceiling, self.positions))
    }
}

/// A book to look positions up in. Only a file can be damaged.
pub trait Source {
    /// That of a canonical position.
    fn page(&self, position: &Position) -> Result<Option<Page>, Damage>;

    /// What a position is worth, if it is known.
    fn value(&self, position: &Position) -> Result<Option<Value>, Damage> {
        Ok(self.page(&position.canonical())?.map(|page| page.report.value))
    }

    /// Its known moves, best first. There are none if the position is unknown.
    fn choices(&self, position: &Position) -> Result<Vec<Choice>, Damage> {
        let Some(Page { finding, .. }) = self.page(&position.canonical())? else {
            return Ok(Vec::new());
        };
        let choice = |&(mv, own): &(Move, Estimate)| {
            let child = self.page(&finding.position.after(mv).canonical())?;
            Ok(Choice::new(as_in(position, &finding, mv), own, child.map(|child| child.report)))
        };
        let mut choices: Vec<Choice> =
            finding.moves.iter().map(choice).collect::<Result<_, _>>()?;
        choices.sort_by_key(Choice::rank);
        Ok(choices)
    }

    /// Best play from `choice` on, as far as its value comes from; and the depth that this stands for.
    fn variation(&self, position: &Position, choice: &Choice) -> Result<(Vec<Move>, u32), Damage> {
        let mut moves = vec![choice.mv];
        let mut depth = u32::from(choice.own.depth);
        let mut seen = vec![*position];
        let mut position = position.after(choice.mv);
        let mut value = choice.value;
        while moves.len() < LONGEST_VARIATION
            && !seen.contains(&position)
            && let Some(Page { finding, report, best }) = self.page(&position.canonical())?
            && report.value.earlier().score == value.score
        {
            let (mv, own) = finding.moves[usize::from(best)];
            let mv = as_in(&position, &finding, mv);
            depth = depth.max(moves.len() as u32 + u32::from(own.depth));
            moves.push(mv);
            seen.push(position);
            position.make(mv);
            value = report.value;
        }
        Ok((moves, depth))
    }

    /// Those of its choices, best first, that no unlisted move may outdo; and the
    /// [effort](crate::effort_of) of the search that says so.
    fn sure_choices(&self, position: &Position) -> Result<(Vec<Choice>, u8), Damage> {
        let Some(Page { finding, report, .. }) = self.page(&position.canonical())? else {
            return Ok((Vec::new(), 0));
        };
        let choices = self.choices(position)?;
        let is_complete = choices.len() == distinct_moves(position).count();
        let is_sure = |choice: &Choice| {
            let is_above_rest = finding.rest.is_some_and(|rest| rest <= choice.value.score);
            !choice.is_ceiling && (is_complete || is_above_rest || choice.value.is_win())
        };
        Ok((choices.into_iter().take_while(is_sure).collect(), report.effort))
    }

    /// The move to play: the best, or by `dice` one of those within `margin` of it. There is none where the book
    /// may have missed a better one, or where following it has led round in a circle.
    fn pick(&self, history: &History, margin: u32, dice: u64) -> Result<Option<Choice>, Damage> {
        let (mut choices, _) = self.sure_choices(history.position())?;
        let Some(best) =
            choices.first().map(|best| best.value).filter(|_| history.repetitions() == 0)
        else {
            return Ok(None);
        };
        let is_near =
            |choice: &&Choice| u32::from(choice.value.score.abs_diff(best.score)) <= margin;
        let near =
            if margin == 0 || best.is_proven { 1 } else { choices.iter().filter(is_near).count() };
        Ok(Some(choices.swap_remove((dice % near as u64) as usize)))
    }
}

/// A move of the canonical `finding`, as it is played in `position`.
fn as_in(position: &Position, finding: &Finding, mv: Move) -> Move {
    if finding.position == *position { mv } else { mv.mirrored(position.board()) }
}

impl Book {
    pub(crate) fn page_of(&self, id: Id) -> Page {
        let node = self.node(id);
        let rank = |(_, edge): &(u8, &Edge)| {
            Choice::new(edge.mv, edge.own, edge.child.map(|child| self.node(child).report())).rank()
        };
        let best = (0..).zip(&node.edges).min_by_key(rank).map_or(0, |(number, _)| number);
        Page { finding: node.finding(), report: node.report(), best }
    }
}

impl Source for Book {
    fn page(&self, position: &Position) -> Result<Option<Page>, Damage> {
        Ok(self.find(position).map(|id| self.page_of(id)))
    }
}
