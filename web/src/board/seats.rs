//! The bounds on what visitors compute: each search needs a seat, and a visitor has only so many.

use std::net::IpAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use metrics::{counter, describe_counter, describe_gauge, gauge};
use qfarm_engine::Control;
use qfarm_engine::play::{Style, Thinker};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::site::Refusal;

/// One more ends that visitor's oldest.
const SEARCHES_PER_VISITOR: usize = 2;
/// For a seat, while all are taken.
const PATIENCE: Duration = Duration::from_secs(2);

/// What the board's own searches may take.
#[derive(Clone)]
pub struct Searches {
    /// How many run at a time.
    pub seats: usize,
    /// The threads and the memory of each.
    pub style: Style,
    /// None lasts longer.
    pub time: Duration,
}

pub(crate) struct Seats {
    searches: Searches,
    free: Arc<Semaphore>,
    room: Arc<Room>,
}

#[derive(Default)]
struct Room(Mutex<Occupants>);

#[derive(Default)]
struct Occupants {
    /// Those that run or wait, the oldest first.
    searches: Vec<(IpAddr, Control)>,
    /// With their tables, which make the next move's search quick. There is at most one for each seat.
    thinkers: Vec<Thinker>,
}

/// The right to one search, until it is dropped.
pub(super) struct Seat {
    pub(super) control: Control,
    style: Style,
    room: Arc<Room>,
    permit: Option<OwnedSemaphorePermit>,
}

/// Ends a search when it is dropped, as a request is whose page has gone.
pub(super) struct Interest(pub(super) Control);

impl Room {
    fn lock(&self) -> MutexGuard<'_, Occupants> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Seats {
    pub(crate) fn new(searches: Searches) -> Seats {
        describe_gauge!("qfarm_board_searches", "Searches that run for visitors of the board.");
        gauge!("qfarm_board_searches").set(0);
        describe_counter!("qfarm_board_searches_total", "Searches that visitors have asked for.");
        for result in ["started", "refused"] {
            counter!("qfarm_board_searches_total", "result" => result).increment(0);
        }
        Seats { free: Arc::new(Semaphore::new(searches.seats)), searches, room: Arc::default() }
    }

    pub(super) async fn take(&self, visitor: IpAddr) -> Result<Seat, Refusal> {
        if self.searches.seats == 0 {
            return Err(Refusal::busy("this coordinator runs no searches for the board"));
        }
        let mut seat = self.queue(visitor);
        let waiting = tokio::time::timeout(PATIENCE, self.free.clone().acquire_owned());
        let Ok(Ok(permit)) = waiting.await else {
            counter!("qfarm_board_searches_total", "result" => "refused").increment(1);
            return Err(Refusal::busy("all of the board's searches are in use; try again soon"));
        };
        counter!("qfarm_board_searches_total", "result" => "started").increment(1);
        gauge!("qfarm_board_searches").increment(1);
        seat.permit = Some(permit);
        Ok(seat)
    }

    fn queue(&self, visitor: IpAddr) -> Seat {
        let control = Control::new();
        let mut occupants = self.room.lock();
        occupants.searches.push((visitor, control.clone()));
        let searches = occupants.searches.iter().rev();
        let own = searches.filter(|(address, control)| *address == visitor && control.proceed());
        own.skip(SEARCHES_PER_VISITOR).for_each(|(_, older)| older.cancel());
        Seat { control, style: self.searches.style.clone(), room: self.room.clone(), permit: None }
    }
}

impl Seat {
    pub(super) fn style(&self) -> &Style {
        &self.style
    }

    /// Lends `think` the thinker that was used last.
    pub(super) fn with_thinker<T>(&self, think: impl FnOnce(&mut Thinker) -> T) -> T {
        let spare = self.room.lock().thinkers.pop();
        let mut thinker = spare.unwrap_or_else(|| Thinker::new(self.style.clone()));
        let thought = think(&mut thinker);
        self.room.lock().thinkers.push(thinker);
        thought
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.room.lock().searches.retain(|(_, control)| *control != self.control);
        if self.permit.is_some() {
            gauge!("qfarm_board_searches").decrement(1);
        }
    }
}

impl Drop for Interest {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_visitor_displaces_only_its_own_searches() {
        let seats = Seats::new(Searches { seats: 3, style: Style::default(), time: PATIENCE });
        let [one, other] = [[10, 0, 0, 1], [10, 0, 0, 2]].map(IpAddr::from);
        let mut taken = Vec::new();
        for visitor in [other, one, one] {
            taken.push(seats.take(visitor).await.ok().unwrap());
        }
        assert!(seats.take([10, 0, 0, 3].into()).await.is_err());
        assert!(taken.iter().all(|seat| seat.control.proceed()));

        let waiting = seats.queue(one);
        let goes_on = Vec::from_iter(taken.iter().map(|seat| seat.control.proceed()));
        assert_eq!(goes_on, [true, false, true]);
        drop((waiting, taken.remove(1)));
        assert!(seats.take(one).await.is_ok());
    }
}
