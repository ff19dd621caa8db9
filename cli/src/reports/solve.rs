//! Who wins one position.

use std::path::Path;
use std::time::Duration;

use qfarm_client::findings::solutions;
use qfarm_client::{Finished, Result};
use qfarm_engine::solve::Retrograde;
use qfarm_engine::solve::shards::Budget;
use qfarm_kinds::solving::{budget_of, solutions_of, solved_position, title, winner_of};
use qfarm_proto::pb::{Job, Method, MoveValue, Solution, Winner, question};
use qfarm_proto::{mebibytes_up, position_of, printable};
use qfarm_rules::Position;
use qfarm_text::Spelling;
use qfarm_text::figures::{count_of, duration, mebibytes};
use serde_json::json;

use super::work::{Form, note_units, question_of, unknown_kind, with_work};
use crate::files::name_of;
use crate::terminal::output::{note, print, print_json};

/// Says what a solve in shards will take, and warns of a solve that may never end.
pub(crate) fn note_choice(job: &Job) {
    let Some(question::Kind::Solve(question)) = question_of(job) else { return };
    if let Some(Budget { seconds, disk, kept, .. }) = budget_of(question) {
        let time = duration(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX));
        let kept = if question.keep {
            format!(", of which {} stay", mebibytes_up(kept))
        } else {
            String::new()
        };
        let then = if question.certify { "; its certificate comes after that" } else { "" };
        note!(
            "in shards, it takes roughly {time} of one thread and {} of disk{kept}{then}",
            mebibytes_up(disk)
        );
    } else if !question.from_tables
        && question.method() == Method::Auto
        && !question.fits
        && let Ok(position) = solved_position(question)
    {
        let needed = match Retrograde::forecast(&position).memory {
            memory @ ..0x1_0000_0000_0000 => mebibytes_up(memory),
            _ => "more memory than any machine has".into(),
        };
        let limit = if question.time_ms == 0 { "; --time sets a limit" } else { "" };
        note!(
            "a retrograde solve would need {needed}, so a proof is sought, which finds no draw{limit}"
        );
    }
}

/// A certificate that has been written.
pub(crate) struct CertificateFile<'a> {
    pub(crate) path: &'a Path,
    pub(crate) bytes: u64,
}

pub(crate) fn report(finished: &Finished, form: Form) -> Result<()> {
    report_with(finished, form, None)
}

pub(crate) fn report_with(
    finished: &Finished,
    form: Form,
    file: Option<CertificateFile<'_>>,
) -> Result<()> {
    let job = &finished.job;
    let outcome = solutions_of(job).ok_or_else(|| unknown_kind(job))?;
    let [solution] = &outcome.solutions[..] else { return Err(unknown_kind(job)) };
    let position = position_of(&solution.board, &solution.fen).map_err(|_| unknown_kind(job))?;
    let spelling = Spelling::new(form.notation, &position);
    let solution = &solutions::respelled(solution, spelling);
    note_units(finished, &solutions::describe_attempts(solution));
    if let Some(tables) = &solution.tables {
        note!(
            "kept {} of tables; `qfarm tables remove {}` removes them",
            mebibytes(tables.bytes),
            job.id
        );
    }
    note_certificate(solution, file.as_ref());
    if job.state().has_ended() && outcome.cut_short {
        note!("the time is up; the same command carries on for as long again");
    }

    if form.json {
        let mut document = solutions::to_json(solution, &position);
        if let Some((file, made)) = file.zip(solution.certificate.as_ref()) {
            let name = file.path.to_string_lossy();
            document["certificate"] =
                json!({ "file": name, "bytes": file.bytes, "positions": made.positions });
        }
        return print_json(&with_work(document, finished));
    }
    let line = |value: &MoveValue| {
        format!("{}: {}\n", printable(&value.r#move), solutions::describe_move(value, &position))
    };
    let moves: String = solution.moves.iter().map(line).collect();
    print(format_args!(
        "{moves}{}{}",
        if moves.is_empty() { "" } else { "\n" },
        pairs(solution, &position)
    ))
}

fn note_certificate(solution: &Solution, file: Option<&CertificateFile<'_>>) {
    match file.zip(solution.certificate.as_ref()) {
        Some((file, made)) => note!(
            "wrote {}: {} in {}; `qfarm check` tests it",
            name_of(file.path),
            count_of(made.positions, "position"),
            mebibytes(file.bytes)
        ),
        None if solution.has_certificate() => {
            note!("its certificate is made; `qfarm solve` with --certificate FILE writes it")
        }
        None => {}
    }
}

fn pairs(solution: &Solution, position: &Position) -> String {
    let board = position.board();
    let [first, second] = solutions::hands(position);
    let walls = if first == second { first.to_string() } else { format!("{first},{second}") };
    let winner = solution.winner();
    let mut pairs = vec![format!(
        "width={} height={} walls={walls} winner={} method={}",
        board.width(),
        board.height(),
        title(winner),
        solution.method()
    )];
    if Position::start(board, first) != Ok(*position) {
        pairs.push(format!("turn={}", title(winner_of(position.turn()))));
    }
    if winner != Winner::Unknown {
        pairs.push(format!("move={}", printable(&solution.r#move).replace(' ', "-")));
    }
    pairs.extend((solution.depth > 0).then(|| format!("depth={}", solution.depth)));
    pairs.extend(solutions::proof_nodes(solution).map(|nodes| format!("nodes={nodes}")));
    if let Some([first, second]) = solutions::bounds(solution) {
        pairs.push(format!("player1_not_before={first} player2_not_before={second}"));
    }
    pairs.extend(solutions::verified(solution).map(|how| format!("verified={how}")));
    let line = Vec::from_iter(solution.line.split_whitespace().map(printable)).join(",");
    pairs.extend((!line.is_empty()).then(|| format!("line={line}")));
    pairs.join(" ")
}
