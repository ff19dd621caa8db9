//! The controller's commands, read ahead so that `stop` is seen while others have to wait.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver};

use qfarm_proto::words;

use crate::commands::engine::stdio::commands;

pub(super) struct Input {
    lines: Receiver<String>,
    ahead: VecDeque<String>,
}

impl Input {
    pub(super) fn from_stdin() -> Input {
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            commands().try_for_each(|line| sender.send(words(line.split_whitespace())))
        });
        Input { lines, ahead: VecDeque::new() }
    }

    /// Waits for the next line, which has single spaces between its words.
    pub(super) fn next(&mut self) -> Option<String> {
        self.ahead.pop_front().or_else(|| self.lines.recv().ok())
    }

    /// The lines that have come and are not yet taken.
    pub(super) fn ahead(&mut self) -> impl Iterator<Item = &str> {
        self.ahead.extend(self.lines.try_iter());
        self.ahead.iter().map(String::as_str)
    }
}
