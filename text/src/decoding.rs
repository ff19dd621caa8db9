//! The one door by which bytes become text: UTF-8, or UTF-16 after a byte-order mark.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::{Decoder, UTF_8};

/// What a byte that is not UTF-8 becomes, such as the `é`, `½` or no-break space of an old editor.
pub(crate) const UNREADABLE: char = char::REPLACEMENT_CHARACTER;
/// The decoder drops the first. Files that were joined end to end have more.
const BYTE_ORDER_MARK: char = '\u{feff}';

/// The text of a whole file, or of a whole line.
pub fn decode(bytes: &[u8]) -> String {
    let mut text = UTF_8.decode(bytes).0.into_owned();
    text.retain(|c| c != BYTE_ORDER_MARK);
    text.shrink_to_fit();
    text
}

/// A stream as UTF-8, with no byte-order marks.
pub struct Decoded<R> {
    input: BufReader<R>,
    /// Gone once the input has ended.
    decoder: Option<Decoder>,
    chunk: Cursor<String>,
}

impl<R: Read> Decoded<R> {
    /// Reads nothing yet.
    pub fn new(input: R) -> Decoded<R> {
        let decoder = Some(UTF_8.new_decoder());
        Decoded { input: BufReader::new(input), decoder, chunk: Cursor::default() }
    }
}

impl<R: Read> BufRead for Decoded<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.chunk.fill_buf()?.is_empty()
            && let Some(decoder) = &mut self.decoder
        {
            let bytes = self.input.fill_buf()?;
            let has_ended = bytes.is_empty();
            let room = decoder.max_utf8_buffer_length(bytes.len()).expect("a buffer is small");
            let mut text = String::with_capacity(room);
            let (_, length, _) = decoder.decode_to_string(bytes, &mut text, has_ended);
            self.input.consume(length);
            self.chunk = Cursor::new(text.replace(BYTE_ORDER_MARK, ""));
            self.decoder.take_if(|_| has_ended);
        }
        self.chunk.fill_buf()
    }

    fn consume(&mut self, length: usize) {
        self.chunk.consume(length);
    }
}

impl<R: Read> Read for Decoded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(buffer)?;
        self.consume(length);
        Ok(length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_unicode_gives_the_same_text() {
        for text in ["", "e2", "Müller - Søren\n1.\u{a0}e2 e8 ½-½ 盤"] {
            let marked = format!("\u{feff}{text}");
            let little = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let big = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
            for bytes in [text.into(), marked.into_bytes(), little, big] {
                assert_eq!(decode(&bytes), text, "{bytes:x?}");
                assert_eq!(io::read_to_string(Decoded::new(&bytes[..])).unwrap(), text);
            }
        }
        assert_eq!(decode(b"Caf\xe9 club"), "Caf\u{fffd} club");
    }

    #[test]
    fn joined_files_lose_every_mark_wherever_a_chunk_ends() {
        let joined = "\u{feff}é 盤\n".repeat(5000);
        let streamed = io::read_to_string(Decoded::new(joined.as_bytes())).unwrap();
        assert_eq!(streamed, "é 盤\n".repeat(5000));
        assert_eq!(decode(joined.as_bytes()), streamed);
    }

    #[test]
    fn a_line_of_a_stream_is_given_before_the_next_has_come() {
        let (reader, mut writer) = io::pipe().unwrap();
        io::Write::write_all(&mut writer, "\u{feff}uci\n".as_bytes()).unwrap();
        let mut lines = Decoded::new(reader).lines();
        assert_eq!(lines.next().unwrap().unwrap(), "uci");
    }
}
