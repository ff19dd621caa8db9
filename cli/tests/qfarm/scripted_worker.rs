//! A worker written against the gRPC API, which knows only the tree and can be told to misbehave.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use qfarm_engine::perft::Tree;
use qfarm_engine::{Control, InstructionSet};
use qfarm_kinds::counting::positions_of;
use qfarm_proto::pb::task_result::Result as Reported;
use qfarm_proto::pb::work_client::WorkClient;
use qfarm_proto::pb::{
    Counts, JoinRequest, LeaseRequest, LeaveRequest, Method, Receipt, ReportRequest,
    SelfTestRequest, Task, TaskResult, Way, unit,
};
use qfarm_rules::{Position, RULES_VERSION};
use tokio::runtime::Runtime;
use tonic::Status;
use tonic::transport::Channel;

use crate::harness::eventually;

#[derive(Clone, Copy)]
pub(crate) enum Script {
    Honest,
    /// The first count of each unit is one too low.
    Lies,
    FailsAtDepth(u32),
    /// In the second way, one move is missed at the last ply, where so many walls stand.
    SecondWayMisses(usize),
    /// The same, in both ways.
    AlwaysMisses(usize),
}

pub(crate) struct ScriptedWorker {
    runtime: Runtime,
    client: WorkClient<Channel>,
    session: u64,
    tree: Tree,
}

fn buggy_perft(position: &Position, depth: u32, walls: usize) -> u128 {
    let moves = position.legal_moves().into_iter();
    match depth {
        0 => 1,
        1 => (moves.count() - usize::from(position.walls().len() == walls)) as u128,
        _ => moves.map(|mv| buggy_perft(&position.after(mv), depth - 1, walls)).sum(),
    }
}

impl ScriptedWorker {
    pub(crate) fn join(url: &str, name: &str) -> ScriptedWorker {
        ScriptedWorker::try_join(url, name, RULES_VERSION, Script::Honest).unwrap()
    }

    pub(crate) fn try_join(
        url: &str,
        name: &str,
        rules_version: u32,
        in_self_test: Script,
    ) -> Result<ScriptedWorker, Status> {
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime = runtime.unwrap();
        let endpoint = Channel::from_shared(url.to_owned()).unwrap();
        let mut client = WorkClient::new(runtime.block_on(endpoint.connect()).unwrap());
        let tree = Tree::new(16 << 20, InstructionSet::best()).unwrap();
        let mut worker = ScriptedWorker { runtime, client: client.clone(), session: 0, tree };

        let methods = vec![Method::Tree.into()];
        let tasks = worker
            .runtime
            .block_on(client.self_test(SelfTestRequest { methods: methods.clone() }))?;
        let answer = |result: TaskResult| match result.result {
            Some(Reported::Answer(answer)) => answer,
            _ => unreachable!(),
        };
        let results = worker.compute(tasks.into_inner().tasks, in_self_test);
        let self_test = results.into_iter().map(answer).collect();
        let name = name.to_owned();
        let build = "scripted".to_owned();
        let threads = 1;
        let memory = 0;
        let request = JoinRequest {
            name,
            build,
            rules_version,
            threads,
            methods,
            self_test,
            memory,
            hosts: 0,
        };
        worker.session = worker.runtime.block_on(client.join(request))?.into_inner().session;
        Ok(worker)
    }

    fn try_lease(&self) -> Option<Vec<Task>> {
        let mut client = self.client.clone();
        let reply = self.runtime.block_on(client.lease(LeaseRequest { session: self.session }));
        Some(reply.unwrap().into_inner().tasks).filter(|tasks| !tasks.is_empty())
    }

    pub(crate) fn lease(&self) -> Vec<Task> {
        eventually("a lease", || self.try_lease())
    }

    pub(crate) fn compute(&self, tasks: Vec<Task>, script: Script) -> Vec<TaskResult> {
        let compute = |task: Task| {
            let Some(unit::Kind::Count(unit)) = &task.unit.as_ref().unwrap().kind else {
                unreachable!()
            };
            let count = |position: &Position| match script {
                Script::SecondWayMisses(walls) if task.way() == Way::Second => {
                    buggy_perft(position, unit.depth, walls)
                }
                Script::AlwaysMisses(walls) => buggy_perft(position, unit.depth, walls),
                _ => self.tree.count_here(position, unit.depth, &Control::new()).unwrap(),
            };
            let mut counts: Vec<u128> = positions_of(unit).unwrap().iter().map(count).collect();
            counts[0] -= u128::from(matches!(script, Script::Lies));
            let result = match script {
                Script::FailsAtDepth(depth) if depth == unit.depth => {
                    Reported::Failure("out of luck".into())
                }
                _ => Reported::Answer(Counts::new(&counts).into()),
            };
            TaskResult { ticket: task.ticket, result: Some(result), ..TaskResult::default() }
        };
        tasks.into_iter().map(compute).collect()
    }

    /// The receipts, such as `stored`. It tries again while the job is being prepared.
    pub(crate) fn report(&self, results: Vec<TaskResult>) -> Vec<String> {
        let request = ReportRequest { session: self.session, results };
        eventually("a receipt", || {
            let reply = self.runtime.block_on(self.client.clone().report(request.clone())).unwrap();
            let receipts: Vec<Receipt> = reply.get_ref().receipts().collect();
            let name = |receipt: &Receipt| format!("{receipt:?}").to_lowercase();
            (!receipts.contains(&Receipt::Later)).then(|| receipts.iter().map(name).collect())
        })
    }

    /// Works in the background until the result is dropped.
    pub(crate) fn keep_going(self, script: Script) -> Working {
        let stop = Arc::new(AtomicBool::new(false));
        let stopped = stop.clone();
        let thread = std::thread::spawn(move || {
            while !stopped.load(Ordering::Relaxed) {
                match self.try_lease() {
                    Some(tasks) => drop(self.report(self.compute(tasks, script))),
                    None => std::thread::sleep(Duration::from_millis(5)),
                }
            }
            let request = LeaveRequest { session: self.session, keep: Vec::new() };
            self.runtime.block_on(self.client.clone().leave(request)).unwrap();
        });
        Working { stop, thread: Some(thread) }
    }
}

pub(crate) struct Working {
    stop: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Drop for Working {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
        let ended = self.thread.take().unwrap().join();
        assert!(ended.is_ok() || std::thread::panicking());
    }
}
