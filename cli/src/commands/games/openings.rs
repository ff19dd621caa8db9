//! The openings of a match: from a file, or made by chance.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::Path;

use qfarm_client::{Error, Result};
use qfarm_engine::play::Openings;
use qfarm_kinds::games::MAX_OPENINGS;
use qfarm_proto::pb::DrawnOpenings;
use qfarm_proto::{Game, words};
use qfarm_rules::{Move, Notation, Position};
use qfarm_text::figures::count_of;
use qfarm_text::records::Options;

use crate::files;
use crate::terminal::output::note;

/// So many take a second or more to make.
const SLOW_OPENINGS: usize = 400;

pub(super) struct Repertoire {
    /// Of every game.
    pub(super) start: Position,
    /// Each with the moves that all begin with.
    pub(super) listed: Vec<String>,
    pub(super) drawn: Option<DrawnOpenings>,
}

impl Repertoire {
    /// Each of `endings` after the moves of `game`.
    fn of(game: &Game, endings: &[Vec<Move>]) -> Repertoire {
        let distinct = endings.iter().collect::<HashSet<_>>().len();
        if distinct < endings.len() {
            note!(
                "with only {}, games may repeat, and the interval then claims too much",
                count_of(distinct as u64, "different opening")
            );
        }
        let listed = endings.iter().map(|ending| words(game.moves.iter().chain(ending))).collect();
        Repertoire { start: game.start, listed, drawn: None }
    }

    /// So many `wanted` after `game`. Those beyond `most_listed` are left to the workers.
    pub(super) fn by_chance(
        game: &Game,
        seed: u64,
        wanted: u32,
        most_listed: u32,
    ) -> Result<Repertoire> {
        let listed = wanted.min(most_listed);
        if listed as usize >= SLOW_OPENINGS {
            note!("making {listed} openings");
        }
        let series = Openings::new(game.end(), seed).map_err(Error::failed)?;
        let drawn = (wanted > listed).then(|| DrawnOpenings {
            count: wanted - listed,
            seed,
            after: words(&game.moves),
        });
        Ok(Repertoire {
            drawn,
            ..Repertoire::of(game, &Vec::from_iter(series.take(listed as usize)))
        })
    }

    /// So many as are `wanted`, or all. The file may name the start, if `game` is the usual one.
    pub(super) fn from_file(
        path: &Path,
        mut game: Game,
        notation: Notation,
        wanted: Option<u32>,
    ) -> Result<Repertoire> {
        let options = Options::new(game.end(), notation);
        let (start, endings) = read(path, options, wanted.map(|wanted| wanted as usize))?;
        if start != game.end() && game != (Game { start: Position::default(), moves: Vec::new() }) {
            return Err(Error::usage(
                "--openings: its games name a start, and the options another",
            ));
        } else if start != game.end() {
            game.start = start;
        }
        Ok(Repertoire::of(&game, &endings))
    }
}

/// Their one start, and the moves of so many as are `wanted`, or of all.
fn read(
    path: &Path,
    options: Options,
    wanted: Option<usize>,
) -> Result<(Position, Vec<Vec<Move>>)> {
    let games = files::read_games(path, options)?;
    let wanted = wanted.unwrap_or(games.count());
    if wanted > MAX_OPENINGS as usize {
        return Err(Error::Usage(format!(
            "--openings: a match has at most {MAX_OPENINGS}, not {wanted}: --games takes the first"
        )));
    }
    let mut start = None;
    let mut openings = Vec::new();
    let has_one_start = games.visit(|record| {
        let is_same = *start.get_or_insert(record.start) == record.start;
        openings.push(record.line.moves);
        if is_same && openings.len() < wanted {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(is_same)
        }
    });
    if has_one_start == Some(false) {
        return Err(Error::Usage(format!(
            "--openings: game {} has another start than game 1",
            openings.len()
        )));
    }
    Ok((start.expect("a file has a game"), openings.into_iter().cycle().take(wanted).collect()))
}
