//! `review`: each move of some games, beside the best one.

use std::path::{Path, PathBuf};

use clap::Args;
use qfarm_engine::search::MAX_DEPTH;
use qfarm_proto::Game;
use qfarm_proto::pb::{AnalysisLine, Question, ReviewQuestion, ReviewedMove, outcome, question};
use qfarm_rules::{Notation, Player, Position};
use qfarm_text::Spelling;
use serde_json::{Value, json};

use super::asking::{Extras, JobOptions, note_work, unknown_kind, with_work};
use crate::error::{Error, Result};
use crate::evaluation::EvaluationOption;
use crate::follow::Finished;
use crate::options::{PositionOptions, from_one_to, parse_nodes};
use crate::output::{count_of, print, print_json, table};
use crate::{files, lines};

const DEFAULT_DEPTH: u32 = 10;
/// Past this many hundredths a game is decided, and being further ahead or behind is no loss.
const DECIDED: i32 = 1500;
/// The least loss of each kind of mistake.
const MISTAKES: [(i32, &str, &str); 3] =
    [(400, "??", "blunder"), (200, "?", "mistake"), (100, "?!", "inaccuracy")];
const PAGE: &str = include_str!("review.html");

#[derive(Args)]
#[command(after_help = "\
Examples:
  qfarm review game.txt
  qfarm review club-night.txt --depth 14 --html review.html
  echo 'e2 e8 e3 e7 e4 e6 a1h' | qfarm review - --json

The file holds one game or many, in the notation of --notation. The same command again resumes.
Scores and losses are in hundredths of a step, for the player who moves.")]
pub(crate) struct Arguments {
    /// The games; - is standard input
    file: PathBuf,
    /// Search each position to this depth, 1 to 64 [default: 10, unless --nodes is given]
    #[arg(long, value_name = "N", value_parser = from_one_to(MAX_DEPTH), allow_negative_numbers = true)]
    depth: Option<u32>,
    /// Search each position for about this many nodes, such as 500000 or 2M
    #[arg(long, value_name = "N", value_parser = parse_nodes, allow_negative_numbers = true)]
    nodes: Option<u64>,
    /// Also write one self-contained page, with a board and a graph
    #[arg(long, value_name = "FILE", conflicts_with = "detach")]
    html: Option<PathBuf>,
    /// Start every unit from an empty table, and have it replayed exactly
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    guide: EvaluationOption,
    #[command(flatten)]
    job: JobOptions,
    #[command(flatten)]
    position: PositionOptions,
}

pub(crate) async fn run(arguments: Arguments) -> Result<()> {
    let Arguments { ref file, depth, nodes, ref html, .. } = arguments;
    let (start, notation) = (arguments.position.position(&[])?, arguments.position.notation());
    let records = files::read_games(file, start, notation)?;
    if let Some(html) = html {
        files::check_spared(html, "--html", file)?;
        crate::evaluation::check_output(html)?;
    }
    let question = ReviewQuestion {
        games: records
            .iter()
            .map(|record| (&Game { start, moves: record.moves.clone() }).into())
            .collect(),
        depth: depth.unwrap_or(if nodes.is_some() { 0 } else { DEFAULT_DEPTH }),
        nodes: nodes.unwrap_or(0),
        version: arguments.guide.version(),
        ..ReviewQuestion::default()
    };
    question.checked_games().map_err(Error::usage)?;
    let titles: Vec<String> = records.into_iter().map(|record| record.title).collect();
    let question = Question { kind: Some(question::Kind::Review(question)) };
    let report =
        |finished: &Finished| report(finished, &titles, arguments.job.json, html.as_deref());
    let extras = Extras { networks: arguments.guide.networks(), ..Extras::default() };
    arguments.job.ask_with(question, extras, arguments.verify, notation, report).await
}

/// One move, judged.
struct Verdict {
    before: Position,
    played: AnalysisLine,
    best: AnalysisLine,
    loss: i32,
}

impl Verdict {
    fn new(before: Position, reviewed: ReviewedMove) -> Verdict {
        let (played, best) =
            (reviewed.played.unwrap_or_default(), reviewed.best.unwrap_or_default());
        let [mine, most] = [&played, &best].map(|line| line.score.clamp(-DECIDED, DECIDED));
        Verdict { before, played, best, loss: most - mine }
    }

    /// The sign and the word for its kind of mistake, if it is one.
    fn mistake(&self) -> Option<(&'static str, &'static str)> {
        MISTAKES
            .into_iter()
            .find(|&(least, ..)| self.loss >= least)
            .map(|(_, sign, word)| (sign, word))
    }

    fn to_json(&self, ply: usize, notation: Notation) -> Value {
        let spelling = Spelling::new(notation, &self.before);
        json!({
            "ply": ply,
            "player": self.before.turn().number(),
            "move": lines::variation(&self.played, 1, spelling),
            "score": self.played.score,
            "proven": lines::proven(&self.played),
            "best": lines::variation(&self.best, 1, spelling),
            "best_score": self.best.score,
            "best_proven": lines::proven(&self.best),
            "pv": spelling.each(lines::moves(&self.best)),
            "loss": self.loss,
            "mistake": self.mistake().map(|(_, word)| word),
            "depth": self.best.depth,
            "fen": self.before.fen(),
        })
    }
}

struct Review<'t> {
    number: usize,
    title: &'t str,
    game: Game,
    verdicts: Vec<Verdict>,
}

impl Review<'_> {
    fn to_json(&self, notation: Notation) -> Value {
        json!({
            "title": self.title,
            "board": self.game.start.board().to_string(),
            "winner": self.game.end().winner().map(Player::number),
            "final_fen": self.game.end().fen(),
            "moves": (1..).zip(&self.verdicts).map(|(ply, it)| it.to_json(ply, notation)).collect::<Vec<_>>(),
        })
    }

    fn to_text(&self, notation: Notation) -> String {
        let spelling = Spelling::new(notation, &self.game.start);
        let header =
            ["PLY", "PLAYER", "MOVE", "SCORE", "BEST", "BEST SCORE", "LOSS", ""].map(String::from);
        let row = |(ply, it): (usize, &Verdict)| {
            let (sign, word) = it.mistake().unwrap_or_default();
            [
                ply.to_string(),
                it.before.turn().number().to_string(),
                lines::variation(&it.played, 1, spelling) + sign,
                lines::score(&it.played),
                lines::variation(&it.best, 1, spelling),
                lines::score(&it.best),
                it.loss.to_string(),
                word.to_owned(),
            ]
        };
        let title = if self.title.is_empty() { String::new() } else { format!(": {}", self.title) };
        let rows = std::iter::once(header).chain((1..).zip(&self.verdicts).map(row));
        let summaries = Player::ALL.map(|player| {
            let own: Vec<_> =
                self.verdicts.iter().filter(|it| it.before.turn() == player).collect();
            let mean = own.iter().map(|it| it.loss).sum::<i32>() / own.len().max(1) as i32;
            let marked = own.iter().filter(|it| it.mistake().is_some()).count() as u64;
            format!("{player}: a mean loss of {mean}, and {} marked", count_of(marked, "move"))
        });
        format!("Game {}{title}\n{}\n{}", self.number, table(rows), summaries.join("\n"))
    }
}

/// Prints a finished review, and writes its page to `html`.
pub(crate) fn report(
    finished: &Finished,
    titles: &[String],
    json: bool,
    html: Option<&Path>,
) -> Result<()> {
    let job = &finished.job;
    let (Some(question::Kind::Review(question)), Some(outcome::Kind::Review(outcome))) =
        (job.question.clone().and_then(|it| it.kind), job.outcome.clone().and_then(|it| it.kind))
    else {
        return Err(unknown_kind(job));
    };
    let nodes = job.tally.as_ref().map(|tally| tally.nodes.as_str()).unwrap_or_default();
    note_work(
        finished,
        &format!("{} reviewed", count_of(outcome.moves.len() as u64, "move")),
        nodes.parse().unwrap_or(0.0),
    );

    let mut moves = outcome.moves.into_iter();
    let review = |(at, game): (usize, Game)| {
        let positions = game.positions().take(game.moves.len());
        let verdicts =
            positions.zip(&mut moves).map(|(before, it)| Verdict::new(before, it)).collect();
        Review { number: at + 1, title: titles.get(at).map_or("", String::as_str), game, verdicts }
    };
    let games = question.checked_games().map_err(|_| unknown_kind(job))?;
    let reviews: Vec<Review<'_>> = games.into_iter().enumerate().map(review).collect();
    html.map_or(Ok(()), |path| files::write(path, page(&reviews)))?;
    let notation = finished.notation;
    let games = Value::from_iter(reviews.iter().map(|review| review.to_json(notation)));
    if json {
        return print_json(&with_work(
            json!({ "games": games, "nodes": nodes, "version": question.version }),
            finished,
        ));
    }
    print(reviews.iter().map(|review| review.to_text(notation)).collect::<Vec<_>>().join("\n\n"))
}

/// Its script reads modern notation.
fn page(reviews: &[Review<'_>]) -> String {
    let games = Value::from_iter(reviews.iter().map(|review| review.to_json(Notation::Modern)));
    // With no `<` in the data, no title can end its script element.
    PAGE.replacen("GAMES_AS_JSON", &games.to_string().replace('<', "\\u003c"), 1)
}
