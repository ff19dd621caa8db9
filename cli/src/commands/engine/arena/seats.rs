//! A table for each game under way, and thinking on the opponent's time.
//!
//! A request does not say which game it is of, so a seat is known by its moves. Pondering only fills
//! a seat's table, and stops for any request: the cores belong to the game whose clock runs.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use qfarm_engine::Control;
use qfarm_engine::play::{Limits, Style, Thinker};
use qfarm_engine::search::History;
use qfarm_rules::Move;

/// The arena gives an engine one to four games at a time.
pub(super) const MOST_SEATS: usize = 4;

pub(super) struct Seat {
    pub(super) thinker: Thinker,
    /// Of its game, up to its last answer.
    moves: Vec<Move>,
}

pub(super) struct Seats {
    style: Style,
    room: Mutex<Room>,
}

#[derive(Default)]
struct Room {
    /// The one that was used longest ago is first.
    idle: Vec<Seat>,
    taken: usize,
    pondering: Option<(Control, JoinHandle<Seat>)>,
}

impl Seats {
    /// They share the memory of `style`.
    pub(super) fn new(mut style: Style) -> Seats {
        style.memory /= MOST_SEATS;
        Seats { style, room: Mutex::default() }
    }

    fn room(&self) -> MutexGuard<'_, Room> {
        self.room.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// That of the game that has come to `moves`, or else a new one, or else the stalest.
    pub(super) fn take(&self, moves: &[Move]) -> Seat {
        let mut room = self.room();
        if let Some((control, thread)) = room.pondering.take() {
            control.cancel();
            room.idle.extend(thread.join().ok());
        }
        let earlier =
            room.idle.iter().enumerate().filter(|(_, seat)| moves.starts_with(&seat.moves));
        let own = earlier.max_by_key(|(_, seat)| seat.moves.len()).map(|(at, _)| at);
        let is_full = room.idle.len() + room.taken >= MOST_SEATS && !room.idle.is_empty();
        room.taken += 1;
        match own.or(is_full.then_some(0)) {
            Some(at) => room.idle.remove(at),
            None => Seat { thinker: Thinker::new(self.style.clone()), moves: Vec::new() },
        }
    }

    /// Unless another game is thinking, the seat goes on to `ponder` a position for so long.
    pub(super) fn leave(&self, seat: Seat, moves: Vec<Move>, ponder: Option<(History, Duration)>) {
        let mut seat = Seat { moves, ..seat };
        let mut room = self.room();
        room.taken -= 1;
        let Some((history, time)) = ponder.filter(|_| room.taken == 0) else {
            return room.idle.push(seat);
        };
        let control = Control::new();
        let own_control = control.clone();
        let thread = std::thread::spawn(move || {
            let mut limits = Limits::default();
            limits.time = time;
            // A failure will show when the seat is next asked for a move.
            let _ = seat.thinker.think(&history, (limits, 1), &own_control, |_| {});
            seat
        });
        room.pondering = Some((control, thread));
    }
}
