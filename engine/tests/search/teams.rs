//! Searching together: on threads, on simulated workers, and from what an earlier search has kept.

use qfarm_engine::play::Openings;
use qfarm_engine::search::team::{Crew, NOTE_BYTES, Simulation};
use qfarm_engine::search::{
    Aim, Analysis, Batch, Evaluation, Finding, History, MOST_STABLE_NODES, Options, Probe, Report,
    Score,
};
use qfarm_engine::{Control, InstructionSet};
use qfarm_rules::{Move, Position};

use crate::{game, options, search};

fn network() -> Evaluation {
    Evaluation::best_for(&Position::default())
}

fn together(depth: u32, lines: usize) -> Options {
    let mut options = options(depth, lines);
    options.evaluation = network();
    options.merges_twins = true;
    options.keeps_unfinished = true;
    options
}

fn openings(count: usize) -> impl Iterator<Item = History> {
    let start = Position::default();
    Openings::new(start, 3)
        .unwrap()
        .take(count)
        .map(move |moves| History::of_game(start, &moves).unwrap())
}

fn simulate(workers: usize, history: &History, options: Options) -> (Report, u64) {
    let simulation = Simulation::new(workers, 4 << 20, InstructionSet::best(), &options.evaluation);
    let mut analysis = Analysis::new(history.clone(), options).unwrap();
    let ticks = simulation.unwrap().run(&mut analysis, None, &Control::new(), |_| {}).unwrap();
    (analysis.latest().unwrap(), ticks)
}

fn on_threads(threads: usize, history: &History, options: Options) -> Report {
    let search = search().with(options.evaluation.clone());
    let mut analysis = Analysis::new(history.clone(), options).unwrap();
    search.run(&mut analysis, threads, &Control::new(), |_| {});
    analysis.latest().unwrap()
}

fn one_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(work)
}

/// By a fresh worker that has heard `known`. It returns the positions that it would have kept too.
fn from_positions(known: &[u8], history: &History, options: Options) -> (Report, Vec<u8>) {
    let search = search().with(options.evaluation.clone());
    let crew = Crew::new(0, true);
    crew.hear(&search, known);
    let mut analysis = Analysis::new(history.clone(), options).unwrap();
    while !analysis.has_ended() {
        for (number, batch) in analysis.take_batches() {
            let findings =
                one_thread(|| search.answer_as(&crew, &batch, u64::MAX, &Control::new()));
            analysis.absorb(number, findings.unwrap());
        }
    }
    (analysis.latest().unwrap(), crew.take_mail().positions)
}

/// Answers the batches that are due by `score`, which may skip a probe.
fn script(analysis: &mut Analysis, nodes: u64, score: impl Fn(Move, u32) -> Option<i32>) {
    for (number, batch) in analysis.take_batches() {
        let finding = |&Probe { mv, aim }: &Probe| {
            let Aim::Score { depth, .. } = aim else { panic!("no win is seen") };
            let found = |score| Finding {
                score: Score::new(score),
                proven: false,
                nodes,
                variation: vec![mv],
            };
            score(mv, depth).map_or(Finding::default(), found)
        };
        analysis.absorb(number, batch.probes.iter().map(finding).collect());
    }
}

#[test]
fn each_score_is_the_evaluation_at_the_end_of_its_variation() {
    for history in openings(8) {
        let mut alone = together(9, 3);
        alone.keeps_unfinished = false;
        let reports = [
            on_threads(1, &history, alone),
            on_threads(3, &history, together(9, 3)),
            simulate(6, &history, together(9, 3)).0,
        ];
        for line in reports.iter().flat_map(|report| &report.lines) {
            let mut end = history.clone();
            line.variation.iter().for_each(|&mv| end.play(mv).unwrap());
            let leaf =
                if end.repetitions() > 0 { Score::new(0) } else { network().score(end.position()) };
            assert_eq!(
                line.score,
                if line.variation.len() % 2 == 0 { leaf } else { -leaf },
                "{line:?}"
            );
            assert!(line.variation.len() >= 9 || end.repetitions() > 0, "{line:?}");
            let judge = search().with(network());
            assert_eq!(judge.score_of(&history, &line.variation, 9), Some(line.score));
            assert_eq!(judge.score_of(&history, &line.variation[..1], 9), None);
        }
    }
}

#[test]
fn a_simulation_repeats_itself_and_more_workers_take_fewer_ticks() {
    let ticks = |workers| {
        openings(6).map(|history| simulate(workers, &history, together(10, 3)).1).sum::<u64>()
    };
    let [one, eight] = [1, 8].map(ticks);
    assert!(2 * eight < one, "{eight} ticks against {one}");
    let history = openings(1).next().unwrap();
    assert_eq!(simulate(5, &history, together(8, 2)), simulate(5, &history, together(8, 2)));
}

#[test]
fn a_team_proves_the_published_winners() {
    for (walls, is_won) in [(3, true), (2, false)] {
        let history = History::new(Position::start("4x3".parse().unwrap(), walls).unwrap());
        for report in
            [simulate(4, &history, options(40, 1)).0, on_threads(2, &history, options(40, 1))]
        {
            let best = &report.lines[0];
            assert!(best.proven && (best.score > Score::new(0)) == is_won, "{best:?}");
        }
    }
}

#[test]
fn twins_are_one_line_unless_the_game_has_been_lopsided() {
    let moves_of = |moves: &str, also: Option<&str>| {
        let mut options = together(2, 200);
        options.also = also.map(|mv| mv.parse().unwrap());
        let report = on_threads(1, &game("9x9", "", moves), options);
        Vec::from_iter(report.lines.iter().map(|line| line.mv.to_string()))
    };
    // 64 pairs of walls, a pair of steps to the side, and a step each up and down.
    assert_eq!(moves_of("e2 e8", None).len(), 67);
    assert_eq!(moves_of("e2 e8 d2 d8 e2 e8", None).len(), 132);
    for (named, twin) in [("c3h", "f3h"), ("f3h", "c3h")] {
        let moves = moves_of("e2 e8", Some(named));
        assert!(moves.contains(&named.into()) && !moves.contains(&twin.into()));
    }
}

#[test]
fn a_better_move_from_an_unfinished_depth_is_kept() {
    let [old, new] = ["e2", "a1h"].map(|mv| mv.parse::<Move>().unwrap());
    let mut analysis = Analysis::new(game("9x9", "", ""), together(64, 1)).unwrap();
    while analysis.report().is_none_or(|report| report.depth < 3) {
        script(&mut analysis, 1, |mv, _| Some(if mv == old { 10 } else { 0 }));
    }
    script(&mut analysis, 1, |_, _| Some(20));
    let best = |analysis: &Analysis| {
        analysis.latest().map(|report| (report.lines[0].mv, report.lines[0].score.value()))
    };
    assert_eq!(best(&analysis), Some((old, 20)));
    // A test with less depth, and then with all, while the other moves have no finding yet.
    for _ in 0..2 {
        script(&mut analysis, 1, |mv, _| (mv == new).then_some(90));
    }
    assert_eq!(best(&analysis), Some((new, 90)));
    assert_eq!(analysis.report().map(|report| (report.depth, report.lines[0].mv)), Some((3, old)));
}

#[test]
fn moves_that_stay_close_end_an_analysis_that_always_settles() {
    let [one, other] = ["e2", "d1"].map(|mv| mv.parse::<Move>().unwrap());
    for (takes_turns, nodes) in [(false, 1), (true, MOST_STABLE_NODES / 1000)] {
        let mut options = together(64, 1);
        options.until_stable = true;
        options.always_settles = true;
        let mut analysis = Analysis::new(game("9x9", "", ""), options).unwrap();
        while !analysis.has_ended() {
            script(&mut analysis, nodes, |mv, depth| {
                let leader = if takes_turns && depth % 2 == 0 { other } else { one };
                Some(i32::from(mv == leader) - 900 * i32::from(mv != one && mv != other))
            });
        }
        let report = analysis.report().unwrap();
        assert!(report.contenders == 2 && report.depth <= 21, "{report:?}");
    }
}

#[test]
fn the_next_move_starts_from_the_positions_that_were_kept() {
    let mut nodes = Vec::new();
    for mut history in openings(4) {
        let (parent, known) = from_positions(&[], &history, together(14, 1));
        parent.lines[0].variation[..2].iter().for_each(|&mv| history.play(mv).unwrap());
        let [cold, warm] =
            [&[], &known[..]].map(|known| from_positions(known, &history, together(12, 1)).0);
        assert_eq!(warm.lines[0].score, parent.lines[0].score);
        nodes.push([cold.nodes, warm.nodes]);
    }
    // Now and then a rival looks better than the kept move at shallow depths, and is searched until it does not.
    assert!(nodes.iter().filter(|[cold, warm]| 10 * warm < *cold).count() >= 3, "{nodes:?}");
}

#[test]
fn a_draw_by_repetition_is_not_kept_for_another_history() {
    // Player 2 is far behind. After e5 it can bring the first position back.
    let repeating = game("9x9", " / / e5 e9 / 10 4 / 1", "d5 d9");
    let mut only_back = together(9, 1);
    only_back.only = vec!["e5".parse().unwrap()];
    let (drawn, known) = from_positions(&[], &repeating, only_back.clone());
    assert_eq!(drawn.lines[0].score, Score::new(0));
    let (fresh, _) = from_positions(&known, &History::new(*repeating.position()), only_back);
    assert!(!known.is_empty() && fresh.lines[0].score > Score::new(200), "{fresh:?}");
}

#[test]
fn claims_of_a_dead_worker_and_notes_of_no_meaning_hold_nobody_up() {
    let history = game("9x9", "", "e2 e8 e3 e7 e4 e6");
    let aim = Aim::Score { depth: 10, alpha: Score::MIN, beta: Score::MAX };
    let batch = Batch { history, probes: vec![Probe { mv: "c3h".parse().unwrap(), aim }] };
    let answer = |name, notes: &[u8], most_nodes| {
        let search = search().with(network());
        let crew = Crew::new(name, false);
        crew.tell_from(2, 10);
        crew.hear(&search, notes);
        let findings = one_thread(|| search.answer_as(&crew, &batch, most_nodes, &Control::new()));
        (findings.unwrap().remove(0), crew.take_mail().notes)
    };
    let (cut_short, told) = answer(9, &[], 500);
    assert!(cut_short.is_skipped());
    // Only its claims, and none that gives a move up again.
    let is_taken = |note: &&[u8]| note[15] >> 6 == 1 && note[8] % 4 == 1;
    let mut notes = told.chunks(NOTE_BYTES).filter(is_taken).collect::<Vec<_>>().concat();
    assert!(notes.len() > 5 * NOTE_BYTES);
    let mut random = fastrand::Rng::with_seed(1);
    notes.extend((0..100_001).map(|_| random.u8(..)));
    assert!(answer(1, &notes, u64::MAX).0.variation.len() >= 10);
}
