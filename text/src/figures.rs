//! Counts, shares, times and sizes, as people read them.

use std::time::Duration;

/// Such as `1 unit` and `18 units`.
pub fn count_of(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Rounded down, so that 100% means all.
pub fn percent(part: u64, whole: u64) -> String {
    match part.saturating_mul(1000).checked_div(whole) {
        Some(1000..) => "100%".into(),
        Some(tenths) if part > 0 => format!("{}.{}%", tenths / 10, tenths % 10),
        _ => "0%".into(),
    }
}

/// Such as `412 G`.
pub fn magnitude(number: f64) -> String {
    let thousands = (number.max(1.0).log10() / 3.0) as usize;
    match ["", " k", " M", " G", " T", " P", " E"].get(thousands) {
        Some(prefix) => {
            format!("{}{prefix}", three_digits(number / 1000_f64.powi(thousands as i32)))
        }
        None => format!("{number:.2e}"),
    }
}

/// Such as `1.23`, `12.3` and `123`.
pub fn three_digits(number: f64) -> String {
    let decimals = usize::from(number < 100.0) + usize::from(number < 10.0);
    format!("{number:.decimals$}")
}

/// Such as `250 ms` and `2 h 5 min`.
pub fn duration(time: Duration) -> String {
    match time.as_secs() {
        0 => format!("{} ms", three_digits(time.as_secs_f64() * 1000.0)),
        1..60 => format!("{} s", three_digits(time.as_secs_f64())),
        seconds @ 60..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        seconds @ 3600..86_400 => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
        seconds => format!("{} d {} h", seconds / 86_400, seconds / 3600 % 24),
    }
}

/// Such as `1.50 MiB`. Only nothing is `0.00 MiB`.
pub fn mebibytes(bytes: u64) -> String {
    let least = if bytes > 0 { 0.01 } else { 0.0 };
    format!("{} MiB", three_digits((bytes as f64 / f64::from(1 << 20)).max(least)))
}
