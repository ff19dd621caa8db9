use qfarm_engine::search::Evaluation;
use qfarm_proto::pb::{
    Answer, Contestant, MatchOutcome, MatchQuestion, Outcome, ScoredGame, ScoredGames,
    SelfPlayQuestion, Unit,
};
use qfarm_proto::{Sum, words};
use qfarm_rules::Position;

use crate::drill::{Drill, Expected, Sample};

pub(crate) const DRILL: Drill = Drill { jobs, falsify };

fn jobs() -> Vec<Sample> {
    // With no walls on 5x5 Player 2 wins, as published, and both sides search to the end.
    let start = Position::start("5x5".parse().expect("a board"), 0).expect("a start");
    let perfect = Contestant { depth: 12, memory: 1 << 16, ..Contestant::default() };
    let race = MatchQuestion {
        first: Some(perfect.clone()),
        second: Some(perfect),
        board: "5x5".into(),
        fen: start.fen(),
        openings: vec![String::new(); 4],
        max_plies: 60,
        ..MatchQuestion::default()
    };
    let tournament = MatchQuestion {
        others: Vec::from_iter(
            race.first.clone().map(|perfect| Contestant { depth: 13, ..perfect }),
        ),
        openings: vec![String::new()],
        ..race.clone()
    };
    let are_all_even = |outcome: &Outcome| {
        let pairings = outcome.arm::<MatchOutcome>().into_iter().flat_map(|all| &all.pairings);
        pairings.map(|score| (score.wins, score.losses)).eq([(1, 1); 3])
    };
    let is_even = |outcome: &Outcome| {
        let score = outcome.arm::<MatchOutcome>();
        score.is_some_and(|score| score.pairs == [0, 0, 4, 0, 0] && score.wins == 4)
    };
    // The shorter one's units are the first of the longer one's.
    let self_play = |games| SelfPlayQuestion {
        games,
        nodes: 5001,
        seed: 1,
        version: Evaluation::Routes.version(),
        ..SelfPlayQuestion::default()
    };
    vec![
        Sample::new(race, Expected::Passing(Box::new(is_even))),
        Sample::new(tournament, Expected::Passing(Box::new(are_all_even))),
        Sample::new(self_play(2), Expected::AsUndisturbed),
        Sample::new(self_play(4), Expected::AsUndisturbed),
    ]
}

/// The first game stops short.
fn falsify(_: &Unit, answer: &Answer, error: u8) -> Option<Answer> {
    let mut played = answer.arm::<ScoredGames>()?.clone();
    let ScoredGame { moves, scores, .. } = &mut played.games[0];
    let plies = moves.split(' ').count() - usize::from(error);
    *moves = words(moves.split(' ').take(plies));
    *scores = words(scores.split(' ').take(plies));
    Some(played.into())
}
