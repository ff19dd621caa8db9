//! Starting, hearing and ending other programs. None outlives its [`Process`] or its [`Supervisor`]'s end.

mod lines;
mod running;
mod supervisor;
mod undertaker;

pub use lines::Lines;
pub use running::{Event, Process, Stream};
pub use supervisor::Supervisor;
