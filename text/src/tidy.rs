//! Evening out what editors leave in a text, and cutting it down for a message.

/// With one kind of line end, and without the padding of old editors. It takes no more memory.
pub(crate) fn tidy(text: String) -> String {
    let mut bytes = text.into_bytes();
    let mut follows_return = false;
    bytes.retain_mut(|byte| {
        let is_needless = matches!(byte, b'\0' | 0x1a) || *byte == b'\n' && follows_return;
        follows_return = *byte == b'\r';
        if follows_return {
            *byte = b'\n';
        }
        !is_needless
    });
    // Excel's hint at the separator leaves its line end, so that lines keep their numbers.
    if bytes.starts_with(b"sep=") {
        bytes.drain(..bytes.iter().position(|&byte| byte == b'\n').unwrap_or(bytes.len()));
    }
    String::from_utf8(bytes).expect("only whole characters were taken out")
}

/// The start of some text, for a message.
pub(crate) fn excerpt(text: &str, most: usize) -> String {
    let shown = text.chars().take(most).map(|c| if c.is_control() { ' ' } else { c });
    shown.chain(text.chars().nth(most).map(|_| '…')).collect()
}

/// The whole characters within the first so many bytes.
pub(crate) fn start_of(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}
