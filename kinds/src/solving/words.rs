use qfarm_engine::solve::Retrograde;
use qfarm_proto::pb::{
    Confirmation, FrontierQuestion, Job, Method, ProofUnit, RetrogradeUnit, Solution, SolveOutcome,
    SolveQuestion, Winner,
};
use qfarm_proto::{position_of, printable};
use qfarm_rules::Player;

use super::unit::root_of;
use super::{budget_of, solutions_of, solved_count, solved_position};
use crate::contract::words::{counted, time_limit};
use crate::positions::describe;
use crate::{Diagram, Nodes, Report, Share, Words, of_difference};

const BOARDS_NAMED: usize = 3;

/// That `player` wins.
pub fn winner_of(player: Player) -> Winner {
    match player {
        Player::One => Winner::Player1,
        Player::Two => Winner::Player2,
    }
}

/// The player who wins, if one does.
pub(super) fn player_of(winner: Winner) -> Option<Player> {
    Player::ALL.into_iter().find(|&player| winner_of(player) == winner)
}

/// `Player1`, `Player2`, `Draw` or `Unknown`.
pub fn title(winner: Winner) -> &'static str {
    match winner {
        Winner::Unknown => "Unknown",
        Winner::Player1 => "Player1",
        Winner::Player2 => "Player2",
        Winner::Draw => "Draw",
    }
}

/// Such as `solution of the start of 5x5 with 5 walls, by proof`.
impl Words for SolveQuestion {
    fn words(&self) -> String {
        let is_chosen = self.method() != Method::Auto;
        let method = if is_chosen { format!(", by {}", self.method()) } else { String::new() };
        let moves = if self.all_moves { ", for all moves" } else { "" };
        let kept = if self.keep { ", with its tables kept" } else { "" };
        let certified = if self.certify { ", with a certificate" } else { "" };
        let position = describe(solved_position(self));
        format!(
            "solution of {position}{method}{moves}{kept}{certified}{}",
            time_limit(self.time_ms)
        )
    }
}

/// Such as `frontier of 5x5, 4x7, with up to 10 walls`.
impl Words for FrontierQuestion {
    fn words(&self) -> String {
        let (named, others) = self.boards.split_at(self.boards.len().min(BOARDS_NAMED));
        let mut boards = printable(&named.join(", "));
        if !others.is_empty() {
            boards += &format!(" and {} more", others.len());
        }
        let most = counted(self.walls.iter().copied().max().unwrap_or(0), "wall");
        format!("frontier of {boards}, with up to {most}{}", time_limit(self.time_ms))
    }
}

/// Such as `Player1`, or `180 of 187 solved`.
impl Words for SolveOutcome {
    fn words(&self) -> String {
        match &self.solutions[..] {
            [only] => title(only.winner()).into(),
            all => format!("{} of {} solved", solved_count(self), all.len()),
        }
    }
}

/// Such as `a retrograde solve of the start of 5x5 with 5 walls`.
impl Words for RetrogradeUnit {
    fn words(&self) -> String {
        format!("a retrograde solve of {}", describe(root_of(self)))
    }
}

/// Such as `a proof that Player 1 wins within 9 plies from '…' on 5x5`.
impl Words for ProofUnit {
    fn words(&self) -> String {
        let ProofUnit { attacker, plies, .. } = self;
        let position = describe(position_of(&self.board, &self.fen));
        let plies = counted(*plies, "ply");
        format!("a proof that Player {attacker} wins within {plies} from {position}")
    }
}

/// After `cause`, such as `its check contradicts it`.
pub(crate) fn explain_dispute(cause: &str, job: &Job) -> String {
    format!(
        "{cause} on {}.\n`qfarm jobs show {}` names the workers. To compute it anew, remove every job \
         that solves that position, and run `qfarm store prune`",
        of_difference(job.dispute.as_ref()),
        job.id
    )
}

fn share_confirmed(job: &Job) -> Share {
    let Some(outcome) = solutions_of(job) else { return Share::of_checked_units(job) };
    let solutions = outcome.solutions.iter();
    let confirmed = solutions.filter(|solution| solution.confirmation() != Confirmation::None);
    Share { part: confirmed.count() as u64, whole: solved_count(outcome) as u64 }
}

impl Report for SolveQuestion {
    fn command(&self) -> &'static str {
        "solve"
    }

    fn headline(&self, job: &Job) -> Option<String> {
        let words = match solutions_of(job)?.solutions.first()?.winner() {
            Winner::Player1 => "Player 1 wins",
            Winner::Player2 => "Player 2 wins",
            Winner::Draw => "a draw",
            Winner::Unknown => "no winner yet",
        };
        Some(words.into())
    }

    fn share_done(&self, job: &Job) -> Option<Share> {
        let of_unit = job.long_units.first().map(|unit| unit.millionths.into());
        let of_shards = || {
            // Nobody can tell how far a strategy will lead.
            let is_measured =
                |solution: &&Solution| solution.certificate.is_none() || solution.has_certificate();
            let solution = solutions_of(job)?.solutions.first().filter(is_measured)?;
            Some(solution.attempts.last()?.shards?.millionths.into())
        };
        of_unit
            .or_else(of_shards)
            .map(|part| Share { part, whole: 1_000_000 })
            .or(Share::of_time(job, self.time_ms))
    }

    /// That of a retrograde solve. Nobody can tell when a proof or a certificate will end.
    fn forecast(&self) -> Option<f64> {
        let position = solved_position(self).ok()?;
        let is_retrograde =
            self.method() == Method::Retrograde || self.method() == Method::Auto && self.fits;
        let whole = || Retrograde::forecast(&position).seconds;
        (is_retrograde && !self.from_tables && !self.certify)
            .then(|| budget_of(self).map_or_else(whole, |budget| budget.seconds))
    }

    fn share_checked(&self, job: &Job) -> Share {
        share_confirmed(job)
    }

    fn nodes_are(&self) -> Nodes {
        Nodes::TheWork
    }

    fn diagram(&self, job: &Job) -> Option<Diagram> {
        let solutions = solutions_of(job).into_iter().flat_map(|outcome| &outcome.solutions);
        let moves = solutions
            .map(|found| if found.line.is_empty() { &*found.r#move } else { &*found.line });
        Some(Diagram::new(solved_position(self).ok()?, moves))
    }

    fn explain_dispute(&self, job: &Job) -> String {
        explain_dispute("its check contradicts it", job)
    }
}

impl Report for FrontierQuestion {
    fn command(&self) -> &'static str {
        "frontier"
    }

    /// The cheapest cells go first, and the last may take longer than all the others.
    fn is_share_even(&self) -> bool {
        false
    }

    fn share_done(&self, job: &Job) -> Option<Share> {
        Share::of_time(job, self.time_ms).or(Some(Share::of_steps(job)))
    }

    fn share_checked(&self, job: &Job) -> Share {
        share_confirmed(job)
    }

    /// Only its proofs have any.
    fn nodes_are(&self) -> Nodes {
        Nodes::SomeWork
    }

    fn diagram(&self, _: &Job) -> Option<Diagram> {
        None
    }

    fn explain_dispute(&self, job: &Job) -> String {
        explain_dispute("a check contradicts it", job)
    }
}
