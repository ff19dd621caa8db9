//! Words for things: the names of enum values, and the rules for text that others supply.

use std::fmt;
use std::sync::OnceLock;

use crate::Invalid;

/// The most characters in a worker's name.
pub const MAX_NAME_LENGTH: usize = 64;

static VERSION: OnceLock<&str> = OnceLock::new();

/// Says which version this program is. Only its own crate is built anew for each commit.
pub fn set_version(version: &'static str) {
    VERSION.get_or_init(|| version);
}

/// The version and platform of this program, which is stored with each answer.
pub fn build() -> String {
    let version = VERSION.get().unwrap_or(&env!("CARGO_PKG_VERSION"));
    format!("{version} {}", std::env::consts::ARCH)
}

/// Checks that `name` is one word that cannot steer a terminal.
pub fn check_worker_name(name: &str) -> Result<(), Invalid> {
    let allowed = |c: char| c.is_alphanumeric() || c.is_ascii_graphic();
    if (1..=MAX_NAME_LENGTH).contains(&name.chars().count()) && name.chars().all(allowed) {
        Ok(())
    } else {
        Err(Invalid::because(
            "a worker's name is 1 to 64 letters, digits and ASCII signs, with no space",
        ))
    }
}

/// Whether a character can move a terminal's cursor, begin one of its codes, or reorder its text.
pub fn steers_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text from elsewhere as one line of bounded length that cannot steer a terminal.
pub fn printable(text: &str) -> String {
    text.chars().take(500).map(|c| if steers_terminal(c) { ' ' } else { c }).collect()
}

/// Such as `2543 MiB`: never less than `bytes`, so that a limit of this size is enough.
pub fn mebibytes_up(bytes: u64) -> String {
    format!("{} MiB", bytes.div_ceil(1 << 20))
}

/// Items split by spaces.
pub fn words(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(" ")
}

/// Prints `JOB_STATE_DONE` as `done`, and reads it back.
macro_rules! short_names {
    ($name:ident, $prefix:literal) => {
        impl fmt::Display for crate::pb::$name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.as_str_name()[$prefix.len()..].to_ascii_lowercase())
            }
        }

        impl std::str::FromStr for crate::pb::$name {
            type Err = Invalid;

            fn from_str(word: &str) -> Result<Self, Invalid> {
                Self::from_str_name(&format!("{}{}", $prefix, word.to_ascii_uppercase()))
                    .ok_or_else(|| Invalid(format!("unknown {} {word:?}", stringify!($name))))
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/enums.rs"));
