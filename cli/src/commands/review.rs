//! `review`: each move of some games, beside the best one.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use qfarm_engine::search::MAX_DEPTH;
use qfarm_proto::Game;
use qfarm_proto::pb::{AnalysisLine, Question, ReviewQuestion, ReviewedMove, outcome, question};
use qfarm_rules::{Player, Position};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::asking::{JobOptions, note_work, unknown_kind, with_work};
use crate::error::{Error, Result};
use crate::follow::Finished;
use crate::options::{PositionOptions, from_one_to, parse_nodes};
use crate::output::{count_of, print, print_json, table};
use crate::{lines, records};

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

The file holds one game or many, in modern notation. The same command again resumes.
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
    job: JobOptions,
    #[command(flatten)]
    position: PositionOptions,
}

pub(crate) async fn run(arguments: Arguments) -> Result<()> {
    let Arguments { ref file, depth, nodes, ref html, .. } = arguments;
    let records = records::read(file, arguments.position.position(&[])?)?;
    if let Some(html) = html {
        if html.canonicalize().is_ok_and(|html| file.canonicalize().is_ok_and(|file| file == html))
        {
            return Err(Error::usage("--html names the file of games, which it would overwrite"));
        }
        // Not only once the work is done.
        draft_of(html)
            .map_err(|why| Error::Usage(format!("cannot write {}: {why}", html.display())))?;
    }
    let question = ReviewQuestion {
        games: records.iter().map(|record| (&record.game).into()).collect(),
        depth: depth.unwrap_or(if nodes.is_some() { 0 } else { DEFAULT_DEPTH }),
        nodes: nodes.unwrap_or(0),
        ..ReviewQuestion::default()
    };
    question.checked_games().map_err(Error::usage)?;
    let titles: Vec<String> = records.into_iter().map(|record| record.title).collect();
    let question = Question { kind: Some(question::Kind::Review(question)) };
    let report =
        |finished: &Finished| report(finished, &titles, arguments.job.json, html.as_deref());
    arguments.job.ask(question, arguments.verify, report).await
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

    fn to_json(&self, ply: usize) -> Value {
        json!({
            "ply": ply,
            "player": self.before.turn().number(),
            "move": self.played.first_move(),
            "score": self.played.score,
            "proven": lines::proven(&self.played),
            "best": self.best.first_move(),
            "best_score": self.best.score,
            "best_proven": lines::proven(&self.best),
            "pv": self.best.variation.split(' ').collect::<Vec<_>>(),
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
    fn to_json(&self) -> Value {
        json!({
            "title": self.title,
            "board": self.game.start.board().to_string(),
            "winner": self.game.end().winner().map(Player::number),
            "final_fen": self.game.end().fen(),
            "moves": (1..).zip(&self.verdicts).map(|(ply, it)| it.to_json(ply)).collect::<Vec<_>>(),
        })
    }

    fn to_text(&self) -> String {
        let header =
            ["PLY", "PLAYER", "MOVE", "SCORE", "BEST", "BEST SCORE", "LOSS", ""].map(String::from);
        let row = |(ply, it): (usize, &Verdict)| {
            let (sign, word) = it.mistake().unwrap_or_default();
            [
                ply.to_string(),
                it.before.turn().number().to_string(),
                lines::variation(&it.played, 1) + sign,
                lines::score(&it.played),
                lines::variation(&it.best, 1),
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
    let games = Value::from_iter(reviews.iter().map(Review::to_json));
    if let Some(path) = html {
        write_page(path, &games)
            .map_err(|why| Error::Failed(format!("cannot write {}: {why}", path.display())))?;
    }
    if json {
        return print_json(&with_work(
            json!({ "games": games, "nodes": nodes, "version": question.version }),
            finished,
        ));
    }
    print(reviews.iter().map(Review::to_text).collect::<Vec<_>>().join("\n\n"))
}

fn draft_of(path: &Path) -> std::io::Result<NamedTempFile> {
    use std::os::unix::fs::PermissionsExt;
    if path.is_dir() {
        return Err(std::io::ErrorKind::IsADirectory.into());
    }
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    folder.metadata()?;
    tempfile::Builder::new().permissions(std::fs::Permissions::from_mode(0o666)).tempfile_in(folder)
}

/// An older page is replaced only by a whole one.
fn write_page(path: &Path, games: &Value) -> std::io::Result<()> {
    // With no `<` in the data, no title can end its script element.
    let data = games.to_string().replace('<', "\\u003c");
    let mut draft = draft_of(path)?;
    draft.write_all(PAGE.replacen("GAMES_AS_JSON", &data, 1).as_bytes())?;
    draft.persist(path).map(drop).map_err(|failure| failure.error)
}
