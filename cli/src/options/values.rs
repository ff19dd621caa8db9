//! Readers of single values. Each refusal says what is wanted.

use std::net::{SocketAddr, ToSocketAddrs};
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use qfarm_proto::pb::Priority;
use qfarm_rules::{ByPlayer, MAX_WALLS, Notation};

/// A whole number from 0 to `limit`, refused with that limit.
pub(crate) fn up_to(limit: u32) -> impl Fn(&str) -> Result<u32, String> + Clone {
    within(0, limit)
}

pub(crate) fn from_one_to(limit: u32) -> impl Fn(&str) -> Result<u32, String> + Clone {
    within(1, limit)
}

fn within(least: u32, most: u32) -> impl Fn(&str) -> Result<u32, String> + Clone {
    move |text| {
        let number = text.trim().parse().ok().filter(|number| (least..=most).contains(number));
        number.ok_or_else(|| format!("it must be a whole number from {least} to {most}"))
    }
}

/// Reads the walls in each hand, or like `5,4` those of Player 1 and of Player 2.
pub(crate) fn parse_hands(text: &str) -> Result<ByPlayer<u8>, String> {
    let (first, second) = text.split_once(',').unwrap_or((text, text));
    let walls = |hand| {
        let walls = up_to(MAX_WALLS.into())(hand);
        walls.map(|walls| walls as u8).map_err(|why| format!("{why}, or two of them like 5,4"))
    };
    Ok(ByPlayer::new(walls(first)?, walls(second)?))
}

/// Reads `500000`, `500_000`, `1e6`, `2M` or `1.5G`. Prefixes are powers of 1000.
pub(crate) fn parse_nodes(text: &str) -> Result<u64, String> {
    let text = text.trim().replace('_', "").to_ascii_uppercase();
    let number = text.trim_end_matches(['K', 'M', 'G', 'T']);
    let power = ["", "K", "M", "G", "T"].iter().position(|&prefix| prefix == &text[number.len()..]);
    let nodes = number
        .parse::<f64>()
        .ok()
        .zip(power)
        .map(|(number, power)| number * 1000_f64.powi(power as i32));
    match nodes {
        Some(nodes @ 1.0..=1e18) => Ok(nodes as u64),
        _ => Err("it must be a number from 1 to 1e18, such as 500000 or 2M".into()),
    }
}

/// Reads `90s`, `1.5h`, `1h 30m`, or a bare number of seconds.
pub(crate) fn parse_time(text: &str) -> Result<Duration, String> {
    let seconds =
        text.trim().parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let time = seconds.or_else(|| humantime::parse_duration(&text.to_ascii_lowercase()).ok());
    let range = Duration::from_millis(1)..=Duration::from_secs(365 * 86_400);
    time.filter(|time| range.contains(time))
        .ok_or_else(|| "a time is like 90s, 20m or 8h, from 1ms to 365d".into())
}

pub(crate) fn priority() -> impl TypedValueParser<Value = Priority> {
    PossibleValuesParser::new(["low", "normal", "high"]).try_map(|name| name.parse::<Priority>())
}

pub(crate) fn notation() -> impl TypedValueParser<Value = Notation> {
    PossibleValuesParser::new(Notation::ALL.map(Notation::name))
        .try_map(|name| name.parse::<Notation>())
}

pub(crate) fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let first = text.to_socket_addrs().ok().and_then(|mut all| all.next());
    first.ok_or("an address is like 127.0.0.1:7410")
}

/// Reads `512M`, `1.5G`, `4 GiB`, or a large number of bytes. Prefixes are powers of 1024.
pub(crate) fn parse_size(text: &str) -> Result<u64, String> {
    const TEBIBYTE: u64 = 1 << 40;
    let text = text.trim().to_ascii_uppercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    // `parse_size` gets only the unit. It would round a fraction to the nearest byte, and an engine's
    // size, rounded down, is a part of its match's key.
    let unit_bytes = parse_size::Config::new().with_binary().parse_size(format!("1{unit}")).ok();
    let unit_bytes =
        unit_bytes.filter(|&bytes| bytes <= TEBIBYTE && unit.chars().all(char::is_alphabetic));
    match (number.trim().parse::<f64>(), unit_bytes) {
        (Ok(1.0..1e6), _) if unit.is_empty() => {
            Err(format!("give a unit, such as {text}M or {text}B"))
        }
        (Ok(number @ 0.0..), Some(bytes)) => Ok((number * bytes as f64) as u64),
        _ => Err("a size is like 512M or 4G".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::parse_size;

    #[test]
    fn sizes() {
        for text in ["1536M", "1.5g", "1.5 GiB", "1536MB", "1536Mi", "1610612736"] {
            assert_eq!(parse_size(text), Ok(3 << 29), "{text}");
        }
        for (text, bytes) in
            [(".5k", 512), ("+2T", 2 << 40), ("0", 0), ("9B", 9), ("1.1M", 1_153_433)]
        {
            assert_eq!(parse_size(text), Ok(bytes), "{text}");
        }
        for text in ["", "1P", "M", "-1G", "4X", "1e3", "nan", "512", "1,5G"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }
}
