//! A unit is a batch of probes for the pruned search, by one worker or a team, or one tree of MCTS. Here the engine's values
//! become messages, and messages are checked and read back.

use qfarm_engine::mcts::Ballot;
use qfarm_engine::search::{Aim, Batch, Evaluation, Finding, History, Line, Probe, Score};
use qfarm_proto::pb::{
    self, AnalysisLine, Answer, Ballots, Findings, Method, SearchProbe, SearchUnit, TeamUnit,
    TreeUnit,
};
use qfarm_proto::{Game, Invalid, UnitKey, position_of, words};
use qfarm_rules::Position;

use super::{MAX_LINES, WIN};
use crate::contract::check::answer_as;
use crate::networks::named_by;
use crate::positions::{MOST_NODES, check_depth};
use crate::{UnitKind, keys};

const MAX_PLAYOUTS: u32 = 1 << 24;
const MAX_VARIATION_BYTES: usize = 512;

pub(super) fn game_of(history: &History) -> pb::Game {
    (&Game { start: *history.start(), moves: history.steps().to_vec() }).into()
}

/// With at most so many `plies` of its variation.
pub fn line_of(line: &Line, plies: usize) -> AnalysisLine {
    AnalysisLine {
        variation: words(line.variation.iter().take(plies)),
        score: line.score.value(),
        proven: line.proven,
        complexity: line.complexity,
        depth: line.depth,
    }
}

pub(super) fn search_unit(batch: &Batch, repeatable: bool, evaluation: &Evaluation) -> SearchUnit {
    let encode = |&Probe { mv, aim }: &Probe| {
        let probe = SearchProbe { r#move: mv.to_string(), ..SearchProbe::default() };
        match aim {
            Aim::Score { depth, alpha, beta } => {
                SearchProbe { depth, alpha: alpha.value(), beta: beta.value(), ..probe }
            }
            Aim::Proof { claim, budget } => SearchProbe { claim: claim.value(), budget, ..probe },
        }
    };
    SearchUnit {
        game: Some(game_of(&batch.history)),
        probes: batch.probes.iter().map(encode).collect(),
        repeatable,
        version: evaluation.version(),
    }
}

/// The batch of a unit, if its moves are legal and every probe is in range.
pub(super) fn batch_of(unit: &SearchUnit) -> Result<Batch, Invalid> {
    let game = Game::of_field(&unit.game)?;
    let history = History::of_game(game.start, &game.moves).map_err(Invalid::because)?;
    if !(1..=MAX_LINES as usize).contains(&unit.probes.len()) {
        return Err(Invalid::because("the unit's size is out of range"));
    }
    let decode = |probe: &SearchProbe| {
        let &SearchProbe { depth, alpha, beta, claim, budget, .. } = probe;
        let mv = probe.r#move.parse().map_err(Invalid::because)?;
        history.position().check(mv).map_err(Invalid::because)?;
        check_depth(depth)?;
        let aim = match depth {
            0 => Aim::Proof { claim: Score::new(claim), budget },
            _ if alpha >= beta => return Err(Invalid(format!("the window of {mv} is empty"))),
            _ => Aim::Score { depth, alpha: Score::new(alpha), beta: Score::new(beta) },
        };
        Ok(Probe { mv, aim })
    };
    let probes = unit.probes.iter().map(decode).collect::<Result<_, _>>()?;
    Ok(Batch { history, probes })
}

pub(super) fn answer_of_findings(findings: Vec<Finding>) -> Answer {
    let encode = |finding: Finding| pb::Finding {
        score: finding.score.value(),
        proven: finding.proven,
        nodes: finding.nodes,
        variation: words(finding.variation),
    };
    Findings { findings: findings.into_iter().map(encode).collect() }.into()
}

/// The findings of an answer, if all are legal and have the shape that their probes ask for.
pub(super) fn findings_of(unit: &SearchUnit, answer: &Answer) -> Result<Vec<Finding>, Invalid> {
    let findings = findings_with_gaps(unit, answer)?;
    match findings.iter().any(Finding::is_skipped) {
        true => Err(Invalid::because("a finding has no variation")),
        false => Ok(findings),
    }
}

/// The same for a team, which may skip probes: all of them only once it is out of nodes.
pub(super) fn team_findings_of(unit: &TeamUnit, answer: &Answer) -> Result<Vec<Finding>, Invalid> {
    let findings = findings_with_gaps(search_of(unit)?, answer)?;
    let nodes = findings.iter().map(|finding| finding.nodes).sum();
    match findings.iter().all(Finding::is_skipped) && !(1..=nodes).contains(&unit.most_nodes) {
        true => Err(Invalid::because("every probe is skipped")),
        false => Ok(findings),
    }
}

pub(super) fn search_of(unit: &TeamUnit) -> Result<&SearchUnit, Invalid> {
    let is_for_scores = |search: &&SearchUnit| {
        !search.repeatable && search.probes.iter().all(|probe| probe.depth > 0)
    };
    unit.search
        .as_ref()
        .filter(is_for_scores)
        .ok_or_else(|| Invalid::because("a team searches only for scores"))
}

fn findings_with_gaps(unit: &SearchUnit, answer: &Answer) -> Result<Vec<Finding>, Invalid> {
    let Findings { findings } = answer_as(answer)?;
    let Batch { history, probes } = batch_of(unit)?;
    if findings.len() != probes.len() {
        return Err(Invalid(format!("{} findings for {} probes", findings.len(), probes.len())));
    }
    let decode = |(finding, Probe { mv, aim }): (&pb::Finding, Probe)| {
        let &pb::Finding { score, proven, nodes, .. } = finding;
        let variation = { *history.position() }
            .play_line(&finding.variation)
            .map_err(|why| Invalid(format!("the variation of {mv}, {why}")))?;
        let fits = variation.first().is_none_or(|&first| first == mv)
            && finding.variation.len() <= MAX_VARIATION_BYTES
            && (-WIN..=WIN).contains(&score)
            && nodes <= MOST_NODES
            && (matches!(aim, Aim::Proof { .. }) || !proven);
        fits.then(|| Finding { score: Score::new(score), proven, nodes, variation })
            .ok_or_else(|| Invalid(format!("the finding for {mv} is out of range")))
    };
    findings.iter().zip(probes).map(decode).collect()
}

pub(super) fn searched_position(unit: &SearchUnit) -> Result<Position, Invalid> {
    Ok(Game::of_field(&unit.game)?.end())
}

impl UnitKind for SearchUnit {
    fn key(&self) -> UnitKey {
        keys::hashed(b'n', searched_position(self).ok(), self).into()
    }

    fn algorithm(&self) -> Method {
        Method::Alphabeta
    }

    fn is_repeatable(&self) -> bool {
        self.repeatable
    }

    fn networks(&self) -> Vec<&str> {
        named_by([&self.version])
    }
}

impl UnitKind for TeamUnit {
    fn key(&self) -> UnitKey {
        keys::hashed(b'e', search_of(self).and_then(searched_position).ok(), self).into()
    }

    fn algorithm(&self) -> Method {
        Method::Alphabeta
    }

    fn is_repeatable(&self) -> bool {
        false
    }

    fn networks(&self) -> Vec<&str> {
        named_by(self.search.iter().map(|search| &search.version))
    }
}

/// The root of a tree, if it has a move and the playouts are in range.
pub(super) fn root_of(unit: &TreeUnit) -> Result<Position, Invalid> {
    let root = position_of(&unit.board, &unit.fen)?;
    let is_in_range = root.winner().is_none() && (1..=MAX_PLAYOUTS).contains(&unit.playouts);
    is_in_range.then_some(root).ok_or_else(|| Invalid::because("the tree is out of range"))
}

pub(super) fn answer_of_ballots(ballots: Vec<Ballot>) -> Answer {
    let encode = |ballot: Ballot| pb::Ballot {
        variation: words(ballot.variation),
        visits: ballot.visits as u32,
        wins: ballot.wins as u32,
    };
    Ballots { ballots: ballots.into_iter().map(encode).collect() }.into()
}

/// The ballots of an answer, if all are legal and the numbers add up.
pub(super) fn ballots_of(unit: &TreeUnit, answer: &Answer) -> Result<Vec<Ballot>, Invalid> {
    let Ballots { ballots } = answer_as(answer)?;
    let root = root_of(unit)?;
    let visits: u64 = ballots.iter().map(|ballot| u64::from(ballot.visits)).sum();
    if ballots.len() > MAX_LINES as usize || visits != u64::from(unit.playouts) {
        return Err(Invalid::because("the visits do not add up to the playouts"));
    }
    let decode = |ballot: &pb::Ballot| {
        let variation = { root }.play_line(&ballot.variation).map_err(Invalid::because)?;
        let fits = !variation.is_empty()
            && ballot.variation.len() <= MAX_VARIATION_BYTES
            && ballot.wins <= ballot.visits;
        fits.then(|| Ballot { variation, visits: ballot.visits.into(), wins: ballot.wins.into() })
            .ok_or_else(|| Invalid::because("a ballot is out of range"))
    };
    ballots.iter().map(decode).collect()
}

impl UnitKind for TreeUnit {
    fn key(&self) -> UnitKey {
        keys::hashed(b't', root_of(self).ok(), self).into()
    }

    fn algorithm(&self) -> Method {
        Method::Mcts
    }

    fn is_repeatable(&self) -> bool {
        true
    }

    fn networks(&self) -> Vec<&str> {
        Vec::new()
    }
}
