//! The two ends of a protocol.

use std::io::{self, BufRead};

use qfarm_text::Decoded;

use crate::terminal::output::print;

/// The controller's lines, until it has gone.
pub(super) fn commands() -> impl Iterator<Item = String> {
    Decoded::new(io::stdin().lock()).lines().map_while(io::Result::ok)
}

/// A controller that has gone is noticed at the end of its input.
pub(super) fn say(line: impl std::fmt::Display) {
    let _ = print(line);
}
