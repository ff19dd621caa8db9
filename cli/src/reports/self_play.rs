//! What self-play has played.

use std::io::{BufWriter, Write};
use std::path::Path;

use qfarm_client::{Error, Finished, Result};
use qfarm_kinds::games::{scores_of, self_play_unit_count};
use qfarm_proto::pb::{Answer, ScoredGame, SelfPlayOutcome, answer, outcome, question};
use qfarm_rules::Board;
use qfarm_text::figures::count_of;
use qfarm_text::scored_games::{self, Row};
use qfarm_text::training_rows::{self, ScoredLine};
use serde_json::json;

use super::work::{
    Form, GamesFile, games_are_gone, nodes_searched, note_work, outcome_of, question_of,
    unknown_kind, with_work,
};
use crate::files::{self, Output, Readers, cannot_write};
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
            write(path, games)?;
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

/// In the format that the file's name asks for.
fn write(path: &Path, games: Vec<ScoredGame>) -> Result<()> {
    if !path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("npy")) {
        let row = |ScoredGame { fen, moves, scores, board }| Row { fen, moves, scores, board };
        return files::write(path, scored_games::write(games.into_iter().map(row)));
    }
    let line = |scored: &ScoredGame| {
        let (game, scores) = scores_of(scored).map_err(Error::failed)?;
        Ok(ScoredLine { start: game.start, plies: game.moves.into_iter().zip(scores).collect() })
    };
    let lines: Vec<ScoredLine> = games.iter().map(line).collect::<Result<_>>()?;
    let board = lines.first().map_or(Board::STANDARD, |line| line.start.board());
    // The rows take many times the memory of their games, so they go straight to the file.
    let written = Output::create(path, Readers::Anyone).and_then(|mut output| {
        let mut file = BufWriter::new(output.file());
        training_rows::write(board, &lines, &mut file).and_then(|()| file.flush())?;
        drop(file);
        output.finish()
    });
    written.map_err(|why| cannot_write(path, why))
}

fn games_in(answer: &Answer) -> Option<&[ScoredGame]> {
    let answer::Kind::ScoredGames(scored) = answer.kind.as_ref()? else { return None };
    Some(&scored.games)
}
