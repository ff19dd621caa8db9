//! Evening out what editors leave in a text, and cutting it down for a message.

/// With one kind of line end, and without the padding of old editors.
pub(crate) fn tidy(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace(['\0', '\x1a'], "");
    // Excel's hint at the separator becomes a comment, so that lines keep their numbers.
    if text.starts_with("sep=") { format!("# {text}") } else { text }
}

/// The start of some text, for a message.
pub(crate) fn excerpt(text: &str, most: usize) -> String {
    let shown = text.chars().take(most).map(|c| if c.is_control() { ' ' } else { c });
    shown.chain(text.chars().nth(most).map(|_| '…')).collect()
}
