//! A review from the last move back.
//!
//! The move that was played is worth what the position after it is, so each position needs a search of
//! only the other moves, and no row can contradict the next. That gives the move played the benefit of
//! hindsight and not its rival, so a move is blamed only once the rival has stood up to deeper searches.

use std::collections::{BTreeMap, VecDeque};

use qfarm_engine::search::{Evaluation, History, Score};
use qfarm_proto::pb::{
    AnalysisLine, AnalyzeOutcome, Answer, KnownMove, Outcome, ReviewOutcome, ReviewQuestion,
    ReviewedMove,
};
use qfarm_proto::{Game, Sum, words};
use qfarm_rules::{Move, Position};

use super::analyses::{Analyses, Manner, Purpose};
use super::{AT_ONCE, BYTES_PER_ANALYSIS, REVIEWED_HISTORY, no_result, options, solved_first};
use crate::analysis::as_position;
use crate::analysis::judging::{Mistake, chance_lost};
use crate::analysis::review::{Effort, MOST_LOOKS, REVIEWED_PLIES, is_same_move};
use crate::plan::composite::{Director, PartId, Parts, compose};
use crate::solving::Preliminary;
use crate::{Past, Plan, Progress, Setback, Share, UnitStates};

/// So many neighbouring positions are searched one after the other, the later first, so that each finds
/// the entries of the last in the table. The stretches run side by side.
const STRETCH: usize = 6;

/// A position of a line, which may be its last.
struct Stop {
    line: usize,
    ply: usize,
    position: Position,
    played: Option<Move>,
    /// What gives the exact value of each of its moves, before they are searched.
    solve: Option<Preliminary>,
    /// The best of the other moves, if there are any and they have been searched.
    rival: Option<AnalysisLine>,
    nodes: u64,
    /// How many searches have been asked for, or the book has made up for.
    looks: u32,
}

struct Hindsight {
    lines: Vec<Game>,
    stops: Vec<Stop>,
    effort: Effort,
    evaluation: Evaluation,
    is_repeatable: bool,
    /// Stretches of stops, each taken from its end.
    due: VecDeque<Vec<usize>>,
    /// The stretch of each search. Its stop is the last.
    running: BTreeMap<PartId, Vec<usize>>,
    work: u128,
    steps: Share,
}

pub(super) fn plan(
    question: &ReviewQuestion,
    lines: Vec<Game>,
    evaluation: Evaluation,
    past: &dyn Past,
) -> Box<dyn Plan> {
    let tables = question.from_tables.then_some(past);
    let mut stops = Vec::new();
    for (line, game) in lines.iter().enumerate() {
        stops.extend(game.positions().enumerate().map(|(ply, position)| {
            let played = game.moves.get(ply).copied();
            let solve = solved_first::in_review(position, question.repeatable, tables);
            Stop { line, ply, position, played, solve, rival: None, nodes: 0, looks: 0 }
        }));
    }
    let known = BTreeMap::from_iter(question.known.iter().map(|known| (known.place, known)));
    for (place, stop) in (0..).zip(stops.iter_mut().filter(|stop| stop.played.is_some())) {
        let is_exact = |known: &&&KnownMove| known.line.as_ref().is_some_and(|line| line.proven);
        if let Some(known) =
            known.get(&place).filter(|known| stop.solve.is_none() || is_exact(known))
        {
            stop.rival.clone_from(&known.line);
            stop.looks = known.looks;
        }
    }
    let has_moves = |stop: &Stop| !lines[stop.line].moves.is_empty();
    let is_open = |&at: &usize| {
        has_moves(&stops[at]) && stops[at].rival.is_none() && !stops[at].rivals().is_empty()
    };
    let open = Vec::from_iter((0..stops.len()).filter(is_open));
    let moves = stops.iter().filter(|stop| stop.played.is_some()).count() as u64;
    let open_moves = open.iter().filter(|&&at| stops[at].played.is_some()).count() as u64;
    let mut hindsight = Hindsight {
        due: open.rchunks(STRETCH).map(<[usize]>::to_vec).collect(),
        lines,
        stops,
        effort: Effort::of(question),
        evaluation,
        is_repeatable: question.repeatable,
        running: BTreeMap::new(),
        work: 0,
        steps: Share { part: moves - open_moves, whole: moves },
    };
    let mut parts = Parts::default();
    hindsight.start_more(&mut parts);
    compose(parts, hindsight)
}

impl Stop {
    fn rivals(&self) -> Vec<Move> {
        let is_played =
            |mv: Move| self.played.is_some_and(|played| is_same_move(&self.position, played, mv));
        self.position.legal_moves().into_iter().filter(|&mv| !is_played(mv)).collect()
    }
}

impl Hindsight {
    fn start_more(&mut self, parts: &mut Parts) {
        if self.due.is_empty() && self.running.is_empty() {
            self.due = self.doubtful_stops().into_iter().map(|at| vec![at]).collect();
        }
        while self.running.len() < AT_ONCE
            && let Some(stretch) = self.due.pop_front()
        {
            let Some(&at) = stretch.last() else { continue };
            let search = self.search(&self.stops[at]);
            self.stops[at].looks += 1;
            self.running.insert(parts.run(search, None), stretch);
        }
    }

    fn search(&self, stop: &Stop) -> Box<dyn Plan> {
        let Effort { depth, nodes } = self.effort.after(stop.looks);
        let mut options = options(depth, nodes, &self.evaluation);
        options.only = stop.rivals();
        options.merges_twins = true;
        let game = &self.lines[stop.line];
        let first = stop.ply.saturating_sub(REVIEWED_HISTORY);
        let start = game.positions().nth(first).expect("the game has that ply");
        let history =
            History::of_game(start, &game.moves[first..stop.ply]).expect("the game is legal");
        let manner = Manner::apart(self.is_repeatable);
        let evaluation = self.evaluation.clone();
        let search = move |solved: Vec<(Move, Score)>| -> Box<dyn Plan> {
            options.solved = solved;
            let only = Box::new([(history, options)].into_iter());
            Box::new(Analyses::new(only, Purpose::BestMoves, manner, evaluation))
        };
        match &stop.solve {
            Some(solve) => {
                solved_first::plan(stop.position, solve, self.is_repeatable, Box::new(search))
            }
            None => search(Vec::new()),
        }
    }

    /// An inaccuracy needs a second look, and anything worse a third.
    fn doubtful_stops(&self) -> Vec<usize> {
        let is_doubtful = |(at, row): &(usize, ReviewedMove)| {
            let Some((played, best)) = row.played.as_ref().zip(row.best.as_ref()) else {
                return false;
            };
            let needed = match Mistake::of(chance_lost(played, best)) {
                None => 1,
                Some(Mistake::Inaccuracy) => 2,
                Some(Mistake::Mistake | Mistake::Blunder) => MOST_LOOKS,
            };
            !best.proven && (1..needed).contains(&self.stops[*at].looks)
        };
        self.rows().unwrap_or_default().into_iter().filter(is_doubtful).map(|(at, _)| at).collect()
    }

    /// For each stop that has a move, from the last back. `None` if a search has no result.
    fn rows(&self) -> Option<Vec<(usize, ReviewedMove)>> {
        let mut rows = Vec::new();
        // What the position after the move is worth, unless the game is over there.
        let mut later: Option<AnalysisLine> = None;
        for (at, stop) in self.stops.iter().enumerate().rev() {
            let Some(mv) = stop.played else {
                later = stop.rival.clone().map(|best| as_position(best, true));
                continue;
            };
            let won = AnalysisLine {
                score: -Score::win_in(0).value(),
                proven: true,
                ..AnalysisLine::default()
            };
            let reply = later.or(stop.position.after(mv).winner().map(|_| won))?;
            let played = AnalysisLine {
                variation: words(
                    [mv.to_string().as_str()]
                        .into_iter()
                        .chain(reply.variation.split_whitespace())
                        .take(REVIEWED_PLIES),
                ),
                score: Score::new(reply.score).earlier().value(),
                depth: stop.rival.as_ref().map_or(self.effort.depth.max(1), |rival| rival.depth),
                ..reply
            };
            let (best, runner_up) = match stop.rival.clone() {
                Some(rival) if rival.score > played.score => (rival, None),
                rival => (played.clone(), rival),
            };
            let is_exact =
                |rival: &AnalysisLine| rival.proven && (rival.score < 0 || stop.solve.is_some());
            let are_others_exact = stop.rival.as_ref().is_none_or(is_exact);
            later = Some(as_position(best.clone(), played.proven && are_others_exact));
            rows.push((
                at,
                ReviewedMove {
                    played: Some(played),
                    best: Some(best),
                    runner_up,
                    nodes: stop.nodes,
                },
            ));
        }
        Some(rows)
    }
}

impl Director for Hindsight {
    fn part_ended(&mut self, parts: &mut Parts, part: PartId, _: Option<&Answer>) {
        let Some(mut stretch) = self.running.remove(&part) else { return };
        self.work += parts.progress(part, None).nodes;
        let outcome = parts.plan(part).outcome().ok();
        if let Some((at, found)) =
            stretch.pop().zip(outcome.as_ref().and_then(Sum::arm::<AnalyzeOutcome>))
        {
            let stop = &mut self.stops[at];
            let cut = |line: &AnalysisLine| AnalysisLine {
                variation: words(line.variation.split(' ').take(REVIEWED_PLIES)),
                ..*line
            };
            stop.rival = found.lines.first().map(cut);
            stop.nodes = found.nodes;
            self.steps.part += u64::from(stop.looks == 1 && stop.played.is_some());
        }
        if !stretch.is_empty() {
            self.due.push_front(stretch);
        }
        self.start_more(parts);
    }

    fn progress(&self, parts: &Parts, _: Option<UnitStates<'_>>) -> Progress {
        let under_way: u128 =
            self.running.keys().map(|&part| parts.progress(part, None).nodes).sum();
        Progress {
            nodes: self.work + under_way,
            steps: self.steps,
            bytes: self.running.len() * BYTES_PER_ANALYSIS + size_of_val(&self.stops[..]),
            ..Progress::default()
        }
    }

    fn outcome(&self, _: &Parts) -> Result<Outcome, Setback> {
        let rows = self.rows().ok_or_else(no_result)?;
        Ok(ReviewOutcome { moves: rows.into_iter().rev().map(|(_, row)| row).collect() }.into())
    }
}
