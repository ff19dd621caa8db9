//! One position, from its first attempt to its check and its certificate.

use std::time::Duration;

use qfarm_blobs::BlobName;
use qfarm_engine::solve::Reply;
use qfarm_proto::pb::{
    Answer, Attempt, Bounds, Confirmation, Difference, Method, MoveValue, Solution, Tables, Unit,
    Values, Winner,
};
use qfarm_proto::{Invalid, Sum};
use qfarm_rules::{ByPlayer, Move, Player};

use super::certifier::Certifier;
use super::ledger::{Ledger, Open, Tag};
use super::means::Means;
use super::policy::{Approach, Brief};
use super::proofs::Proofs;
use super::sharded::Sharded;
use crate::contract::check::answer_as;
use crate::contract::words::counted;
use crate::plan::checked;
use crate::solving::check::difference_on;
use crate::solving::question::contradict;
use crate::solving::shards::{is_sharded, table_unit, winners_by_table};
use crate::solving::unit::{reply_of, retrograde_unit, root_of, winners_of};
use crate::solving::words::{player_of, title};

/// A move, and who wins after it.
#[derive(Clone, Copy)]
pub(super) struct Valued {
    pub(super) mv: Move,
    pub(super) winner: Winner,
    /// The plies to the end, with the move. 0 if they are not known.
    pub(super) depth: u32,
}

impl Valued {
    fn contradicts(&self, other: &Valued) -> bool {
        contradict(self.winner as u32, other.winner as u32) || contradict(self.depth, other.depth)
    }
}

/// What an answer says, and how long it took.
struct Finding {
    news: News,
    busy_us: u64,
}

enum News {
    /// Each move with the winner after it, best first.
    Values {
        winners: Vec<(Move, Winner)>,
        audited: u64,
        line: String,
    },
    Reply(Reply),
}

impl Finding {
    fn of(unit: &Unit, answer: &Answer) -> Result<Finding, Invalid> {
        if let Some(unit) = unit.arm() {
            let &Bounds { busy_us, .. } = answer_as(answer)?;
            return Ok(Finding { news: News::Reply(reply_of(unit, answer)?), busy_us });
        }
        let values: &Values = answer_as(answer)?;
        let winners = match (unit.arm(), unit.arm()) {
            (Some(whole), _) => winners_of(&root_of(whole)?, values)?,
            (_, Some(from_tables)) => winners_by_table(from_tables, values)?,
            (None, None) => return Err(Invalid::because("the unit is not of a solve")),
        };
        let news = News::Values { winners, audited: values.audited, line: values.line.clone() };
        Ok(Finding { news, busy_us: values.busy_us })
    }
}

/// What one attempt has found.
#[derive(Default)]
struct Found {
    best: Option<Valued>,
    /// All moves, best first, or none.
    moves: Vec<Valued>,
    not_before: ByPlayer<u32>,
    line: String,
}

impl Found {
    fn by_proofs(proofs: &Proofs) -> Found {
        Found {
            best: proofs.best(),
            moves: proofs.moves(),
            not_before: proofs.not_before(),
            line: String::new(),
        }
    }

    /// A move on which two attempts differ, as each has it.
    fn difference(&self, other: &Found) -> Option<(Valued, Valued)> {
        let same_moves = self.values().flat_map(|ours| {
            let theirs = other.values().filter(move |theirs| theirs.mv == ours.mv);
            theirs.map(move |theirs| (ours, theirs))
        });
        let mut pairs = self.best.zip(other.best).into_iter().chain(same_moves);
        pairs.find(|(ours, theirs)| ours.contradicts(theirs))
    }

    fn values(&self) -> impl Iterator<Item = Valued> {
        self.best.into_iter().chain(self.moves.iter().copied())
    }
}

/// The proofs of an attempt that is under way.
struct Proving {
    proofs: Proofs,
    /// In nodes.
    budget: u64,
}

pub(super) struct Solver {
    number: usize,
    brief: Brief,
    /// The last is under way, unless the solver has ended.
    attempts: Vec<Attempt>,
    proving: Option<Proving>,
    /// Until it has ended, and after that if its tables are kept or certified from.
    sharded: Option<Sharded>,
    kept: Option<Tables>,
    /// Once it is there, all units are its own.
    certifier: Option<Certifier>,
    fallback: Option<Approach>,
    /// By the last attempt that has ended and was no check.
    found: Found,
    confirmation: Confirmation,
    pub(super) dispute: Option<Difference>,
}

impl Solver {
    /// It asks for nothing until it is started.
    pub(super) fn new(number: usize, brief: Brief) -> Solver {
        Solver {
            number,
            brief,
            attempts: Vec::new(),
            proving: None,
            sharded: None,
            kept: None,
            certifier: None,
            fallback: None,
            found: Found::default(),
            confirmation: Confirmation::None,
            dispute: None,
        }
    }

    pub(super) fn start(&mut self, ledger: &mut Ledger) {
        if self.attempts.is_empty() {
            let first;
            (first, self.fallback) = self.brief.approaches();
            self.attempt(first, false, ledger);
        }
    }

    fn attempt(&mut self, approach: Approach, is_check: bool, ledger: &mut Ledger) {
        let Brief { position, all_moves, forecast, .. } = self.brief;
        let mut attempt = Attempt { is_check, ..Attempt::default() };
        match approach {
            Approach::Retrograde => {
                attempt.set_method(Method::Retrograde);
                attempt.memory = forecast.memory;
                attempt.from_tables = matches!(self.brief.means, Means::Tables(_));
                self.begin_retrograde(ledger);
                attempt.shards = self.sharded.as_ref().map(Sharded::tally);
            }
            Approach::Proof { budget, is_second_way } => {
                attempt.set_method(Method::Proof);
                // The audit has tested a retrograde solve's every move.
                let all_moves = all_moves && (!is_check || is_second_way);
                let mut proofs = Proofs::new(position, all_moves, is_second_way);
                proofs.post(self.number, ledger);
                self.proving = Some(Proving { proofs, budget });
            }
        }
        self.attempts.push(attempt);
    }

    fn begin_retrograde(&mut self, ledger: &mut Ledger) {
        let Brief { position, is_preliminary, .. } = self.brief;
        let demand = self.brief.retrograde_demand(self.number);
        let unit = match &self.brief.means {
            Means::Whole => retrograde_unit(&position, self.brief.audits()),
            Means::Tables(tables) => table_unit(tables.clone(), &position, !is_preliminary),
            &Means::Shards(sharding) => {
                self.sharded =
                    Some(Sharded::start(position, sharding, self.number, demand, ledger));
                return;
            }
        };
        ledger.ask(Tag { solver: self.number, part: 0, number: 0 }, unit, demand);
    }

    /// An answer that workers vote on cannot say how long it has taken.
    pub(super) fn note_time(&mut self, open: &Open, busy: Duration) {
        let is_of_attempt = is_sharded(&open.unit) && self.certifier.is_none();
        if let Some(attempt) = self.attempts.last_mut().filter(|_| is_of_attempt) {
            attempt.busy_us = attempt.busy_us.saturating_add(busy.as_micros() as u64);
        }
    }

    /// Says whether the answer was one of many, which tell nothing of the position yet.
    fn absorb_shard(&mut self, open: &Open, answer: &Answer, ledger: &mut Ledger) -> bool {
        let sharded = self.sharded.as_mut().filter(|_| is_sharded(&open.unit));
        let Some((sharded, attempt)) = sharded.zip(self.attempts.last_mut()) else { return false };
        let has_ended = sharded.absorb(open.tag, answer, ledger);
        attempt.shards = Some(sharded.tally());
        attempt.audited = sharded.audited;
        if has_ended {
            self.kept = sharded.kept();
            self.sharded.take_if(|_| self.kept.is_none() && !self.brief.certifies);
        }
        !has_ended
    }

    pub(super) fn absorb(&mut self, open: &Open, answer: &Answer, ledger: &mut Ledger) {
        if self.absorb_claims(open, answer, ledger) || self.absorb_shard(open, answer, ledger) {
            return;
        }
        let Some(Finding { news, busy_us }) = checked(Finding::of(&open.unit, answer)) else {
            return;
        };
        let Some(attempt) = self.attempts.last_mut() else { return };
        attempt.busy_us = attempt.busy_us.saturating_add(busy_us);
        let found = match (news, &mut self.proving) {
            (News::Values { winners, audited, line }, _) => {
                attempt.audited = attempt.audited.max(audited);
                let valued = |(mv, winner)| Valued { mv, winner, depth: 0 };
                let moves: Vec<Valued> = winners.into_iter().map(valued).collect();
                Found { best: moves.first().copied(), moves, line, ..Found::default() }
            }
            (News::Reply(reply), Some(Proving { proofs, budget })) => {
                attempt.nodes = attempt.nodes.saturating_add(reply.nodes);
                proofs.absorb(open.tag, &reply);
                if !proofs.have_ended() && attempt.nodes <= *budget {
                    return proofs.post(self.number, ledger);
                }
                Found::by_proofs(proofs)
            }
            (News::Reply(_), None) => return,
        };
        attempt.set_winner(found.best.map_or(Winner::Unknown, |best| best.winner));
        attempt.depth = found.best.map_or(0, |best| best.depth);
        let attempt = *attempt;
        self.proving = None;
        ledger.cancel_all_of(self.number);
        let attempts = self.attempts.len();
        if attempt.is_check {
            self.compare(&attempt, &found);
        } else {
            self.keep(&attempt, found, ledger);
        }
        if self.brief.certifies && self.attempts.len() == attempts && self.dispute.is_none() {
            self.certify(ledger);
        }
    }

    /// From the tables if it has any, and otherwise by searches.
    fn certify(&mut self, ledger: &mut Ledger) {
        let Some(Valued { winner, .. }) = self.found.best else { return };
        let certifier = match &self.sharded {
            Some(sharded) => sharded.certifier(winner),
            None => Certifier::new(&self.brief.position, player_of(winner), |_| None),
        };
        self.certifier.insert(certifier).start(self.number, ledger);
    }

    /// Says whether the answer was for its certificate.
    fn absorb_claims(&mut self, open: &Open, answer: &Answer, ledger: &mut Ledger) -> bool {
        let Some(certifier) = &mut self.certifier else { return false };
        certifier.absorb(open.tag, answer, ledger);
        if let Some(sharded) = self.sharded.as_mut().filter(|_| certifier.has_ended()) {
            sharded.let_go(ledger);
        }
        true
    }

    /// Goes on to the other method if something is left unknown, and otherwise to a check.
    fn keep(&mut self, attempt: &Attempt, found: Found, ledger: &mut Ledger) {
        let is_whole = found.best.is_some()
            && found.moves.iter().all(|valued| valued.winner != Winner::Unknown);
        self.found = found;
        // Tables are made of shards, and each of those has had its audit.
        if attempt.audited > 0 || attempt.from_tables {
            self.confirmation = Confirmation::Audit;
        }
        if let Some(fallback) = self.fallback.take().filter(|_| !is_whole) {
            self.attempt(fallback, false, ledger);
        } else if let Some(check) =
            self.brief.check(attempt.method(), attempt.winner(), attempt.nodes)
        {
            self.attempt(check, true, ledger);
        }
    }

    fn compare(&mut self, check: &Attempt, found: &Found) {
        let own = self.own_method();
        if let Some((first, second)) = self.found.difference(found) {
            let [first, second] = [first, second].map(|Valued { mv, winner, depth }| match depth {
                0 => format!("{} after {mv}", title(winner)),
                _ => format!("{} in {} with {mv}", title(winner), counted(depth, "ply")),
            });
            let how = format!("{first} by {own}, against {second} by {}", check.method());
            self.dispute = Some(difference_on(&self.brief.position, &how));
        } else if found.best.is_some() {
            self.confirmation = if own == Method::Retrograde {
                Confirmation::Proof
            } else if check.method() == Method::Retrograde {
                Confirmation::Retrograde
            } else {
                Confirmation::SecondProof
            };
        }
    }

    pub(super) fn has_winner(&self) -> bool {
        self.found.best.is_some()
    }

    fn own_method(&self) -> Method {
        self.attempts
            .iter()
            .rfind(|attempt| !attempt.is_check)
            .map_or(Method::Auto, Attempt::method)
    }

    pub(super) fn nodes(&self) -> u128 {
        self.attempts.iter().map(|attempt| u128::from(attempt.nodes)).sum()
    }

    pub(super) fn blobs(&self) -> impl Iterator<Item = BlobName> {
        let of_claims = self.certifier.iter().flat_map(Certifier::blobs);
        self.sharded.iter().flat_map(Sharded::blobs).chain(of_claims)
    }

    pub(super) fn bytes(&self) -> usize {
        size_of::<Solver>() + self.proving.as_ref().map_or(0, |proving| proving.proofs.bytes())
    }

    /// All that is proven so far.
    pub(super) fn solution(&self) -> Solution {
        let under_way = self.proving.as_ref().filter(|_| self.found.best.is_none());
        let under_way = under_way.map(|proving| Found::by_proofs(&proving.proofs));
        let Found { best, moves, not_before, line } = under_way.as_ref().unwrap_or(&self.found);
        let value = |&Valued { mv, winner, depth }: &Valued| MoveValue {
            r#move: mv.to_string(),
            winner: winner.into(),
            depth,
        };
        let MoveValue { r#move, winner, depth } = best.as_ref().map(value).unwrap_or_default();
        let tells_moves = self.brief.all_moves || self.brief.is_preliminary;
        Solution {
            board: self.brief.position.board().to_string(),
            fen: self.brief.position.fen(),
            winner,
            method: self.own_method().into(),
            r#move,
            depth,
            player1_not_before: not_before[Player::One],
            player2_not_before: not_before[Player::Two],
            moves: moves.iter().filter(|_| tells_moves).map(value).collect(),
            unasked_moves: moves.iter().filter(|_| !tells_moves).map(value).collect(),
            confirmation: self.confirmation.into(),
            attempts: self.attempts.clone(),
            line: line.clone(),
            tables: self.kept.clone(),
            certificate: self.certifier.as_ref().map(Certifier::certificate),
        }
    }
}
