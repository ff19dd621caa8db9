//! Words for things: the names of enum values, and the rules for text that others supply.

use std::fmt;

use crate::Invalid;

/// The version and platform of this program, which is stored with each answer.
pub const BUILD: &str = cfg_select! {
    target_arch = "x86_64" => concat!(env!("CARGO_PKG_VERSION"), " x86_64"),
    target_arch = "aarch64" => concat!(env!("CARGO_PKG_VERSION"), " aarch64"),
    _ => env!("CARGO_PKG_VERSION"),
};

/// Checks that `name` is one word that cannot steer a terminal.
pub fn check_worker_name(name: &str) -> Result<(), Invalid> {
    let allowed = |c: char| c.is_alphanumeric() || c.is_ascii_graphic();
    if (1..=64).contains(&name.chars().count()) && name.chars().all(allowed) {
        Ok(())
    } else {
        Err(Invalid::because(
            "a worker's name is 1 to 64 letters, digits and ASCII signs, with no space",
        ))
    }
}

/// Text from elsewhere as one line of bounded length that cannot steer a terminal.
pub fn printable(text: &str) -> String {
    text.chars().take(500).map(|c| if c.is_control() { ' ' } else { c }).collect()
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
