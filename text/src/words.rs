//! What a word looks like: a move, a move's number, or a spreadsheet's complaint.

/// Whether a word has the build of a move, right or not: `e2`, `d6g`, `ve3`, `e10`, `e3vd6h`.
pub(crate) fn is_like_move(word: &str) -> bool {
    let letters = word.chars().take_while(|c| c.is_alphabetic()).count();
    (1..=2).contains(&letters) && word.chars().nth(letters).is_some_and(|c| c.is_ascii_digit())
}

/// Whether a word could be a move with its keys mixed up: `3ev`, `eee3`, `6dhh`.
pub(crate) fn is_garbled_move(word: &str) -> bool {
    word.chars().nth(5).is_none()
        && (1..=3).contains(&word.chars().filter(|c| c.is_alphabetic()).count())
        && word.contains(|c: char| c.is_ascii_digit())
}

/// Whether a word has a cell's name in it.
pub(crate) fn has_cell(word: &str) -> bool {
    word.as_bytes().windows(2).any(|pair| matches!(pair, [b'a'..=b'i' | b'A'..=b'I', b'1'..=b'9']))
}

/// A word, such as `3.e4?!`, taken apart.
pub(crate) struct Word<'a> {
    /// The move number that starts it.
    pub(crate) number: Option<usize>,
    /// The rest, without its marks.
    pub(crate) text: &'a str,
    /// Where in the word that begins.
    pub(crate) text_at: usize,
}

pub(crate) fn split_number(word: &str) -> Word<'_> {
    const AFTER_NUMBER: [char; 3] = ['.', ')', '…'];
    let (number, rest) =
        word.split_at(word.find(|c: char| !c.is_ascii_digit()).unwrap_or(word.len()));
    // A spreadsheet may write `1.0`.
    let rest = rest
        .strip_prefix(".0")
        .filter(|_| !number.is_empty())
        .map_or(rest, |zeros| zeros.trim_start_matches('0'));
    let number = number.parse().ok().filter(|_| rest.is_empty() || rest.starts_with(AFTER_NUMBER));
    let rest = if number.is_some() { rest.trim_start_matches(AFTER_NUMBER) } else { word };
    let text = rest.trim_end_matches(|c| "?!.…-–—=+±`".contains(c));
    Word { number, text, text_at: word.len() - rest.len() }
}

/// What a spreadsheet shows for a formula that failed, such as `#REF!` or `#N/A`, if `text` starts
/// with one. It must never pass for a comment.
pub(crate) fn spreadsheet_error(text: &str) -> Option<&str> {
    const WITHOUT_SIGN: [&str; 7] = ["N/A", "N/D", "N/B", "NV", "I/T", "ND", "Н/Д"];
    let rest = text.strip_prefix('#')?;
    let is_in_name = |c: char| c.is_uppercase() || c.is_ascii_digit() || "/¡¿_".contains(c);
    let (name, after) = rest.split_at(rest.find(|c| !is_in_name(c)).unwrap_or(rest.len()));
    let has_sign = after.starts_with(['!', '?']) && name.contains(char::is_uppercase);
    let is_error =
        has_sign || WITHOUT_SIGN.contains(&name) && !after.starts_with(char::is_alphabetic);
    is_error.then(|| &text[..1 + name.len() + usize::from(has_sign)])
}
