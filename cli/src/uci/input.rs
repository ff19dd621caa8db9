//! The controller's commands, read ahead so that `stop` is seen while others have to wait.

use std::collections::VecDeque;
use std::io::BufRead;
use std::sync::mpsc::{self, Receiver};

use qfarm_proto::words;

pub(super) struct Input {
    lines: Receiver<String>,
    ahead: VecDeque<String>,
}

impl Input {
    pub(super) fn from_stdin() -> Input {
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            let tidy = |line: Vec<u8>| {
                words(String::from_utf8_lossy(&line).replace('\u{feff}', "").split_whitespace())
            };
            let mut lines = std::io::stdin().lock().split(b'\n').map_while(Result::ok);
            lines.try_for_each(|line| sender.send(tidy(line)))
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
