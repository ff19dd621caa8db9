//! The games of a match as records: one to a line, or as PGN with what each engine said of its moves.

use std::path::Path;
use std::time::Duration;

use qfarm_client::findings::{Tournament, fault};
use qfarm_engine::play::Opinion;
use qfarm_kinds::games::{Fixture, game_unit, notes_in, result_of, time_control};
use qfarm_proto::pb::{Answer, Contestant, GameEnd, GameUnit, PlayedGame};
use qfarm_proto::{Sum, printable};
use qfarm_rules::Notation;
use qfarm_text::records::{Ending, Note, PlainWriter, Record, Remark, Tag};

/// The whole file, in the format that its name asks for. `None` if a game is missing.
pub(super) fn records(
    path: &Path,
    tournament: &Tournament<'_>,
    answers: &[Answer],
    notation: Notation,
) -> Option<String> {
    let is_pgn = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("pgn"));
    let question = tournament.scores.first()?.question;
    let mut writer = PlainWriter::new(notation);
    let record = |number: u32| {
        let (unit, played): (_, &PlayedGame) =
            (game_unit(question, number)?, answers.get(number as usize)?.arm()?);
        let (game, winner) = result_of(&unit, played).ok()?;
        let names = Fixture::of(question, number).players.map(|place| &tournament.names[place]);
        let title = format!(
            "Game {}, {} against {}{}",
            number + 1,
            names[0],
            names[1],
            how_it_ended(played)
        );
        let ending = winner.map_or(Ending::Drawn, Ending::Won);
        let mut record = Record { title, ..Record::new(game.start, game.moves) };
        if !is_pgn {
            return Some(writer.write(&record, Some(ending)) + "\n");
        }
        let notes = notes_in(&played.notes)?;
        let first_ply = record.line.moves.len() - notes.len() + 1;
        let note =
            |(ply, &(opinion, time))| Note { ply, remark: Remark::Comment(comment(opinion, time)) };
        record.line.notes = (first_ply..).zip(&notes).map(note).collect();
        Some(Record { tags: tags(&unit, played, names), ending, ..record }.to_pgn() + "\n\n")
    };
    (0..tournament.games()).map(record).collect()
}

fn how_it_ended(played: &PlayedGame) -> String {
    match played.end() {
        GameEnd::Goal => String::new(),
        GameEnd::Cap => ", drawn at the cap".into(),
        GameEnd::Truce => ", drawn by adjudication".into(),
        GameEnd::Resignation => ", lost by adjudication".into(),
        end @ (GameEnd::Illegal | GameEnd::Crash | GameEnd::Timeout) => {
            format!(", lost by {}: {}", fault(end), printable(&played.reason))
        }
    }
}

fn tags(unit: &GameUnit, played: &PlayedGame, [one, two]: [&String; 2]) -> Vec<Tag> {
    let clock = |side: &Option<Contestant>| side.as_ref().and_then(time_control);
    let clocks = [&unit.player1, &unit.player2].map(clock);
    let termination = match played.end() {
        GameEnd::Goal => "normal",
        GameEnd::Cap | GameEnd::Truce | GameEnd::Resignation => "adjudication",
        GameEnd::Timeout => "time forfeit",
        GameEnd::Illegal => "rules infraction",
        GameEnd::Crash => "abandoned",
    };
    let [both, white, black] = match clocks {
        [white, black] if white == black => [white, None, None],
        [white, black] => [None, white, black],
    };
    let known = [
        ("Round", Some((unit.number / 2 + 1).to_string())),
        ("White", Some(one.clone())),
        ("Black", Some(two.clone())),
        ("TimeControl", both),
        ("WhiteTimeControl", white),
        ("BlackTimeControl", black),
        ("TimeScale", (played.scale > 0).then(|| (f64::from(played.scale) / 1000.0).to_string())),
        ("Termination", Some(termination.into())),
    ];
    known
        .into_iter()
        .filter_map(|(name, value)| Some(Tag { name: name.into(), value: value? }))
        .collect()
}

/// Such as `+0.35/12 0.102s` or `-M4/9 0.011s`, as chess tools have it.
fn comment(Opinion { score, depth, .. }: Opinion, time: Duration) -> String {
    let score = score.map(|score| match score.plies() {
        Some(plies) => format!("{}M{plies}", if score.value() > 0 { '+' } else { '-' }),
        None => format!("{:+.2}", f64::from(score.value()) / 100.0),
    });
    let depth = depth.map(|depth| format!("/{depth}"));
    let said = String::from_iter(score.into_iter().chain(depth));
    format!("{said} {:.3}s", time.as_secs_f64()).trim_start().to_owned()
}
