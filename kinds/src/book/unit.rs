//! A unit is a few whole searches, each of one position.

use qfarm_book::{Estimate, Finding, effort_of};
use qfarm_proto::pb::{Answer, BookFindings, BookSearch, BookUnit, Lesson, Method};
use qfarm_proto::{Game, Invalid, UnitKey, words};
use qfarm_rules::{Move, Position};

use super::question::check_nodes;
use crate::contract::check::answer_as;
use crate::networks::named_by;
use crate::positions::{MOST_NODES, unfinished};
use crate::{UnitKind, keys};

pub(super) const MOST_SEARCHES: usize = 256;
/// Each search scores so many moves.
pub(super) const LINES: usize = 3;

/// A position that has a move which is not left out.
pub(super) struct Errand {
    pub(super) position: Position,
    pub(super) left_out: Vec<Move>,
}

impl Errand {
    fn of(search: &BookSearch) -> Result<Errand, Invalid> {
        let position = unfinished(Game::of_field(&search.position)?.end())?;
        let left_out = search.left_out.split_whitespace().map(|word| {
            let mv = word.parse().map_err(Invalid::because)?;
            position.check(mv).map(|()| mv).map_err(Invalid::because)
        });
        let errand = Errand { position, left_out: left_out.collect::<Result<_, _>>()? };
        let is_in_range =
            errand.left_out.len() < position.legal_moves().len() && !errand.moves().is_empty();
        is_in_range.then_some(errand).ok_or_else(|| Invalid::because("every move is left out"))
    }

    /// Those to choose from. A move's twin is left out with it.
    pub(super) fn moves(&self) -> Vec<Move> {
        let Errand { position, left_out } = self;
        let is_symmetric = *position == position.mirrored();
        let is_left_out = |mv: &Move| {
            left_out.contains(mv)
                || is_symmetric && left_out.contains(&mv.mirrored(position.board()))
        };
        position.legal_moves().into_iter().filter(|mv| !is_left_out(mv)).collect()
    }

    pub(super) fn to_message(&self) -> BookSearch {
        let position = Game { start: self.position, moves: Vec::new() };
        BookSearch { position: Some((&position).into()), left_out: words(&self.left_out) }
    }

    /// Whether a search of it for so many `nodes` could have found that.
    fn may_yield(&self, finding: &Finding, nodes: u64) -> bool {
        let allowed = self.moves();
        let is_fit = |&(mv, own): &(Move, Estimate)| {
            allowed.contains(&mv) && own.effort() == effort_of(nodes)
        };
        let best = Vec::from_iter(finding.moves.iter().copied().take(LINES));
        best.iter().all(is_fit) && Finding::of_best(self.position, best, &self.left_out) == *finding
    }
}

/// Those of a unit, if it is within every limit.
pub(super) fn errands_of(unit: &BookUnit) -> Result<Vec<Errand>, Invalid> {
    check_nodes(unit.nodes)?;
    if !(1..=MOST_SEARCHES).contains(&unit.searches.len()) {
        return Err(Invalid::because("the unit's size is out of range"));
    }
    unit.searches.iter().map(Errand::of).collect()
}

/// The findings of an answer, if each is one that its search could have given.
pub(super) fn answered(unit: &BookUnit, answer: &Answer) -> Result<Vec<Finding>, Invalid> {
    let BookFindings { findings, nodes } = answer_as(answer)?;
    let findings = Finding::decode_all(findings).map_err(Invalid::because)?;
    let errands = errands_of(unit)?;
    let fits = findings.len() == errands.len()
        && *nodes <= MOST_NODES
        && errands
            .iter()
            .zip(&findings)
            .all(|(errand, finding)| errand.may_yield(finding, unit.nodes));
    fits.then_some(findings)
        .ok_or_else(|| Invalid::because("the findings are not those of the searches"))
}

impl UnitKind for BookUnit {
    fn key(&self) -> UnitKey {
        keys::hashed(b'b', None, self).into()
    }

    fn algorithm(&self) -> Method {
        Method::Book
    }

    fn is_repeatable(&self) -> bool {
        true
    }

    fn networks(&self) -> Vec<&str> {
        named_by([&self.version])
    }

    fn lesson(&self, answer: &Answer) -> Option<Lesson> {
        let BookFindings { findings, .. } = answer_as(answer).ok()?;
        Some(Lesson {
            version: self.version.clone(),
            findings: findings.clone(),
            ..Lesson::default()
        })
    }
}
