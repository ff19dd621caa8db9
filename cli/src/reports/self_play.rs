//! What self-play has played.

use qfarm_client::{Finished, Result};
use qfarm_kinds::games::self_play_unit_count;
use qfarm_proto::pb::{Answer, ScoredGame, SelfPlayOutcome, answer, outcome, question};
use qfarm_text::figures::count_of;
use qfarm_text::scored_games::{self, Row};
use serde_json::json;

use super::work::{
    Form, GamesFile, games_are_gone, nodes_searched, note_work, outcome_of, question_of,
    unknown_kind, with_work,
};
use crate::files;
use crate::terminal::output::{note, print, print_json};

/// Prints what was played, and writes the games to `out`.
pub(crate) fn report(finished: &Finished, form: Form, out: Option<GamesFile<'_>>) -> Result<()> {
    let job = &finished.job;
    let (Some(question::Kind::SelfPlay(question)), Some(outcome::Kind::SelfPlay(played))) =
        (question_of(job), outcome_of(job))
    else {
        return Err(unknown_kind(job));
    };
    let nodes = nodes_searched(job);
    note_work(finished, &count_of(played.games.into(), "game"), nodes);
    match out {
        Some(GamesFile { answers, .. })
            if answers.len() < self_play_unit_count(question) as usize =>
        {
            return Err(games_are_gone(job));
        }
        Some(GamesFile { path, answers }) => {
            let games: Option<Vec<_>> = answers.iter().map(games_in).collect();
            let games = games.ok_or_else(|| unknown_kind(job))?.concat();
            let row = |ScoredGame { fen, moves, scores }| Row { fen, moves, scores };
            files::write(path, scored_games::write(games.into_iter().map(row)))?;
        }
        None => note!("`qfarm selfplay` with the same options and --out FILE writes the games"),
    }
    let SelfPlayOutcome { games, plies, player1_wins: one, player2_wins: two, .. } = played;
    if form.json {
        let document = json!({
            "games": games,
            "plies": plies,
            "player1_wins": one,
            "player2_wins": two,
            "nodes": nodes,
            "version": question.version,
        });
        return print_json(&with_work(document, finished));
    }
    print(format_args!(
        "games={games} plies={plies} player1_wins={one} player2_wins={two} version={}",
        question.version
    ))
}

fn games_in(answer: &Answer) -> Option<&[ScoredGame]> {
    let answer::Kind::ScoredGames(scored) = answer.kind.as_ref()? else { return None };
    Some(&scored.games)
}
