//! From the pieces in which a program's output comes to its lines.

use qfarm_text::decode;

/// Past so many bytes with no line end, what has come counts as a line.
const LONGEST_LINE: usize = 64 << 10;

/// Of one stream.
#[derive(Default)]
pub struct Lines {
    unfinished: Vec<u8>,
}

impl Lines {
    /// The lines that `bytes` complete: trimmed, and without the empty ones.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<String> {
        let known = self.unfinished.len();
        self.unfinished.extend_from_slice(bytes);
        match bytes.iter().rposition(|&byte| byte == b'\n') {
            Some(end) => self.take(known + end + 1),
            None if self.unfinished.len() >= LONGEST_LINE => self.finish(),
            None => Vec::new(),
        }
    }

    /// The last line, if it had no line end.
    pub fn finish(&mut self) -> Vec<String> {
        self.take(self.unfinished.len())
    }

    fn take(&mut self, length: usize) -> Vec<String> {
        let text = decode(&self.unfinished[..length]);
        self.unfinished.drain(..length);
        text.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_may_come_in_pieces_and_need_not_end() {
        let mut lines = Lines::default();
        assert!(lines.push(b"caf\xc3").is_empty());
        assert_eq!(lines.push(b"\xa9\r\n\n ok \nlast"), ["café", "ok"]);
        assert_eq!(lines.finish(), ["last"]);
        assert_eq!(lines.push(&[b'x'; LONGEST_LINE]).len(), 1);
    }
}
