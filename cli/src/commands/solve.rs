//! `solve`: who wins a position.

use std::time::Duration;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use qfarm_engine::solve::Retrograde;
use qfarm_proto::pb::{Method, MoveValue, Question, Solution, SolveQuestion, Winner, question};
use qfarm_proto::{mebibytes_up, printable};
use qfarm_rules::{Board, MAX_WALLS, Position};

use qfarm_text::Spelling;

use super::asking::{JobOptions, note_units, unknown_kind, with_work};
use crate::error::{Error, Result};
use crate::follow::Finished;
use crate::options::{PositionOptions, parse_time, up_to};
use crate::output::{note, print, print_json};
use crate::solutions;

#[derive(Args)]
#[command(after_help = "\
Examples:
  qfarm solve 5 5 5
  qfarm solve 4 5 4 --method proof --verify
  qfarm solve --board 5x5 --walls 5 --moves 'c2 c4' --all-moves
  qfarm solve --fen 'd3f3h3d4g4d5h5c6e6g6 / b1c4f5a6b7h7 / e4 e6 / 2 2 / 1'

The same command again resumes, or answers from the store. A retrograde solve runs on one worker; a
proof uses all of them.")]
pub(crate) struct Arguments {
    /// Solve the start of this board: its files
    #[arg(requires_all = ["height", "in_hand"], conflicts_with_all = ["board", "walls", "fen"])]
    #[arg(value_parser = up_to(u8::MAX.into()), allow_negative_numbers = true)]
    width: Option<u32>,
    /// Its ranks
    #[arg(value_parser = up_to(u8::MAX.into()), allow_negative_numbers = true)]
    height: Option<u32>,
    /// The walls in each hand
    #[arg(value_name = "WALLS", value_parser = up_to(MAX_WALLS.into()))]
    #[arg(allow_negative_numbers = true)]
    in_hand: Option<u32>,
    /// Retrograde analysis finds draws too; a proof finds the shortest win, in little memory
    #[arg(long, default_value = "auto")]
    #[arg(value_parser = PossibleValuesParser::new(["auto", "retrograde", "proof"]).try_map(|name| name.parse::<Method>()))]
    method: Method,
    /// Give the value of every legal move
    #[arg(long)]
    all_moves: bool,
    /// End after this time, such as 90s, 20m or 8h, with what is proved by then
    #[arg(long, value_parser = parse_time, allow_hyphen_values = true)]
    time: Option<Duration>,
    /// Check the winner by the other method, or where that cannot be done by an audit
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    job: JobOptions,
    #[command(flatten)]
    position: PositionOptions,
}

pub(crate) async fn run(mut arguments: Arguments) -> Result<()> {
    if let Arguments { width: Some(width), height: Some(height), in_hand: Some(walls), .. } =
        arguments
    {
        let board = Board::new(width, height).map_err(Error::usage)?;
        arguments.position.set_variant(board, walls);
    }
    let position = arguments.position.position(&[])?;
    let question = SolveQuestion {
        board: position.board().to_string(),
        fen: position.fen(),
        method: arguments.method.into(),
        all_moves: arguments.all_moves,
        time_ms: arguments.time.map_or(0, |time| time.as_millis() as u64),
        fits: false,
    };
    question.position().map_err(Error::usage)?;
    let question = Question { kind: Some(question::Kind::Solve(question)) };
    arguments
        .job
        .ask(question, arguments.verify, arguments.position.notation(), |it| {
            report(it, arguments.job.json)
        })
        .await
}

/// Warns of a solve that may never end.
pub(crate) fn note_choice(question: &SolveQuestion) {
    if let (Method::Auto, false, Ok(position)) =
        (question.method(), question.fits, question.position())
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

pub(crate) fn report(finished: &Finished, json: bool) -> Result<()> {
    let job = &finished.job;
    let outcome = job.solutions().ok_or_else(|| unknown_kind(job))?;
    let [solution] = &outcome.solutions[..] else { return Err(unknown_kind(job)) };
    let position = solution.position().map_err(|_| unknown_kind(job))?;
    let (mut solution, spelling) = (solution.clone(), Spelling::new(finished.notation, &position));
    let moves = solution.moves.iter_mut().map(|it| &mut it.r#move);
    moves.chain([&mut solution.r#move]).for_each(|mv| *mv = spelling.translate(mv));
    let solution = &solution;
    note_units(finished, &solutions::describe_attempts(solution));
    if job.state().has_ended() && outcome.cut_short {
        note!("the time is up; the same command carries on for as long again");
    }

    if json {
        return print_json(&with_work(solutions::to_json(solution, &position), finished));
    }
    let line = |it: &MoveValue| {
        format!("{}: {}\n", printable(&it.r#move), solutions::describe_move(it, &position))
    };
    let moves: String = solution.moves.iter().map(line).collect();
    print(format_args!(
        "{moves}{}{}",
        if moves.is_empty() { "" } else { "\n" },
        pairs(solution, &position)
    ))
}

fn pairs(solution: &Solution, position: &Position) -> String {
    let (board, [first, second]) = (position.board(), solutions::hands(position));
    let walls = if first == second { first.to_string() } else { format!("{first},{second}") };
    let (width, height, winner) = (board.width(), board.height(), solution.winner());
    let mut pairs = vec![format!(
        "width={width} height={height} walls={walls} winner={} method={}",
        winner.title(),
        solution.method()
    )];
    if Position::start(board, first) != Ok(*position) {
        pairs.push(format!("turn={}", Winner::from(position.turn()).title()));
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
    pairs.join(" ")
}
