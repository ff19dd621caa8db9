//! The keys and the bytes of a store's records, and that what a release has stored is found again.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use super::facts::{Facts, assert_kept};
use super::program::Program;
use super::samples::{self, OUTSIDE_MATCH, QUESTIONS};
use crate::harness::testdata;

/// The released program's export, after it has answered the samples.
const SAMPLES: &str = "released/samples.jsonl";

fn sample_questions() -> impl Iterator<Item = &'static str> {
    QUESTIONS.into_iter().chain([OUTSIDE_MATCH])
}

/// An export has no keys. So the first half shows that its records are filed as the release filed them,
/// and the second that the commands ask for those very records.
#[test]
fn records_keep_their_keys_and_bytes_and_are_found_again() {
    if let Some(release) = Program::release() {
        export_samples(&release);
    }
    assert_kept(["records.tsv"], |program| {
        let mut facts = Facts::default();
        for format in ["format-1", "format-2", "format-3", "format-4"] {
            note_records(program, format, &format!("{format}/export.jsonl"), &mut facts);
        }
        note_records(program, "samples", SAMPLES, &mut facts);
        [facts]
    });

    let program = Program::current();
    samples::prepare(&program);
    import(&program, SAMPLES, "farm");
    assert_found(&program, (1..).zip(sample_questions()));
}

/// Job 4 is left out: it is a match against a script that the fixture does not hold.
#[test]
fn the_jobs_of_format_4_are_found_again() {
    let program = Program::current();
    let (fixture, copy) = (testdata("format-4/store"), program.sandbox.path("farm"));
    // sled's files are rebuilt from the journal, under the keys that it has.
    fs::create_dir_all(copy.join("qfarm-db-1")).unwrap();
    for file in ["qfarm-format", "qfarm-db-1/complete", "qfarm-db-1/journal"] {
        fs::copy(fixture.join(file), copy.join(file)).unwrap();
    }
    let records = read_journal(&fixture);
    let (_, network) = records.iter().find(|(key, _)| key[0] == b'n').unwrap();
    // The file is the one field of its message.
    let start = network.windows(13).position(|bytes| bytes == b"qfarm network").unwrap();
    program.write("stored.net", &network[start..]);
    program.write("opening.txt", "c2 c4");
    let games = "match 'qfarm --depth 3' 'qfarm --method mcts --nodes 300' --board 5x5 --walls 2 \
                 --openings opening.txt --sprt 0,12.5";
    let jobs = [
        (1, "analyze e2 e8 --lines 1 --depth 2 --evaluation stored.net --verify"),
        (2, "analyze --depth 1 --method mcts"),
        (3, games),
        (5, "selfplay 2 --nodes 20 --evaluation routes"),
    ];
    assert_found(&program, jobs.into_iter());
}

/// Each question must find its job in the store `farm`; and once that job is removed, all its units.
fn assert_found(program: &Program, jobs: impl Iterator<Item = (u64, &'static str)>) {
    let coordinator = program.coordinator();
    // What is not found is computed, and so fails the test at once.
    let _worker = program.worker(&coordinator);
    let ask = |line: &str| program.json(&format!("{line} {}", coordinator.at));
    let stored = ask("store stats")["votes"].take();
    for (id, question) in jobs {
        assert_eq!(ask(question)["job"], id, "{question}");
        // Asked anew, such an analysis has other units: its twins are one line, or a team searches it.
        // A review leaves out the moves that were played.
        if question.starts_with("analyze") && !question.contains("mcts")
            || question.starts_with("review")
        {
            continue;
        }
        ask(&format!("jobs remove {id}"));
        assert_ne!(ask(question)["job"], id, "{question}");
        assert_eq!(ask("store stats")["votes"], stored, "{question} was computed anew");
    }
}

fn export_samples(release: &Program) {
    samples::prepare(release);
    let coordinator = release.coordinator();
    let _worker = release.worker(&coordinator);
    for question in sample_questions() {
        release.run(&format!("{question} {}", coordinator.at)).succeeded();
    }
    let export = release.run(&format!("store export - {}", coordinator.at)).succeeded();
    fs::write(testdata(SAMPLES), export).unwrap();
}

fn import(program: &Program, export: &str, store: &str) {
    program.write("export.jsonl", fs::read(testdata(export)).unwrap());
    program.run(&format!("store import export.jsonl --store {store}")).succeeded();
}

/// Notes each key that an import writes, with the length of its value and the CRC-32 that starts it.
fn note_records(program: &Program, store: &str, export: &str, facts: &mut Facts) {
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    import(program, export, store);
    for (key, value) in read_journal(&program.sandbox.path(store)) {
        let name = format!("{store} {} {}", key[0].escape_ascii(), hex(&key[1..]));
        let digest = format!("{} bytes, CRC {}", value.len(), hex(&value[..4]));
        // The record `m` holds a secret that is drawn by chance.
        facts.note(name.trim_end(), (key != b"m").then_some(digest));
    }
}

/// The last value of each key, in the frames that docs/store.md lays out.
fn read_journal(store: &Path) -> BTreeMap<Vec<u8>, Vec<u8>> {
    const REMOVES: u8 = 1;
    let journal = fs::read(store.join("qfarm-db-1/journal")).unwrap();
    let mut rest = &journal[..];
    let mut records = BTreeMap::new();
    while !rest.is_empty() {
        let mut take = |bytes: usize| rest.split_off(..bytes).unwrap();
        assert_eq!(take(4), b"QFJ1");
        let _checksum = take(4);
        let flags = take(1)[0];
        let key_length = u16::from_be_bytes(take(2).try_into().unwrap());
        let value_length = u32::from_be_bytes(take(4).try_into().unwrap());
        let key = take(key_length.into()).to_vec();
        let value = take(value_length as usize).to_vec();
        if flags & REMOVES == 0 {
            records.insert(key, value);
        } else {
            records.remove(&key);
        }
    }
    records
}
