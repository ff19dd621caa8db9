use std::sync::Arc;
use std::time::Duration;

use qfarm_book::{BookFile, Source};
use qfarm_engine::Control;
use qfarm_engine::play::{
    self, Adjudication, Clock, Contestant, Ending, Fault, Level, Limits, Openings, Opinion,
    Opponent, Regulations, SelfPlay, Style, Thinker, Turn,
};
use qfarm_engine::search::History;
use qfarm_proto::pb::{
    self, Answer, Effort, GameEnd, GameUnit, PlayedGame, ScoredGames, SelfPlayUnit,
};
use qfarm_proto::{position_of, printable, words};
use qfarm_rules::{ByPlayer, Move, Player, Position};

use super::contestant::limits;
use super::unit::pairing_of;
use super::{is_outside, notes, scored_game};
use crate::{Assignment, CheckUnit, Compute, ComputeError, Workbench};

const CANCELLED: &str = "the game was cancelled";
/// In thousandths, what clocks are multiplied by: when they are not, at the least, and at the most.
const UNSCALED: u32 = 1000;
const LEAST_SCALE: u32 = 50;
const MOST_SCALE: u32 = 20_000;

/// 0 if the clocks are as they are given.
fn scale_for(speed: u64, workbench: &Workbench) -> Result<u32, ComputeError> {
    if speed == 0 {
        return Ok(0);
    }
    let own = workbench.speedometer.nodes_per_second(workbench.equipment.instructions)?;
    Ok(((f64::from(UNSCALED) * speed as f64 / own) as u32).clamp(LEAST_SCALE, MOST_SCALE))
}

fn regulations(unit: &GameUnit, players: ByPlayer<&pb::Contestant>, scale: u32) -> Regulations {
    let scaled =
        |ms| Duration::from_millis(ms) * if scale == 0 { UNSCALED } else { scale } / UNSCALED;
    let clock =
        |side: &pb::Contestant| Clock::new(scaled(side.clock_ms), scaled(side.increment_ms));
    let rule = |pb::Adjudication { score, moves, plies }| Adjudication {
        score: score.try_into().unwrap_or(i32::MAX),
        moves,
        plies: plies as usize,
    };
    let mut regulations = Regulations::new(unit.max_plies as usize);
    regulations.clocks = players.map(|side| (side.clock_ms > 0).then(|| clock(side)));
    regulations.move_times =
        players.map(|side| (side.time_ms > 0).then(|| Duration::from_millis(side.time_ms)));
    regulations.resignation = unit.resignation.map(rule);
    regulations.truce = unit.truce.map(rule);
    regulations
}

impl Compute for GameUnit {
    fn compute(&self, assignment: &Assignment<'_>) -> Result<Answer, ComputeError> {
        let &Assignment { workbench, control, .. } = assignment;
        let (mut opening, players) = pairing_of(self)?;
        if self.opening_seed != 0 {
            opening.moves.extend(Openings::lone(opening.end(), self.opening_seed)?);
            opening.moves.truncate(self.max_plies as usize);
        }
        let scale = scale_for(self.speed, workbench)?;
        let contestant = |player| contestant(players[player], self.number, workbench);
        let contestants = ByPlayer::new(contestant(Player::One)?, contestant(Player::Two)?);
        let regulations = regulations(self, players, scale);
        let game = regulations
            .referee(opening.start, &opening.moves, contestants, control)
            .ok_or(CANCELLED)?;

        let (end, reason) = match &game.ending {
            Ending::Goal(_) => (GameEnd::Goal, ""),
            Ending::Cap => (GameEnd::Cap, ""),
            Ending::Resignation(_) => (GameEnd::Resignation, ""),
            Ending::Truce => (GameEnd::Truce, ""),
            Ending::Forfeit(_, Fault::Illegal(why)) => (GameEnd::Illegal, &**why),
            Ending::Forfeit(_, Fault::Crash(why)) => (GameEnd::Crash, &**why),
            Ending::Forfeit(_, Fault::Timeout(why)) => (GameEnd::Timeout, &**why),
            other => return Err(format!("no message says that a game ended by {other:?}").into()),
        };
        let effort = |effort: play::Effort| Effort {
            moves: effort.moves,
            time_us: effort.time.as_micros() as u64,
            longest_us: effort.longest.as_micros() as u64,
            overruns: effort.overruns,
        };
        let played = PlayedGame {
            moves: words(&game.moves),
            end: end.into(),
            reason: printable(reason),
            efforts: Player::ALL.map(|player| effort(game.efforts[player])).into(),
            notes: notes::spell(&game.notes),
            scale,
        };
        Ok(played.into())
    }
}

fn contestant(
    described: &pb::Contestant,
    game: u32,
    workbench: &Workbench,
) -> Result<Box<dyn Contestant>, String> {
    let equipment = &workbench.equipment;
    if is_outside(described) {
        let host = equipment.host.as_ref().ok_or("this worker runs no command that it is sent")?;
        return host.engine(described);
    }
    let mut style = Style::default();
    style.evaluation = Some(workbench.networks.evaluation(&described.version)?);
    style.mcts_seed = described.mcts.then(|| play::mixed([described.seed, game.into()]));
    style.threads = described.threads.max(1) as usize;
    style.workers = described.workers as usize;
    style.instructions = equipment.instructions;
    if described.memory > 0 {
        style.memory = described.memory as usize;
    }
    // Each thread may have a game, and each game two tables.
    style.memory = style.memory.min(equipment.per_thread(equipment.memory / 2));
    let seed = play::mixed([described.seed, game.into()]);
    if let Some(level) = Level::new(described.level) {
        return Ok(Box::new(Opponent::new(level, seed, style)));
    }
    let search = (Thinker::new(style), limits(described));
    if described.book.is_empty() {
        return Ok(Box::new(search));
    }
    let book = equipment.host.as_ref().and_then(|host| host.book(&described.book));
    let book = book.ok_or("this worker does not have the book")?;
    Ok(Box::new(Prepared { book, margin: described.book_margin, seed, search }))
}

/// Plays from a book, and searches where that ends.
struct Prepared {
    book: Arc<BookFile>,
    margin: u32,
    seed: u64,
    search: (Thinker, Limits),
}

impl Contestant for Prepared {
    fn choose(&mut self, history: &History, control: &Control) -> Result<Move, Fault> {
        Ok(self.reply(Turn::new(history), control)?.0)
    }

    fn reply(&mut self, turn: Turn<'_>, control: &Control) -> Result<(Move, Opinion), Fault> {
        let dice = play::mixed([self.seed, turn.history.position().key()]);
        match self.book.pick(turn.history, self.margin, dice) {
            Ok(Some(choice)) => Ok((choice.mv, Opinion::default())),
            Ok(None) => self.search.reply(turn, control),
            Err(why) => Err(Fault::Crash(format!("its book cannot be read: {why}"))),
        }
    }
}

impl Compute for SelfPlayUnit {
    fn compute(&self, assignment: &Assignment<'_>) -> Result<Answer, ComputeError> {
        self.check()?;
        let evaluation = assignment.workbench.networks.evaluation(&self.version)?;
        let rules = SelfPlay { evaluation, nodes: self.nodes, seed: self.seed };
        let start = position_of(&self.board, &self.fen)?;
        Ok(self_play_games(&rules, start, self.first, self.games, assignment)?.into())
    }
}

/// So many `games`, from the one numbered `first`.
pub(crate) fn self_play_games(
    rules: &SelfPlay,
    start: Position,
    first: u32,
    games: u32,
    &Assignment { workbench, control, .. }: &Assignment<'_>,
) -> Result<ScoredGames, ComputeError> {
    let mut scored = ScoredGames::default();
    for number in (u64::from(first)..).take(games as usize) {
        let played = rules.game_from(start, number, workbench.equipment.instructions, control)?;
        let (game, nodes) = played.ok_or(CANCELLED)?;
        let plies = game.plies.iter().map(|ply| (ply.mv, ply.score.map(|score| score.value())));
        scored.games.push(scored_game(game.start, &plies.collect::<Vec<_>>()));
        scored.nodes += nodes;
    }
    Ok(scored)
}
