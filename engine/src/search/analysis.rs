//! Iterative deepening, as a state machine that asks for batches of probes.

use std::cmp::Reverse;

use hashbrown::HashMap;
use qfarm_rules::{Move, Player, Position};

use super::MAX_DEPTH;
use super::choices::{Class, reduction};
use super::contest::{Contest, Entrant};
use super::evaluation::Evaluation;
use super::exact_pass::settle_race;
use super::guide::Outlook;
use super::history::History;
use super::margins::Margins;
use super::probe::{Aim, Batch, Finding, Probe};
use super::race::{Race, is_race};
use super::round::{Address, Pasts, Round};
use super::score::Score;
use super::standing::{Line, Standing};

/// A batch takes this share of the nodes so far, within limits: finer ones lose more than they gain.
const BATCHES_PER_ROUND: u64 = 12;
const LEAST_BATCH_NODES: u64 = 100_000;
const MOST_BATCH_NODES: u64 = 20_000_000;
/// A proof first gets this many nodes, and twice as many at each depth up to the second figure. It
/// also gets its share of as many as the round took.
const FIRST_PROOF_NODES: u64 = 50_000;
const LAST_PROOF_NODES: u64 = 12_800_000;
/// Shallower scores are too unsettled to call anything stable.
const STABLE_DEPTH: u32 = 12;
/// A move that has been best at so many depths in a row, from that one on, is stable whatever its rivals.
const STABLE_RUN: u32 = 10;
/// What is not stable after so many nodes is taken to be too close to call.
pub const MOST_STABLE_NODES: u64 = 250_000_000;
/// A move is tested a ply less deeply for each so much that it falls short of being a contender.
const SHORTFALL_PER_PLY: i32 = 200;

/// What an [`Analysis`] looks for, and when it ends.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// How many of the best moves get a score and a variation.
    pub lines: usize,
    /// A legal move that gets them too, however bad it is.
    pub also: Option<Move>,
    /// The moves to choose from. If none of them is legal, it is all moves.
    pub only: Vec<Move>,
    /// It ends at this depth, which is 1 to [`MAX_DEPTH`].
    pub depth: u32,
    /// It ends past this many nodes, and drops the depth that passed them unless that is the first.
    pub nodes: u64,
    /// It ends once only one move is a contender.
    pub until_stable: bool,
    /// Whether long probes are split, for several threads or machines to share.
    pub splits: bool,
    /// Without pruning, reductions, quiescence, races and proofs, scores are those of plain minimax.
    /// The [`Search`](super::Search) must agree.
    pub prunes: bool,
    /// The exact scores of some moves, as a [solve](crate::solve) has found them, with the move to play
    /// first. The search then only adds variations and lengths.
    pub solved: Vec<(Move, Score)>,
    /// That of the [`Search`](super::Search), by which the moves are given their depths.
    pub evaluation: Evaluation,
    /// Whether only one of a move and its mirror image is searched, where those are
    /// [twins](History::is_symmetric).
    pub merges_twins: bool,
    /// With `until_stable`, it also ends once the best move has long stayed the same, or past
    /// [`MOST_STABLE_NODES`].
    pub always_settles: bool,
    /// The search stops as soon as it has passed `nodes`, and what it has found of that depth is in
    /// [`Analysis::latest`].
    pub keeps_unfinished: bool,
}

/// One line, with no limit.
impl Default for Options {
    fn default() -> Options {
        Options {
            lines: 1,
            also: None,
            only: Vec::new(),
            depth: MAX_DEPTH,
            nodes: u64::MAX,
            until_stable: false,
            splits: false,
            prunes: true,
            solved: Vec::new(),
            evaluation: Evaluation::Routes,
            merges_twins: false,
            always_settles: false,
            keeps_unfinished: false,
        }
    }
}

/// The legal moves that are among `only`, or all of them if none is.
pub(crate) fn moves_among(position: &Position, only: &[Move]) -> impl Iterator<Item = Move> {
    let legal = position.legal_moves();
    let is_narrowed = only.iter().any(|&mv| legal.contains(mv));
    legal.into_iter().filter(move |mv| !is_narrowed || only.contains(mv))
}

/// Of two twins it keeps `also`, or a solve's choice, or else the first.
fn drop_twins(standings: &mut Vec<Standing>, position: &Position, also: Option<Move>) {
    let precedence = |(at, standing): (usize, &Standing)| {
        (standing.mv, (Some(standing.mv) == also, standing.is_chosen, Reverse(at)))
    };
    let precedences: HashMap<Move, _> = standings.iter().enumerate().map(precedence).collect();
    standings.retain(|Standing { mv, .. }| {
        precedences.get(&mv.mirrored(position.board())) <= precedences.get(mv)
    });
}

/// The result of a whole depth.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The depth.
    pub depth: u32,
    /// The nodes of all depths so far.
    pub nodes: u64,
    /// The best moves, best first; never empty.
    pub lines: Vec<Line>,
    /// The line of [`Options::also`].
    pub also: Option<Line>,
    /// At most so many moves may yet turn out best, with the best itself.
    pub contenders: usize,
}

/// A position that has no move to analyse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the game is over: {0} has won")]
pub struct GameOver(pub Player);

enum Purpose {
    Round(Address),
    Proof,
}

/// The analysis of one position, a depth at a time. [`Search::run`](super::Search::run) carries it out.
pub struct Analysis {
    history: History,
    options: Options,
    /// Best first, as of the last round.
    standings: Vec<Standing>,
    depth: u32,
    round: Option<Round>,
    pasts: Pasts,
    nodes: u64,
    /// The nodes when the latest round began.
    round_began: u64,
    due: Vec<(usize, Batch)>,
    open: HashMap<usize, Purpose>,
    batches: usize,
    report: Option<Report>,
    /// The depth since which the best move has been the same.
    best_since: u32,
    has_ended: bool,
}

impl Analysis {
    /// Starts on the position of `history`. A race is answered at once.
    pub fn new(history: History, options: Options) -> Result<Analysis, GameOver> {
        let position = *history.position();
        if let Some(winner) = position.winner() {
            return Err(GameOver(winner));
        }
        let gaps = options.evaluation.gaps(&position);
        let standing = |mv| {
            let mut standing = Standing::new(&position, mv);
            let solved = &options.solved;
            standing.solved =
                solved.iter().find_map(|&(other, score)| (other == mv).then_some(score));
            standing.gap =
                gaps.iter().find_map(|&(other, gap)| (other == mv).then_some(gap.into()));
            // Of moves that do not win, the search knows better which is hardest to meet.
            standing.is_chosen =
                solved.first().is_some_and(|&(first, score)| first == mv && score > Score(0));
            standing
        };
        let mut standings: Vec<Standing> =
            moves_among(&position, &options.only).map(standing).collect();
        if options.merges_twins && history.is_symmetric() {
            drop_twins(&mut standings, &position, options.also);
        }
        let mut analysis = Analysis {
            history,
            options: Options { lines: options.lines.max(1), ..options },
            standings,
            depth: 0,
            round: None,
            pasts: Pasts::new(),
            nodes: 0,
            round_began: 0,
            due: Vec::new(),
            open: HashMap::new(),
            batches: 0,
            report: None,
            best_since: 0,
            has_ended: false,
        };
        if analysis.options.prunes && is_race(&position) {
            let race = Race::new(&position);
            for standing in &mut analysis.standings {
                let (score, variation) = settle_race(&race, &position, standing.mv);
                standing.settle(score, variation);
            }
            analysis.depth = 1;
            analysis.conclude();
        } else {
            analysis.sort();
            analysis.start_round();
        }
        Ok(analysis)
    }

    /// The batches that have come up since this was last called, each with its number. An analysis
    /// searches nothing itself: it takes their findings in any order, and its batches and reports depend
    /// only on those.
    #[doc(hidden)]
    pub fn take_batches(&mut self) -> Vec<(usize, Batch)> {
        std::mem::take(&mut self.due)
    }

    /// Takes a finding for each probe of the batch with that number.
    #[doc(hidden)]
    pub fn absorb(&mut self, batch: usize, findings: Vec<Finding>) {
        let Some(purpose) = self.open.remove(&batch).filter(|_| !self.has_ended) else { return };
        self.nodes =
            findings.iter().fold(self.nodes, |nodes, finding| nodes.saturating_add(finding.nodes));
        let is_spent = self.nodes > self.options.nodes && self.report.is_some();
        if is_spent && !self.options.keeps_unfinished {
            self.has_ended = true;
            return;
        }
        match (purpose, &mut self.round) {
            (Purpose::Round(address), Some(round)) => {
                round.absorb(address, findings);
                self.follow_round();
            }
            _ => {
                for Finding { score, variation, .. } in
                    findings.into_iter().filter(|finding| finding.proven)
                {
                    let standing = self
                        .standings
                        .iter_mut()
                        .find(|standing| variation.first() == Some(&standing.mv));
                    standing
                        .into_iter()
                        .for_each(|standing| standing.settle(score, variation.clone()));
                }
                if self.open.is_empty() {
                    self.conclude();
                }
            }
        }
        if is_spent {
            self.has_ended = true;
            self.due.clear();
        }
    }

    /// The result of the last whole depth.
    pub fn report(&self) -> Option<&Report> {
        self.report.as_ref()
    }

    /// The same, with the lines of the depth that is under way once the favourites have their scores
    /// there. A move that has since outdone one of them has at least the score that it shows.
    pub fn latest(&self) -> Option<Report> {
        let report = self.report.clone()?;
        let entrants = self.round.as_ref().map_or(&[][..], Round::entrants);
        let is_scored = |entrant: &Entrant| entrant.score().is_some();
        let mut favourites = entrants.iter().filter(|entrant| entrant.is_favourite).peekable();
        if favourites.peek().is_none() || !favourites.all(is_scored) {
            return Some(report);
        }
        let mut standings = Vec::new();
        for (standing, entrant) in self.standings.iter().zip(entrants) {
            let mut standing = standing.clone();
            if !standing.proven {
                standing.update(Entrant { upper: entrant.lower, ..entrant.clone() });
            }
            standings.extend((entrant.lower > Score::MIN).then_some(standing));
        }
        standings.sort_by_key(|standing| Reverse(standing.rank()));
        let (lines, also) = self.lines_of(&standings);
        Some(Report { lines, also, ..report })
    }

    /// The best of `standings`, and that of [`Options::also`].
    fn lines_of(&self, standings: &[Standing]) -> (Vec<Line>, Option<Line>) {
        let also = standings.iter().find(|standing| Some(standing.mv) == self.options.also);
        let best = standings.iter().take(self.options.lines);
        (best.map(Standing::line).collect(), also.map(Standing::line))
    }

    /// How many more nodes the batches that are due may take. The first depth has no limit.
    #[doc(hidden)]
    pub fn nodes_left(&self) -> u64 {
        match self.report {
            Some(_) => self.options.nodes.saturating_sub(self.nodes).saturating_add(1),
            None => u64::MAX,
        }
    }

    pub(super) fn options(&self) -> &Options {
        &self.options
    }

    /// The nodes so far, with those of the depth that is under way.
    pub fn nodes(&self) -> u64 {
        self.nodes
    }

    /// Whether it has reached a limit, or a result that no depth can change.
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    fn ask(&mut self, batch: Batch, purpose: Purpose) {
        self.open.insert(self.batches, purpose);
        self.due.push((self.batches, batch));
        self.batches += 1;
    }

    fn sort(&mut self) {
        self.standings.sort_by_key(|standing| Reverse(standing.rank()));
    }

    /// A move's mirror image is no rival to it in a symmetric position.
    fn is_symmetric(&self) -> bool {
        *self.history.position() == self.history.position().mirrored()
    }

    /// Telling whether the best move's nearest rival is a contender takes its score.
    fn places(&self) -> usize {
        let has_twins =
            self.is_symmetric() && !(self.options.merges_twins && self.history.is_symmetric());
        let rivals = if self.options.until_stable { 1 + usize::from(has_twins) } else { 0 };
        self.options.lines.max(1 + rivals)
    }

    fn is_shown(&self, place: usize) -> bool {
        place < self.places() || Some(self.standings[place].mv) == self.options.also
    }

    fn start_round(&mut self) {
        self.depth += 1;
        self.round_began = self.nodes;
        let entrant = |(place, standing): (usize, &Standing)| {
            let entrant = Entrant {
                edge: standing.ground,
                ..Entrant::new(standing.mv, standing.past.clone())
            };
            let expected = (self.depth > 1).then_some(standing.score);
            match standing.proven {
                true => Entrant { lower: standing.score, upper: standing.score, ..entrant },
                false if self.is_shown(place) => {
                    Entrant { is_favourite: true, expected, ..entrant }
                }
                false => Entrant { reduction: self.reduction(place), expected, ..entrant },
            }
        };
        let entrants = self.standings.iter().enumerate().map(entrant).collect();
        let contest = Contest {
            entrants,
            depth: self.depth,
            alpha: Score::MIN,
            beta: Score::MAX,
            places: self.places(),
        };
        let batch_nodes = match self.options.splits {
            true => (self.nodes / BATCHES_PER_ROUND).clamp(LEAST_BATCH_NODES, MOST_BATCH_NODES),
            false => u64::MAX,
        };
        let (history, pasts) = (self.history.clone(), std::mem::take(&mut self.pasts));
        self.round = Some(Round::new(history, contest, pasts, batch_nodes, &self.options));
        self.follow_round();
    }

    /// Effort goes to the contenders: the further a move is from being one, the less depth it gets.
    fn reduction(&self, place: usize) -> u32 {
        let (standing, depth) = (&self.standings[place], self.depth as i32);
        let shortfall = standing.shortfall(&self.standings[0]);
        if !self.options.prunes || standing.is_scored && shortfall <= 0 {
            return 0;
        }
        let class = if standing.ground > 0 { Class::Cut } else { Class::Corridor };
        let outlook = Outlook { depth, is_principal: true };
        let late = match self.options.evaluation.network(self.history.position()).zip(standing.gap)
        {
            Some((network, gap)) => {
                Margins::of(network).reduction(outlook, place as u32, gap, standing.ground)
            }
            None => reduction(depth, place as u32, class, standing.ground, true),
        };
        (late + (shortfall / SHORTFALL_PER_PLY).clamp(0, 3)).min(depth - 1) as u32
    }

    fn follow_round(&mut self) {
        let Some(mut round) = self.round.take() else { return };
        for (batch, address) in std::mem::take(&mut round.due) {
            self.ask(batch, Purpose::Round(address));
        }
        if !round.is_over() {
            self.round = Some(round);
            return;
        }
        let entrants;
        (entrants, self.pasts) = round.finish();
        for (standing, entrant) in self.standings.iter_mut().zip(entrants) {
            if !standing.proven {
                standing.update(entrant);
            }
        }
        self.start_proofs();
    }

    /// Asks for a proof of each win, loss or race that would be shown. A proven loss sinks below the
    /// unproven ones, so where one would be shown, all are asked for.
    fn start_proofs(&mut self) {
        self.sort();
        let position = *self.history.position();
        let is_loss =
            |standing: &Standing| standing.score.plies().is_some() && standing.score < Score(0);
        let shows_loss = self.standings.iter().take(self.places()).any(is_loss);
        let is_due = |&place: &usize| {
            let standing = &self.standings[place];
            let is_decided =
                standing.score.plies().is_some() || is_race(&position.after(standing.mv));
            !standing.proven
                && (self.is_shown(place) && is_decided || shows_loss && is_loss(standing))
        };
        let due: Vec<usize> =
            (0..self.standings.len()).filter(|_| self.options.prunes).filter(is_due).collect();
        let share = (self.nodes - self.round_began) / due.len().max(1) as u64;
        for place in due {
            let standing = &mut self.standings[place];
            let budget = (2 * standing.failed_budget)
                .clamp(FIRST_PROOF_NODES, LAST_PROOF_NODES)
                .max(share)
                .min(MOST_BATCH_NODES);
            if budget > standing.failed_budget || standing.score != standing.claimed {
                (standing.failed_budget, standing.claimed) = (budget, standing.score);
                let probes = vec![Probe {
                    mv: standing.mv,
                    aim: Aim::Proof { claim: standing.score, budget },
                }];
                self.ask(Batch { history: History::new(position), probes }, Purpose::Proof);
            }
        }
        if self.open.is_empty() {
            self.conclude();
        }
    }

    fn conclude(&mut self) {
        self.sort();
        let best = &self.standings[0];
        // A move with only a bound is taken to be no more complex than the moves that have scores.
        let scored = self.standings.iter().take(self.places()).map(Standing::complexity).max();
        let is_contender = |standing: &&Standing| {
            standing.shortfall(best) < 0
                && (standing.is_scored || standing.shown().0 + scored.unwrap_or(0) > best.shown().0)
        };
        let twin = self.is_symmetric().then(|| best.mv.mirrored(self.history.position().board()));
        let rivals = self.standings[1..].iter().filter(|standing| Some(standing.mv) != twin);
        let contenders = 1 + rivals.filter(is_contender).count();
        let (lines, also) = self.lines_of(&self.standings);
        if self.report.as_ref().is_none_or(|report| report.lines[0].mv != best.mv) {
            self.best_since = self.depth;
        }
        self.report =
            Some(Report { depth: self.depth, nodes: self.nodes, lines, also, contenders });

        let is_won = best.proven && best.score > Score(0) && best.score.plies() <= Some(self.depth);
        let is_drawn = best.solved == Some(Score(0)) && self.depth >= STABLE_DEPTH;
        let is_stable = contenders == 1
            && (self.depth >= STABLE_DEPTH || best.is_exact() || self.standings.len() == 1);
        let has_settled = self.depth + 1 >= self.best_since.max(STABLE_DEPTH) + STABLE_RUN
            || self.nodes >= MOST_STABLE_NODES;
        let is_stable = is_stable || has_settled && self.options.always_settles;
        self.has_ended = self.standings.iter().all(|standing| standing.proven)
            || (is_won || is_drawn) && self.options.also.is_none()
            || is_stable && self.options.until_stable
            || self.depth >= self.options.depth.min(MAX_DEPTH)
            || self.nodes >= self.options.nodes;
        if !self.has_ended {
            self.start_round();
        }
    }
}
