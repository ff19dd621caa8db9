//! Commands and lines that more than one way of asking an engine needs.

use std::process::Command;

use qfarm_rules::Position;

/// The program that the first of `words` names, with the others as its arguments.
pub fn command_of(words: &[String]) -> Command {
    let (program, arguments) = words.split_first().expect("a command has a program");
    let mut command = Command::new(program);
    command.args(arguments);
    command
}

/// `words` as a shell would take them.
pub(crate) fn quoted(words: &[String]) -> String {
    // Only a NUL cannot be quoted, and no argument of this process can hold one.
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|_| words.join(" "))
}

/// UCI's `position`, for `moves` that are split by spaces.
pub(crate) fn uci_position(start: &Position, moves: &str) -> String {
    let from = match *start == Position::default() {
        true => "startpos".to_owned(),
        false => format!("fen {}", start.fen().trim()),
    };
    if moves.is_empty() {
        format!("position {from}")
    } else {
        format!("position {from} moves {moves}")
    }
}
