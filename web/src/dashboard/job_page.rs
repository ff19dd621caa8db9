//! The JSON of one job's page. docs/monitoring.md describes each field.

use qfarm_client::findings::{Opinions, Review, Tournament, lines, rounds_json};
use qfarm_coordinator::{JobDetails, JobView};
use qfarm_kinds::analysis::analysed_game;
use qfarm_kinds::analysis::judging::standing;
use qfarm_kinds::{Diagram, of_job, page_of};
use qfarm_proto::pb::{self, AnalyzeOutcome, AnalyzeQuestion, Job};
use qfarm_proto::{Game, Sum};
use qfarm_rules::Notation;
use serde::Serialize;
use serde_json::{Value, json};

use crate::drawing::Picture;
use crate::site::script_of;

/// Of a review.
const GAMES_SHOWN: usize = 50;

#[derive(Serialize)]
pub(super) struct JobPage {
    #[serde(flatten)]
    view: JobView,
    board: Option<String>,
    fen: Option<String>,
    /// That which leads to its position.
    game: Option<pb::Game>,
    drawing: Option<String>,
    script: Option<String>,
    findings: Option<Value>,
    job: Job,
}

impl From<JobDetails> for JobPage {
    fn from(JobDetails { view, job }: JobDetails) -> JobPage {
        let diagram = of_job(&job).diagram(&job);
        let draw = |Diagram { position, lines }: &Diagram| {
            Picture { lines, ..Picture::new(position) }.embedded()
        };
        let game = |&Diagram { position, .. }: &Diagram| {
            let played = job.played.as_ref().and_then(|played| Game::try_from(played).ok());
            let played = played.filter(|played| played.end() == position);
            (&played.unwrap_or(Game { start: position, moves: Vec::new() })).into()
        };
        let kind = job.question.as_ref().and_then(page_of);
        JobPage {
            view,
            board: diagram.as_ref().map(|diagram| diagram.position.board().to_string()),
            fen: diagram.as_ref().map(|diagram| diagram.position.fen()),
            game: diagram.as_ref().map(game),
            drawing: diagram.as_ref().map(draw),
            script: kind.map(|kind| format!("./{}", script_of(kind))),
            findings: findings_of(&job),
            job,
        }
    }
}

/// What is worked out from the outcome of a match, a training, a review or an analysis, as their commands do it.
pub(crate) fn findings_of(job: &Job) -> Option<Value> {
    let score = || Some(Tournament::of(job)?.to_json());
    let rounds = || Some(rounds_json(job.findings()?.arm()?));
    score().or_else(rounds).or_else(|| review(job)).or_else(|| analysis(job))
}

fn review(job: &Job) -> Option<Value> {
    let reviews = Review::all(job.question.as_ref()?.arm()?, job.outcome.as_ref()?.arm()?, &[])?;
    let shown = reviews.iter().take(GAMES_SHOWN).map(|review| review.to_json(Notation::Modern));
    Some(json!({ "games": Value::from_iter(shown), "count": reviews.len() }))
}

fn analysis(job: &Job) -> Option<Value> {
    let question: &AnalyzeQuestion = job.question.as_ref()?.arm()?;
    let outcome: &AnalyzeOutcome = job.findings()?.arm()?;
    let mover = analysed_game(question).ok()?.end().turn();
    let opinions = Opinions::of(question, outcome, lines::spelling(job, Notation::Modern));
    Some(json!({
        "standing": standing(outcome.lines.first()?, mover),
        "second_opinion": opinions.map(|opinions| opinions.to_json()),
    }))
}
