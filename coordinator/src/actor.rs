//! The thread that owns the scheduler. It takes every request that is waiting, commits once for all
//! of them, and only then replies.

use std::collections::VecDeque;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant, SystemTime};

use qfarm_store::StoreError;
use tokio::sync::oneshot;
use tonic::Status;

use crate::error::{Error, Fatal};
use crate::scheduler::{Clock, LoadOrder, Loaded, Scheduler};

const TICK: Duration = Duration::from_millis(100);
/// Time in which the coordinator itself was stopped or busy must not count against its workers.
const LONGEST_STEP: Duration = Duration::from_secs(1);
/// A group ends at this many requests, or staged records: sled frees nothing during a batch.
const LARGEST_GROUP: usize = 1024;
/// More than one, so that a small job need not wait while a large one is split.
const LOADERS: usize = 2;

/// Why a request is being tried.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Attempt {
    First,
    Again,
    /// Its time is up: it must reply.
    Last,
    /// Its caller has hung up.
    Abandoned,
}

type Reply = Box<dyn FnOnce() + Send>;

trait Request: Send {
    /// Returns the reply to send after the next commit, or nothing to go on waiting.
    fn attempt(&mut self, scheduler: &mut Scheduler) -> Result<Option<Reply>, StoreError>;
}

struct Waiting<T, F> {
    step: F,
    tried: bool,
    deadline: Instant,
    caller: Option<oneshot::Sender<Result<T, Error>>>,
}

impl<T, F> Request for Waiting<T, F>
where
    T: Send + 'static,
    F: FnMut(&mut Scheduler, Attempt) -> Result<Option<T>, Error> + Send,
{
    fn attempt(&mut self, scheduler: &mut Scheduler) -> Result<Option<Reply>, StoreError> {
        let attempt = match &self.caller {
            _ if !std::mem::replace(&mut self.tried, true) => Attempt::First,
            Some(caller) if caller.is_closed() => Attempt::Abandoned,
            _ if Instant::now() >= self.deadline => Attempt::Last,
            _ => Attempt::Again,
        };
        let result = match (self.step)(scheduler, attempt).transpose() {
            Some(Err(Error::Store(error))) => return Err(error),
            None if matches!(attempt, Attempt::First | Attempt::Again) => return Ok(None),
            result => result,
        };
        let delivery = self.caller.take().zip(result);
        Ok(Some(Box::new(move || drop(delivery.map(|(caller, result)| caller.send(result))))))
    }
}

enum Message {
    Request(Box<dyn Request>),
    Loaded(Result<Box<Loaded>, Fatal>),
    Stop,
}

/// A way to the scheduler.
#[derive(Clone)]
pub(crate) struct Handle(mpsc::Sender<Message>);

impl Handle {
    /// Starts the thread. The receiver hears how it ended, once the store is closed.
    pub(crate) fn spawn(
        scheduler: Scheduler,
    ) -> Result<(Handle, oneshot::Receiver<Result<(), Fatal>>), Fatal> {
        let (sender, inbox) = mpsc::channel();
        let (report_end, ended) = oneshot::channel();
        let actor = Actor {
            scheduler,
            handle: Handle(sender.clone()),
            waiting: Vec::new(),
            orders: VecDeque::new(),
            loading: 0,
            sweepers: Vec::new(),
        };
        let thread = std::thread::Builder::new().name("scheduler".into());
        thread.spawn(move || report_end.send(actor.run(&inbox))).map_err(|_| Fatal::Thread)?;
        Ok((Handle(sender), ended))
    }

    pub(crate) fn stop(&self) {
        let _ = self.0.send(Message::Stop);
    }

    /// Runs `action` on the scheduler, and returns its result once its changes are committed.
    pub(crate) async fn call<T: Send + 'static>(
        &self,
        action: impl FnOnce(&mut Scheduler) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Status> {
        let mut action = Some(action);
        self.wait(Duration::ZERO, move |scheduler, _| {
            action.take().map(|action| action(scheduler)).transpose()
        })
        .await
    }

    /// Tries `step` whenever something has happened, until it has a result.
    pub(crate) async fn wait<T: Send + 'static>(
        &self,
        patience: Duration,
        step: impl FnMut(&mut Scheduler, Attempt) -> Result<Option<T>, Error> + Send + 'static,
    ) -> Result<T, Status> {
        let (caller, reply) = oneshot::channel();
        let deadline = Instant::now() + patience;
        let request = Waiting { step, tried: false, deadline, caller: Some(caller) };
        // If the thread has ended, the request is dropped and the reply says so.
        let _ = self.0.send(Message::Request(Box::new(request)));
        Ok(reply.await.map_err(|_| Status::unavailable("the coordinator is stopping"))??)
    }
}

struct Actor {
    scheduler: Scheduler,
    handle: Handle,
    waiting: Vec<Box<dyn Request>>,
    orders: VecDeque<LoadOrder>,
    loading: usize,
    /// The threads that remove blobs.
    sweepers: Vec<JoinHandle<()>>,
}

impl Actor {
    fn run(mut self, inbox: &mpsc::Receiver<Message>) -> Result<(), Fatal> {
        let mut clock = Clock::default();
        let mut last_step = Instant::now();
        let mut next_tick = clock.now;
        loop {
            // After the commit, so that a load sees every vote that came before its order.
            self.start_loads()?;
            let deadline =
                self.scheduler.next_deadline().map(|left| left.saturating_sub(last_step.elapsed()));
            let patience = deadline.map_or(TICK, |deadline| deadline.min(TICK));
            let first = match inbox.recv_timeout(patience) {
                Err(RecvTimeoutError::Disconnected) => Some(Message::Stop),
                received => received.ok(),
            };
            clock.now +=
                std::mem::replace(&mut last_step, Instant::now()).elapsed().min(LONGEST_STEP);
            clock.wall_ms =
                SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as u64);
            self.scheduler.set_clock(clock)?;

            let mut replies = Vec::new();
            let mut stopping = false;
            for message in first.into_iter().chain(inbox.try_iter().take(LARGEST_GROUP)) {
                match message {
                    Message::Request(request) => self.attempt(request, &mut replies)?,
                    Message::Loaded(loaded) => {
                        self.loading -= 1;
                        self.scheduler.loaded(*loaded?)?;
                    }
                    Message::Stop => stopping = true,
                }
                if self.scheduler.staged() >= LARGEST_GROUP {
                    break;
                }
            }
            if clock.now >= next_tick {
                next_tick = clock.now + TICK;
                self.scheduler.tick()?;
            }
            for request in std::mem::take(&mut self.waiting) {
                self.attempt(request, &mut replies)?;
            }
            if stopping {
                self.scheduler.save_progress();
            }
            let has_changes = self.scheduler.staged() > 0;
            let began = Instant::now();
            self.scheduler.commit()?;
            if has_changes {
                crate::telemetry::time_commit(began.elapsed());
            }
            replies.into_iter().for_each(|reply| reply());
            self.remove_released_blobs()?;
            if stopping {
                self.sweepers.into_iter().for_each(|sweeper| drop(sweeper.join()));
                return Ok(self.scheduler.close()?);
            }
        }
    }

    fn attempt(
        &mut self,
        mut request: Box<dyn Request>,
        replies: &mut Vec<Reply>,
    ) -> Result<(), Fatal> {
        match request.attempt(&mut self.scheduler)? {
            Some(reply) => replies.push(reply),
            None => self.waiting.push(request),
        }
        Ok(())
    }

    fn remove_released_blobs(&mut self) -> Result<(), Fatal> {
        let names = self.scheduler.take_released();
        if names.is_empty() {
            return Ok(());
        }
        let blobs = self.scheduler.stock.blobs.clone();
        let sweep = move || {
            if let Err(why) = blobs.remove(names) {
                tracing::warn!("{why}; `qfarm store prune` removes those that are needless");
            }
        };
        self.sweepers.retain(|sweeper| !sweeper.is_finished());
        let thread = std::thread::Builder::new().name("sweeper".into());
        self.sweepers.push(thread.spawn(sweep).map_err(|_| Fatal::Thread)?);
        Ok(())
    }

    fn start_loads(&mut self) -> Result<(), Fatal> {
        for order in self.scheduler.take_load_orders() {
            self.orders.retain(|earlier| earlier.job != order.job);
            self.orders.push_back(order);
        }
        while self.loading < LOADERS
            && let Some(order) = self.orders.pop_front()
        {
            let reader = self.scheduler.reader();
            let inbox = self.handle.0.clone();
            let load = move || {
                let load = std::panic::AssertUnwindSafe(move || order.carry_out(&reader));
                let loaded = std::panic::catch_unwind(load).map_err(|_| Fatal::Thread);
                inbox.send(Message::Loaded(loaded.and_then(|loaded| Ok(Box::new(loaded?)))))
            };
            std::thread::Builder::new()
                .name("loader".into())
                .spawn(load)
                .map_err(|_| Fatal::Thread)?;
            self.loading += 1;
        }
        Ok(())
    }
}
