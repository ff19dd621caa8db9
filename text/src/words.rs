//! The words of a line, and whether they are moves or a title.

use crate::decoding::UNREADABLE;

const RESULTS: [&str; 7] = ["1-0", "0-1", "1/2-1/2", "½-½", "\u{fffd}-\u{fffd}", "*", "resigns"];

/// Whether a word has the build of a move, right or not: `e2`, `d6g`, `ve3`, `e10`, `e3vd6h`.
fn is_like_move(word: &str) -> bool {
    let letters = word.chars().take_while(|c| c.is_alphabetic()).count();
    (1..=2).contains(&letters) && word.chars().nth(letters).is_some_and(|c| c.is_ascii_digit())
}

/// Whether a word could be a move with its keys mixed up: `3ev`, `eee3`, `6dhh`.
fn is_garbled_move(word: &str) -> bool {
    (1..=3).contains(&word.chars().filter(|c| c.is_alphabetic()).count())
        && word.chars().count() <= 5
        && word.contains(|c: char| c.is_ascii_digit())
}

/// A word, such as `3.e4?!`, taken apart.
pub(crate) struct Word<'a> {
    /// The move number that starts it.
    pub(crate) number: Option<usize>,
    /// The rest, without its marks.
    pub(crate) text: &'a str,
}

pub(crate) fn split_number(word: &str) -> Word<'_> {
    let (number, rest) =
        word.split_at(word.find(|c: char| !c.is_ascii_digit()).unwrap_or(word.len()));
    // A spreadsheet may write `1.0`.
    let rest = rest
        .strip_prefix(".0")
        .filter(|_| !number.is_empty())
        .map_or(rest, |zeros| zeros.trim_start_matches('0'));
    let number = number.parse().ok().filter(|_| rest.is_empty() || rest.starts_with(['.', ')']));
    let rest = if number.is_some() { rest.trim_start_matches(['.', ')']) } else { word };
    Word { number, text: rest.trim_end_matches(['?', '!', '.', '-', '=', '`']) }
}

pub(crate) fn is_result(word: &str) -> bool {
    RESULTS.iter().any(|result| result.eq_ignore_ascii_case(word))
}

/// Whether some word has a cell's name in it, as `hor-d3` has.
pub(crate) fn has_cell(words: &[String]) -> bool {
    let is_cell = |pair: &[u8]| matches!(pair, [b'a'..=b'i' | b'A'..=b'I', b'1'..=b'9']);
    words.iter().any(|word| word.as_bytes().windows(2).any(is_cell))
}

/// Without the `{…}` comments that span lines, but with their line ends.
pub(crate) fn without_long_comments(text: &str) -> String {
    let Some((before, after)) = text.split_once('{') else { return text.to_owned() };
    let mut kept = before.to_owned();
    let ends_in_comment =
        |text: &str| text.rsplit('\n').next().is_some_and(|line| line.contains('#'));
    let mut is_after_hash = ends_in_comment(&kept);
    for piece in after.split('{') {
        match piece.split_once('}').filter(|(comment, _)| comment.contains('\n') && !is_after_hash)
        {
            Some((comment, rest)) => kept.extend(comment.matches('\n').chain([rest])),
            None => kept.extend(["{", piece]),
        }
        is_after_hash = ends_in_comment(piece) || is_after_hash && !piece.contains('\n');
    }
    kept
}

/// The words of a line, without comments.
pub(crate) fn words_of(line: &str) -> Vec<&str> {
    let line = line.split_once('#').map_or(line, |(before, _)| before);
    let outside_braces = line.split(['{', '}']).step_by(2);
    let chunks = outside_braces
        .flat_map(|part| part.split(|c: char| c.is_whitespace() || ",;[]\"'“”‘’".contains(c)));
    let words = chunks.flat_map(|chunk| {
        // Among moves an unreadable character is a space, and in a name it is a letter.
        let has_digit = chunk.contains(|c: char| c.is_ascii_digit());
        chunk.split(move |c| c == '/' && !is_result(chunk) || c == UNREADABLE && has_digit)
    });
    words.filter(|word| !word.is_empty()).collect()
}

pub(crate) fn has_move(words: &[impl AsRef<str>]) -> bool {
    words.iter().any(|word| is_like_move(split_number(word.as_ref()).text))
}

/// A title has real words, and few that could be moves. A numbered line is never one.
pub(crate) fn is_title(words: &[String]) -> bool {
    let is_numbered = |word: &String| {
        split_number(word).number.is_some_and(|number| number < 1000) && word.contains(['.', ')'])
    };
    let texts = || {
        words
            .iter()
            .filter(|word| !is_result(word))
            .map(|word| split_number(word).text)
            .filter(|text| !text.is_empty())
    };
    let all = texts().count();
    let like_moves = texts().filter(|text| is_like_move(text)).count();
    let has_words = all >= 3 || texts().any(|text| text.chars().count() > 3);
    has_words
        && like_moves * 2 < all
        && !words.first().is_some_and(is_numbered)
        && !texts().next().is_some_and(is_like_move)
        && !texts().all(is_garbled_move)
}
