//! Each move of some games, beside the best one.

use std::path::Path;

use qfarm_client::{Finished, Result};
use qfarm_kinds::analysis::chance;
use qfarm_kinds::analysis::reviewed_games;
use qfarm_proto::Game;
use qfarm_proto::pb::{AnalysisLine, ReviewedMove, outcome, question};
use qfarm_rules::{Move, Notation, Player, Position};
use qfarm_text::Spelling;
use qfarm_text::figures::count_of;
use qfarm_web::board::Ply;
use serde_json::{Value, json};

use super::lines;
use super::work::{
    Form, nodes_searched, note_work, outcome_of, question_of, unknown_kind, with_work,
};
use crate::files;
use crate::terminal::output::{print, print_json, table};

/// Past this score a game is decided, and being further ahead or behind is no loss.
const DECIDED: i32 = 1500;

struct Mistake {
    least_loss: i32,
    sign: &'static str,
    word: &'static str,
}

/// The worst comes first.
const MISTAKES: [Mistake; 3] = [
    Mistake { least_loss: 400, sign: "??", word: "blunder" },
    Mistake { least_loss: 200, sign: "?", word: "mistake" },
    Mistake { least_loss: 100, sign: "?!", word: "inaccuracy" },
];

/// One move, judged.
struct Verdict {
    before: Position,
    played: AnalysisLine,
    best: AnalysisLine,
    loss: i32,
}

impl Verdict {
    /// `None` if a line is missing.
    fn new(before: Position, reviewed: &ReviewedMove) -> Option<Verdict> {
        let played = reviewed.played.clone()?;
        let best = reviewed.best.clone()?;
        let [mine, most] = [&played, &best].map(|line| line.score.clamp(-DECIDED, DECIDED));
        Some(Verdict { before, played, best, loss: most - mine })
    }

    fn mistake(&self) -> Option<Mistake> {
        MISTAKES.into_iter().find(|mistake| self.loss >= mistake.least_loss)
    }

    /// The best move, if that played has lost anything.
    fn better(&self) -> Option<Move> {
        lines::moves(&self.best).next().filter(|&mv| self.loss > 0 && self.before.check(mv).is_ok())
    }

    fn to_json(&self, ply: usize, version: &str, notation: Notation) -> Value {
        let spelling = Spelling::new(notation, &self.before);
        json!({
            "ply": ply,
            "player": self.before.turn().number(),
            "move": lines::variation(&self.played, 1, spelling),
            "score": self.played.score,
            "chance": chance(&self.played, version),
            "proven": lines::proven(&self.played),
            "best": lines::variation(&self.best, 1, spelling),
            "best_score": self.best.score,
            "best_chance": chance(&self.best, version),
            "best_proven": lines::proven(&self.best),
            "pv": spelling.each(lines::moves(&self.best)),
            "loss": self.loss,
            "mistake": self.mistake().map(|mistake| mistake.word),
            "depth": self.best.depth,
            "fen": self.before.fen(),
        })
    }
}

struct Review<'t> {
    number: usize,
    title: &'t str,
    version: &'t str,
    game: Game,
    verdicts: Vec<Verdict>,
}

impl Review<'_> {
    fn to_json(&self, notation: Notation) -> Value {
        json!({
            "title": self.title,
            "board": self.game.start.board().to_string(),
            "start": self.game.start.fen(),
            "winner": self.game.end().winner().map(Player::number),
            "final_fen": self.game.end().fen(),
            "moves": (1..).zip(&self.verdicts).map(|(ply, verdict)| verdict.to_json(ply, self.version, notation)).collect::<Vec<_>>(),
        })
    }

    fn to_text(&self, notation: Notation) -> String {
        let spelling = Spelling::new(notation, &self.game.start);
        let header =
            ["PLY", "PLAYER", "MOVE", "SCORE", "BEST", "BEST SCORE", "LOSS", ""].map(String::from);
        let row = |(ply, verdict): (usize, &Verdict)| {
            let (sign, word) =
                verdict.mistake().map_or(("", ""), |mistake| (mistake.sign, mistake.word));
            [
                ply.to_string(),
                verdict.before.turn().number().to_string(),
                lines::variation(&verdict.played, 1, spelling) + sign,
                lines::score(&verdict.played),
                lines::variation(&verdict.best, 1, spelling),
                lines::score(&verdict.best),
                verdict.loss.to_string(),
                word.to_owned(),
            ]
        };
        let title = if self.title.is_empty() { String::new() } else { format!(": {}", self.title) };
        let rows = std::iter::once(header).chain((1..).zip(&self.verdicts).map(row));
        let summaries = Player::ALL.map(|player| {
            let own: Vec<_> =
                self.verdicts.iter().filter(|verdict| verdict.before.turn() == player).collect();
            let mean =
                own.iter().map(|verdict| verdict.loss).sum::<i32>() / own.len().max(1) as i32;
            let marked = own.iter().filter(|verdict| verdict.mistake().is_some()).count() as u64;
            format!("{player}: a mean loss of {mean}, and {} marked", count_of(marked, "move"))
        });
        format!("Game {}{title}\n{}\n{}", self.number, table(rows), summaries.join("\n"))
    }
}

/// Prints a finished review, and writes its page to `html`.
pub(crate) fn report(
    finished: &Finished,
    form: Form,
    titles: &[String],
    html: Option<&Path>,
) -> Result<()> {
    let job = &finished.job;
    let (Some(question::Kind::Review(question)), Some(outcome::Kind::Review(outcome))) =
        (question_of(job), outcome_of(job))
    else {
        return Err(unknown_kind(job));
    };
    let nodes = nodes_searched(job);
    note_work(
        finished,
        &format!("{} reviewed", count_of(outcome.moves.len() as u64, "move")),
        nodes,
    );

    let mut moves = outcome.moves.iter();
    let mut reviews = Vec::new();
    for (at, game) in
        reviewed_games(question).map_err(|_| unknown_kind(job))?.into_iter().enumerate()
    {
        let positions = game.positions().take(game.moves.len());
        let verdicts =
            positions.zip(&mut moves).map(|(before, reviewed)| Verdict::new(before, reviewed));
        let verdicts = verdicts.collect::<Option<_>>().ok_or_else(|| unknown_kind(job))?;
        let title = titles.get(at).map_or("", String::as_str);
        reviews.push(Review { number: at + 1, title, version: &question.version, game, verdicts });
    }
    if let Some(path) = html {
        files::write(path, page(&reviews))?;
    }
    let notation = form.notation;
    let games = Value::from_iter(reviews.iter().map(|review| review.to_json(notation)));
    if form.json {
        return print_json(&with_work(
            json!({ "notation": notation.name(), "games": games, "nodes": nodes, "version": question.version }),
            finished,
        ));
    }
    print(reviews.iter().map(|review| review.to_text(notation)).collect::<Vec<_>>().join("\n\n"))
}

fn page(reviews: &[Review<'_>]) -> String {
    let game = |review: &Review<'_>| {
        let ply = |(&played, verdict): (&Move, &Verdict)| Ply { played, better: verdict.better() };
        qfarm_web::review::Game {
            start: review.game.start,
            plies: review.game.moves.iter().zip(&review.verdicts).map(ply).collect(),
            analysis: review.to_json(Notation::Modern),
        }
    };
    qfarm_web::review::page(&Vec::from_iter(reviews.iter().map(game)))
}
