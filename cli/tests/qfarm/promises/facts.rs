//! What is observed of a program, and the files that hold it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use super::program::Program;
use crate::harness::testdata;

/// Names, each with what is true of it. A file has a line for each: the name and its properties, split by tabs.
#[derive(Default)]
pub(super) struct Facts(BTreeMap<String, BTreeSet<String>>);

impl Facts {
    pub(super) fn note(&mut self, name: &str, properties: impl IntoIterator<Item = String>) {
        self.0.entry(name.to_owned()).or_default().extend(properties);
    }

    fn read(file: &str) -> Facts {
        let mut facts = Facts::default();
        for line in fs::read_to_string(testdata("released").join(file)).unwrap().lines() {
            let mut fields = line.split('\t');
            facts.note(fields.next().unwrap(), fields.map(str::to_owned));
        }
        facts
    }

    fn write(&self, file: &str) {
        let mut text = String::new();
        for (name, properties) in &self.0 {
            text += name;
            text.extend(properties.iter().map(|property| format!("\t{property}")));
            text += "\n";
        }
        fs::write(testdata("released").join(file), text).unwrap();
    }

    /// What `current` lacks of these, in words. It may have more.
    fn lost_in(&self, current: &Facts) -> Vec<String> {
        let loss = |(name, released): (&String, &BTreeSet<String>)| match current.0.get(name) {
            None => Some(format!("{name} is gone")),
            Some(now) if now.is_superset(released) => None,
            Some(now) => Some(format!("{name} was {released:?}, and is {now:?}")),
        };
        self.0.iter().filter_map(loss).collect()
    }
}

/// Fails unless this build shows all that the released one did in each of `files`.
pub(super) fn assert_kept<const N: usize>(files: [&str; N], observe: fn(&Program) -> [Facts; N]) {
    if let Some(release) = Program::release() {
        observe(&release).iter().zip(files).for_each(|(facts, file)| facts.write(file));
    }
    let mut losses = Vec::new();
    for (current, file) in observe(&Program::current()).iter().zip(files) {
        let released = Facts::read(file);
        assert!(!released.0.is_empty(), "{file} is empty");
        losses.extend(released.lost_in(current).iter().map(|loss| format!("{file}: {loss}")));
    }
    assert!(losses.is_empty(), "see docs/compatibility.md:\n{}", losses.join("\n"));
}
