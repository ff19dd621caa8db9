//! Records that are JSON, or JSON on each line.

mod read;
mod walk;
mod write;

use serde_json::value::RawValue;

pub(super) use self::read::read;
pub(super) use self::walk::for_each_field;
use super::line_of;

/// A comment or a fence round the JSON.
fn is_wrapping(line: &str) -> bool {
    ["#", "//", "```"].iter().any(|mark| line.trim_start().starts_with(mark))
}

/// Says whether `text` is JSON, and if so empties the lines that wrap it. JSON that is broken is
/// refused, unless it is a list that reads as well as bare moves, such as one with a last comma.
pub(super) fn unwrap(text: &mut String) -> Result<bool, String> {
    let content = text.lines().filter(|line| !is_wrapping(line)).flat_map(str::chars);
    let opening = String::from_iter(content.filter(|c| !c.is_whitespace()).take(2));
    if !["{\"", "[{", "[[", "[\""].contains(&opening.as_str()) {
        return Ok(false);
    }
    if text.lines().any(is_wrapping) {
        let lines = text.split_inclusive('\n');
        *text = lines.map(|line| if is_wrapping(line) { "\n" } else { line }).collect();
    }
    let mut documents = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    let Some(why) = documents.find_map(Result::err) else { return Ok(true) };
    if !why.is_eof() && !text.contains('{') {
        return Ok(false);
    }
    let line = line_of(text, text[documents.byte_offset()..].trim_start());
    Err(format!("line {line} is not whole JSON: {why}"))
}
