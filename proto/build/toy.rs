//! Adds the messages of the tests' toy kind to a copy of the `.proto` files, as a real kind adds its
//! own to the files themselves.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

const IMPORT: &str = r#"import "qfarm/v1/toy.proto";"#;

/// A file, some text in it, and the line that goes after that.
const ADDITIONS: [(&str, &str, &str); 7] = [
    ("jobs.proto", "package qfarm.v1;", IMPORT),
    ("jobs.proto", "message Question {\n  oneof kind {", "ToyQuestion toy = 1000;"),
    ("jobs.proto", "message Outcome {\n  oneof kind {", "ToyOutcome toy = 1000;"),
    ("units.proto", "package qfarm.v1;", IMPORT),
    ("units.proto", "message Unit {\n  oneof kind {", "ToyUnit toy = 1000;"),
    ("units.proto", "message Answer {\n  oneof kind {", "ToyAnswer toy = 1000;"),
    ("units.proto", "METHOD_AUTO = 0;", "METHOD_TOY = 1000;"),
];

/// Returns the root of the copy, which is in `out`.
pub(crate) fn sources(out: &Path) -> Result<PathBuf, Box<dyn Error>> {
    let root = out.join("with-toy");
    let copy = root.join("qfarm/v1");
    fs::create_dir_all(&copy)?;
    for file in fs::read_dir("proto/qfarm/v1")? {
        let file = file?;
        fs::copy(file.path(), copy.join(file.file_name()))?;
    }
    fs::write(copy.join("toy.proto"), include_str!("toy.proto"))?;
    for (file, place, line) in ADDITIONS {
        let text = fs::read_to_string(copy.join(file))?;
        let (before, after) = text.split_once(place).ok_or(format!("{file} lacks {place:?}"))?;
        fs::write(copy.join(file), format!("{before}{place}\n{line}{after}"))?;
    }
    Ok(root)
}
