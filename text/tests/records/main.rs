//! Records as people, sites and programs write them, and as qfarm does.

mod formats;
mod prose;
mod round_trips;

use qfarm_rules::{Notation, Position};
use qfarm_text::Spelling;
use qfarm_text::records::{Games, Options, Record};

fn records_with(options: Options, text: &str) -> Result<Vec<Record>, String> {
    let games = Games::parse(qfarm_text::decode(text.as_bytes()), options)?;
    let mut records = Vec::new();
    games.for_each(|record| records.push(record));
    assert_eq!(records.len(), games.count());
    Ok(records)
}

fn records(text: &str) -> Result<Vec<Record>, String> {
    records_with(Options::new(Position::default(), Notation::Modern), text)
}

/// Each as `title|moves`.
fn games_in(notation: Notation, text: &str) -> Result<Vec<String>, String> {
    let show = |Record { title, start, line, .. }| {
        format!("{title}|{}", Spelling::new(Notation::Modern, &start).line(line.moves))
    };
    Ok(records_with(Options::new(Position::default(), notation), text)?
        .into_iter()
        .map(show)
        .collect())
}

fn games(text: &str) -> Result<Vec<String>, String> {
    games_in(Notation::Modern, text)
}

fn assert_refusals(cases: &[(&str, &str)]) {
    let is_wrong =
        |(text, reason): &&(&str, &str)| !games(text).is_err_and(|why| why.starts_with(reason));
    let wrong = Vec::from_iter(cases.iter().filter(is_wrong).map(|(text, _)| (text, games(text))));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn assert_games(expected: &[&str], texts: &[&str]) {
    let is_wrong = |text: &&&str| !games(text).is_ok_and(|games| games == expected);
    let wrong = Vec::from_iter(texts.iter().filter(is_wrong).map(|text| (text, games(text))));
    assert!(wrong.is_empty(), "{wrong:#?}");
}
