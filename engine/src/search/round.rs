//! One depth of an analysis: the root's contest, and a contest below each probe that is too long to be
//! a batch.

use std::cmp::Ordering;

use hashbrown::HashMap;
use qfarm_rules::{Move, Position};

use super::MAX_VARIATION;
use super::analysis::Options;
use super::contest::{Contest, Entrant, Past, Trial};
use super::evaluation::Evaluation;
use super::guide::Outlook;
use super::history::History;
use super::probe::{Aim, Batch, Finding, Probe};
use super::race::is_race;

/// A probe with fewer plies is never split.
const SHALLOWEST_SPLIT: u32 = 5;
/// How a search grows with two more plies.
const GROWTH: u64 = 4;
/// A network's nodes take longer and its trees are narrower, so whole batches of small probes would
/// leave threads idle. They are bundled into this share of one, which costs no nodes, unlike a split.
const NETWORK_BUNDLES_PER_BATCH: u64 = 8;

/// By the position that it leads to, the deepest probe of each move that earlier rounds made.
pub(super) type Pasts = HashMap<Position, Past>;

struct Node {
    history: History,
    contest: Contest,
    /// The node above, and its trial that this one answers.
    parent: Option<(usize, Trial)>,
    /// The trials of the present wave that have no finding yet.
    pending: usize,
    nodes: u64,
}

/// Where the findings of a batch belong.
pub(super) struct Address {
    node: usize,
    trials: Vec<Trial>,
}

pub(super) struct Round {
    /// The first is the root's.
    nodes: Vec<Node>,
    /// What a batch should take.
    batch_nodes: u64,
    /// What a batch of several probes should take.
    bundle_nodes: u64,
    prunes: bool,
    evaluation: Evaluation,
    pasts: Pasts,
    /// Kept apart from `pasts`, so that no choice depends on the order of the findings.
    learnt: Pasts,
    pub(super) due: Vec<(Batch, Address)>,
}

/// The nodes that a probe to `depth` will take, if it is like the `past` one.
fn forecast(past: &Past, depth: u32) -> u64 {
    let scale = |plies: u32| GROWTH.saturating_pow(plies).isqrt();
    match depth.cmp(&past.depth) {
        Ordering::Less => past.nodes / scale(past.depth - depth),
        _ => past.nodes.saturating_mul(scale(depth - past.depth)),
    }
}

/// A move that has passed a test is no longer as cheap as it was, but more like a favourite.
fn cost_of(contest: &Contest, trial: Trial) -> u64 {
    let entrant = &contest.entrants[trial.entrant];
    let peers = contest.entrants.iter().filter(|it| entrant.has_surprised && it.is_favourite);
    peers
        .map(|it| forecast(&it.past, trial.depth) / 2)
        .fold(forecast(&entrant.past, trial.depth), u64::max)
}

impl Round {
    pub(super) fn new(
        history: History,
        contest: Contest,
        pasts: Pasts,
        batch_nodes: u64,
        options: &Options,
    ) -> Round {
        let bundle_nodes = match options.evaluation.network(history.position()) {
            Some(_) if options.splits => batch_nodes / NETWORK_BUNDLES_PER_BATCH,
            _ => batch_nodes,
        };
        let root = Node { history, contest, parent: None, pending: 0, nodes: 0 };
        let mut round = Round {
            nodes: vec![root],
            batch_nodes,
            bundle_nodes,
            prunes: options.prunes,
            evaluation: options.evaluation.clone(),
            pasts,
            learnt: Pasts::new(),
            due: Vec::new(),
        };
        round.advance(0);
        round
    }

    pub(super) fn is_over(&self) -> bool {
        self.nodes[0].pending == 0
    }

    /// The root's, as far as they have come.
    pub(super) fn entrants(&self) -> &[Entrant] {
        &self.nodes[0].contest.entrants
    }

    /// The root's entrants, and what the next round should know.
    pub(super) fn finish(mut self) -> (Vec<Entrant>, Pasts) {
        (self.nodes.swap_remove(0).contest.entrants, self.learnt)
    }

    pub(super) fn absorb(&mut self, address: Address, findings: Vec<Finding>) {
        for (trial, finding) in address.trials.into_iter().zip(findings) {
            self.note(address.node, trial, finding);
        }
    }

    fn note(&mut self, at: usize, trial: Trial, finding: Finding) {
        let node = &mut self.nodes[at];
        (node.nodes, node.pending) = (node.nodes.saturating_add(finding.nodes), node.pending - 1);
        if !finding.is_skipped() {
            node.contest.absorb(trial, finding);
        }
        let Entrant { mv, past, .. } = &node.contest.entrants[trial.entrant];
        // Small probes are many, and are forecast well enough without a past.
        if at > 0 && past.nodes > self.batch_nodes / 256 {
            let known = self.learnt.entry(node.history.position().after(*mv)).or_default();
            *known = past.clone().max(std::mem::take(known));
        }
        if node.pending == 0 {
            self.advance(at);
        }
    }

    /// Starts a node's next wave, or reports its result to its parent.
    fn advance(&mut self, at: usize) {
        let wave = self.nodes[at].contest.next_wave();
        self.nodes[at].pending = wave.len();
        if wave.is_empty() {
            return self.report(at);
        }
        let (mut trials, mut nodes) = (Vec::new(), 0_u64);
        for trial in wave {
            let cost = cost_of(&self.nodes[at].contest, trial);
            if let Some(child) =
                (cost > self.batch_nodes).then(|| self.split(at, trial, cost)).flatten()
            {
                self.nodes.push(child);
                self.advance(self.nodes.len() - 1);
                continue;
            }
            if nodes.saturating_add(cost) > self.bundle_nodes {
                self.send(at, std::mem::take(&mut trials));
                nodes = 0;
            }
            trials.push(trial);
            nodes = nodes.saturating_add(cost);
        }
        self.send(at, trials);
    }

    fn send(&mut self, at: usize, trials: Vec<Trial>) {
        let node = &self.nodes[at];
        let probe = |&Trial { entrant, depth, alpha, beta }: &Trial| Probe {
            mv: node.contest.entrants[entrant].mv,
            aim: Aim::Score { depth, alpha, beta },
        };
        if !trials.is_empty() {
            let batch =
                Batch { history: node.history.clone(), probes: trials.iter().map(probe).collect() };
            self.due.push((batch, Address { node: at, trials }));
        }
    }

    fn report(&mut self, at: usize) {
        let node = &self.nodes[at];
        let Some(((parent, trial), (score, best))) = node.parent.zip(node.contest.best()) else {
            return;
        };
        let mv = self.nodes[parent].contest.entrants[trial.entrant].mv;
        let variation =
            std::iter::once(mv).chain(best.past.variation.iter().copied()).take(MAX_VARIATION);
        let finding = Finding {
            score: score.earlier(),
            proven: false,
            nodes: node.nodes,
            variation: variation.collect(),
        };
        self.nodes[at].contest.entrants = Vec::new();
        self.note(parent, trial, finding);
    }

    /// The contest among the replies to a trial's move, with the moves and reductions that a search
    /// would give them. `None` where a search would not get as far as the replies.
    fn split(&self, at: usize, trial: Trial, cost: u64) -> Option<Node> {
        let Entrant { mv, past, .. } = &self.nodes[at].contest.entrants[trial.entrant];
        let mut history = self.nodes[at].history.clone();
        history.make(*mv);
        let position = *history.position();
        let is_repeated = history.earlier().any(|earlier| earlier == position);
        if trial.depth < SHALLOWEST_SPLIT
            || position.winner().is_some()
            || is_race(&position)
            || is_repeated
        {
            return None;
        }
        let (depth, alpha, beta) = (trial.depth - 1, trial.beta.later(), trial.alpha.later());
        let outlook = Outlook { depth: depth as i32, is_principal: beta.0 - alpha.0 > 1 };
        let rest: &[Move] = past.variation.get(1..).unwrap_or_default();
        let replies =
            self.evaluation.plan(&position, rest.first().copied(), self.prunes.then_some(outlook));
        let mut entrants = Vec::new();
        for (tried, (reply, reduction)) in replies.into_iter().enumerate() {
            // The first reply took about half of the nodes last time, and each other a sliver.
            let guess = || match tried {
                0 => Past { depth, nodes: cost / 2, variation: rest.to_vec() },
                _ => Past { depth, nodes: cost / 8, variation: Vec::new() },
            };
            let known = self.pasts.get(&position.after(reply)).map(|known| {
                // Another move may have led to the same position.
                let variation =
                    std::iter::once(reply).chain(known.variation.iter().skip(1).copied());
                Past { variation: variation.collect(), ..*known }
            });
            let entrant = Entrant::new(reply, known.unwrap_or_else(guess));
            entrants.push(Entrant { is_favourite: tried == 0, reduction, ..entrant });
        }
        let contest = Contest { entrants, depth, alpha, beta, places: 1 };
        (alpha < beta).then_some(Node {
            history,
            contest,
            parent: Some((at, trial)),
            pending: 0,
            nodes: 0,
        })
    }
}
