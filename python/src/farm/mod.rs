//! Jobs, for `qfarm.Farm`: the questions, and their answers as JSON.

mod visit;

use std::path::PathBuf;
use std::time::Duration;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use qfarm_client::findings::{lines, solutions};
use qfarm_client::{Credentials, KeyPair, Place, Request, Resources, default_store};
use qfarm_coordinator::Token;
use qfarm_kinds::counting::Perft;
use qfarm_kinds::solving::solutions_of;
use qfarm_proto::pb::{
    AnalyzeOutcome, AnalyzeQuestion, GrowOutcome, GrowQuestion, Job, LookupRequest, Method,
    PerftOutcome, SolveQuestion,
};
use qfarm_proto::{Arm, Sum, pb, words};
use serde_json::{Value, json};

use self::visit::Visit;
use crate::arguments::{self, keyword};
use crate::engine::{Aim, analysis_json, evaluation_of};
use crate::errors::{FarmError, of_farm, refusal};
use crate::position::Position;

/// What every job takes.
struct Order {
    position: Position,
    verify: bool,
    /// Gets JSON.
    progress: Option<Py<PyAny>>,
}

impl FromPyObject<'_, '_> for Order {
    type Error = PyErr;

    fn extract(given: Borrowed<'_, '_, PyAny>) -> PyResult<Order> {
        let keywords = &*given.cast::<PyDict>()?;
        let position: Bound<'_, Position> = keyword(keywords, "position")?;
        Ok(Order {
            position: position.try_borrow()?.clone(),
            verify: keyword(keywords, "verify")?,
            progress: keyword(keywords, "progress")?,
        })
    }
}

/// For `Farm`.
#[pyclass(module = "qfarm._qfarm", frozen)]
pub(crate) struct Client {
    place: Place,
    resources: Resources,
}

fn method_of(name: &str, known: [&str; 3]) -> PyResult<Method> {
    let method = name.parse().ok().filter(|_| known.contains(&name));
    method.ok_or_else(|| refusal(format!("method must be one of {known:?}, not {name:?}")))
}

fn milliseconds(time: Option<Duration>) -> u64 {
    time.map_or(0, |time| time.as_millis() as u64)
}

fn unreadable(job: &Job) -> PyErr {
    FarmError::new_err(format!("job {} has ended with no answer that this qfarm can read", job.id))
}

/// The question as the farm has settled it, and the outcome.
fn parts_of<Q: Arm<pb::Question>, O: Arm<pb::Outcome>>(job: &Job) -> PyResult<(&Q, &O)> {
    let question = job.question.as_ref().and_then(Sum::arm);
    question.zip(job.outcome.as_ref().and_then(Sum::arm)).ok_or_else(|| unreadable(job))
}

impl Client {
    fn visit(&self, progress: Option<Py<PyAny>>) -> Visit {
        Visit { place: self.place.clone(), resources: self.resources.clone(), progress }
    }

    fn ask(&self, py: Python<'_>, order: Order, request: Request) -> PyResult<Job> {
        let game = order.position.game();
        let played = (!game.moves.is_empty()).then(|| (&game).into());
        let request = Request { verify: order.verify, played, ..request };
        let last_word = order.progress.as_ref().map(|progress| progress.clone_ref(py));
        let job = self.visit(order.progress).run(py, async |farm| {
            let job = farm.submit(request).await?;
            Ok(farm.follow(job).await?.job)
        })?;
        last_word.map(|progress| progress.call1(py, (visit::progress_json(&job),))).transpose()?;
        Ok(job)
    }
}

#[pymethods]
impl Client {
    #[new]
    fn new(settings: &Bound<'_, PyDict>) -> PyResult<Client> {
        let place = match keyword(settings, "url")? {
            Some(url) => {
                let token: Option<String> = keyword(settings, "token")?;
                let identity: Option<[PathBuf; 2]> = keyword(settings, "tls_identity")?;
                let credentials = Credentials {
                    token: token.as_deref().map(Token::new).transpose().map_err(refusal)?,
                    token_file: keyword(settings, "token_file")?,
                    authority: keyword(settings, "tls_ca")?,
                    identity: identity.map(|[certificate, key]| KeyPair { certificate, key }),
                };
                Place::Remote { url, credentials }
            }
            None if keyword(settings, "has_store")? => {
                let store = keyword::<Option<PathBuf>>(settings, "store")?.or_else(default_store);
                Place::Local(Some(
                    store.ok_or_else(|| refusal("no home directory is known: pass store="))?,
                ))
            }
            None => Place::Local(None),
        };
        let resources = Resources {
            threads: keyword::<Option<i64>>(settings, "threads")?
                .map(arguments::threads)
                .transpose()?,
            memory: keyword::<Option<i64>>(settings, "memory")?
                .map(arguments::memory)
                .transpose()?,
            ..Resources::default()
        };
        Ok(Client { place, resources })
    }

    fn perft(
        &self,
        py: Python<'_>,
        order: Order,
        depth: i64,
        method: &str,
        divides: bool,
    ) -> PyResult<String> {
        let position = order.position.clone();
        let perft = Perft {
            method: method_of(method, ["auto", "tree", "sets"])?,
            total_only: !divides,
            ..Perft::new(position.now, arguments::depth(depth, divides.into())?)
        };
        let job = self.ask(py, order, Request::new(perft.into()))?;
        let (_, PerftOutcome { nodes, lines }) = parts_of::<pb::PerftQuestion, _>(&job)?;
        let spelling = position.names.spelling;
        let lines = lines.iter().map(|line| json!([spelling.translate(&line.r#move), line.nodes]));
        Ok(json!({ "nodes": nodes, "lines": Value::from_iter(lines) }).to_string())
    }

    fn analyze(
        &self,
        py: Python<'_>,
        order: Order,
        aim: &Bound<'_, PyDict>,
        evaluation: &str,
    ) -> PyResult<String> {
        let position = order.position.clone();
        let aim = Aim::of(aim, &position)?;
        let evaluation = evaluation_of(evaluation)?;
        evaluation.check(position.now.board()).map_err(of_farm)?;
        let question = AnalyzeQuestion {
            game: Some((&position.game()).into()),
            lines: aim.lines,
            depth: aim.depth.unwrap_or(0),
            nodes: aim.nodes.unwrap_or(0),
            time_ms: milliseconds(aim.time),
            version: evaluation.version(),
            only: words(&aim.only),
            ..AnalyzeQuestion::default()
        };
        let job = self.ask(
            py,
            order,
            Request { networks: evaluation.networks(), ..Request::new(question.into()) },
        )?;
        let (question, found) = parts_of::<AnalyzeQuestion, AnalyzeOutcome>(&job)?;
        let nodes = job.tally.as_ref().map_or("", |tally| &tally.nodes);
        Ok(analysis_json(
            &found.lines,
            &question.version,
            position.names.spelling,
            found.depth,
            nodes,
        )
        .to_string())
    }

    fn solve(
        &self,
        py: Python<'_>,
        order: Order,
        method: &str,
        all_moves: bool,
        keep: bool,
        time: Option<f64>,
    ) -> PyResult<String> {
        if keep && matches!(self.place, Place::Local(None)) {
            return Err(refusal("keep needs a store, and store=False keeps nothing"));
        }
        let position = order.position.clone();
        let question = SolveQuestion {
            board: position.now.board().to_string(),
            fen: position.now.fen(),
            method: method_of(method, ["auto", "retrograde", "proof"])?.into(),
            all_moves,
            time_ms: milliseconds(arguments::time(time)?),
            keep,
            ..SolveQuestion::default()
        };
        let job = self.ask(
            py,
            order,
            Request { memory: self.resources.memory, ..Request::new(question.into()) },
        )?;
        let solution = solutions_of(&job).and_then(|outcome| outcome.solutions.first());
        let solution = solution.ok_or_else(|| unreadable(&job))?;
        let spelling = position.names.spelling;
        let mut document =
            solutions::to_json(&solutions::respelled(solution, spelling), &position.now);
        // There a wall of two words has a hyphen.
        document["line"] =
            solution.line.split_whitespace().map(|mv| spelling.translate(mv)).collect();
        Ok(document.to_string())
    }

    fn grow_book(
        &self,
        py: Python<'_>,
        order: Order,
        positions: Option<i64>,
        time: Option<f64>,
        nodes: i64,
        evaluation: &str,
    ) -> PyResult<u64> {
        if positions.is_none() && time.is_none() {
            return Err(refusal("say how far the book is to grow: positions or time"));
        }
        let position = order.position.clone();
        let evaluation = evaluation_of(evaluation)?;
        evaluation.check(position.now.board()).map_err(of_farm)?;
        let question = GrowQuestion {
            root: Some((&position.game()).into()),
            positions: arguments::positive("positions", positions)?.unwrap_or(0),
            time_ms: milliseconds(arguments::time(time)?),
            nodes: arguments::within("nodes", nodes, 1..=i64::MAX)?,
            version: evaluation.version(),
            ..GrowQuestion::default()
        };
        let job = self.ask(
            py,
            order,
            Request { networks: evaluation.networks(), ..Request::new(question.into()) },
        )?;
        Ok(parts_of::<GrowQuestion, GrowOutcome>(&job)?.1.added)
    }

    fn lookup(&self, position: &Bound<'_, Position>, evaluation: &str) -> PyResult<String> {
        let py = position.py();
        let position = position.try_borrow()?.clone();
        let evaluation = evaluation_of(evaluation)?;
        evaluation.check(position.now.board()).map_err(of_farm)?;
        let request = LookupRequest {
            game: Some((&position.game()).into()),
            version: evaluation.version(),
            plies: 0,
            lines: 0,
        };
        visit::check_not_forked(&self.place)?;
        let reply = match py.detach(|| self.place.look_up(&request)) {
            Some(reply) => reply,
            None => self.visit(None).run(py, async |farm| farm.look_up(&request).await)?,
        };
        let known = reply
            .moves
            .iter()
            .map(|known| lines::known_to_json(known, &reply.version, position.names.spelling));
        Ok(Value::from_iter(known).to_string())
    }
}
