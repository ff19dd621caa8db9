//! The readers of what people and other engines write. They take text, and do no I/O.
//!
//! - [`records`]: games. [`suite`]: tables of expected counts. [`divide`]: an engine's counts.
//! - [`Spelling`]: moves in a notation.
//!
//! An error names its cause and its place, and may quote the text. This crate is a part of `qfarm`.

pub mod divide;
mod numbers;
pub mod records;
mod spelling;
pub mod suite;

pub use spelling::Spelling;

/// With one kind of line end, and without the marks that editors leave.
fn tidy(text: &str) -> String {
    let text =
        text.replace("\r\n", "\n").replace('\r', "\n").replace(['\u{feff}', '\0', '\x1a'], "");
    // Excel's hint at the separator becomes a comment, so that lines keep their numbers.
    if text.starts_with("sep=") { format!("# {text}") } else { text }
}

/// The start of some text, for a message.
fn excerpt(text: &str, most: usize) -> String {
    let shown = text.chars().take(most).map(|c| if c.is_control() { ' ' } else { c });
    shown.chain(text.chars().nth(most).map(|_| '…')).collect()
}
