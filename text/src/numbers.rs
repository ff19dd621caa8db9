//! Whole numbers and boards as programs, people and spreadsheets write them.

use qfarm_rules::{Board, BoardError};

use crate::decoding::UNREADABLE;
use crate::tidy::start_of;

/// No number of 128 bits takes more, however it is grouped.
const MOST_BYTES: usize = 200;

/// Reads `9x9`, `9 × 9` and `9`.
pub(crate) fn board_of(text: &str) -> Result<Board, BoardError> {
    let sides = start_of(text, MOST_BYTES).split([' ', '\u{a0}', 'x', 'X', '×', UNREADABLE]);
    match Vec::from_iter(sides.filter(|side| !side.is_empty()))[..] {
        [side] => format!("{side}x{side}").parse(),
        ref sides => sides.join("x").parse(),
    }
}

/// Reads `16677`, `16,677`, `16 677`, `16'677`, `2.062.264` `131.0` and `1.31E+02`.
pub(crate) fn whole_number(text: &str) -> Result<u128, &'static str> {
    const NOT_WHOLE: &str = "is not a whole number";
    let text = text.trim().trim_start_matches(['\'', '=', '+']).trim_matches('"');
    if text.len() > MOST_BYTES {
        return Err(NOT_WHOLE);
    }
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    if let Some((mantissa, power)) = text.split_once(['e', 'E'])
        && is_digits(&mantissa.replace(['.', ','], ""))
        && is_digits(power.trim_start_matches('+'))
    {
        let (whole, fraction) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, ""));
        let split = power.parse().ok().and_then(|power| fraction.split_at_checked(power));
        let (digits, rest) =
            split.ok_or("has lost digits to a spreadsheet: format the column as text")?;
        return whole_number(&format!("{whole}{digits}.{rest}0000"));
    }
    let is_separator = |c: char| c.is_whitespace() || c == UNREADABLE || ",._'’".contains(c);
    let mut groups: Vec<&str> = text.split(is_separator).collect();
    let last_separator = text.chars().rfind(|&c| is_separator(c));
    if let [.., _, last] = groups[..]
        && matches!(last_separator, Some('.' | ','))
        && !last.is_empty()
        && last.bytes().all(|digit| digit == b'0')
    {
        match (last.len(), &groups[..]) {
            (3, [first, _]) if first.len() <= 3 && last_separator == Some('.') => {
                return Err("may be thousands or decimals: write it without the point");
            }
            (3, [first, ..]) if first.len() <= 3 => {}
            _ => drop(groups.pop()),
        }
    }
    // Indian grouping has twos before the last three.
    let is_grouped = groups.len() == 1
        || groups[1..].iter().all(|group| (2..=3).contains(&group.len()))
            && groups.last().is_some_and(|last| last.len() == 3);
    if !is_grouped || !groups.iter().all(|group| is_digits(group)) {
        return Err(NOT_WHOLE);
    }
    groups.concat().parse().map_err(|_| "is past 128 bits")
}

#[cfg(test)]
mod tests {
    use super::whole_number;

    #[test]
    fn spellings() {
        for text in [
            "2062264",
            "2,062,264",
            "2.062.264",
            "2\u{fffd}062\u{fffd}264",
            "2 062 264,00",
            "'2062264.0",
            "20,62,264",
            "2.062264E+06",
        ] {
            assert_eq!(whole_number(text), Ok(2_062_264), "{text}");
        }
        assert_eq!(whole_number("131,000"), Ok(131_000));
        for text in ["", "-1", "1.5", "2.06E+06", "131.000", "1 2", "12x", "1,,000", "."] {
            assert!(whole_number(text).is_err(), "{text}");
        }
    }
}
