use std::sync::Arc;
use std::time::Duration;

use qfarm_book::{BookFile, Source};
use qfarm_engine::Control;
use qfarm_engine::play::{
    self, Contestant, Ending, Fault, Level, Limits, Opponent, SelfPlay, Style, Thinker,
};
use qfarm_engine::search::History;
use qfarm_proto::pb::{
    self, Answer, Effort, GameEnd, GameUnit, PlayedGame, ScoredGames, SelfPlayUnit,
};
use qfarm_proto::{printable, words};
use qfarm_rules::{ByPlayer, Move, Player};

use super::unit::pairing_of;
use super::{is_outside, scored_game};
use crate::{Assignment, CheckUnit, Compute, ComputeError, Workbench};

const CANCELLED: &str = "the game was cancelled";

impl Compute for GameUnit {
    fn compute(&self, assignment: &Assignment<'_>) -> Result<Answer, ComputeError> {
        let (opening, players) = pairing_of(self)?;
        let contestant = |player| contestant(players[player], self.number, assignment.workbench);
        let contestants = ByPlayer::new(contestant(Player::One)?, contestant(Player::Two)?);
        let most_plies = self.max_plies as usize;
        let game = play::referee(
            opening.start,
            &opening.moves,
            contestants,
            most_plies,
            assignment.control,
        )
        .ok_or(CANCELLED)?;

        let (end, reason) = match &game.ending {
            Ending::Goal(_) => (GameEnd::Goal, ""),
            Ending::Cap => (GameEnd::Cap, ""),
            Ending::Forfeit(_, Fault::Illegal(why)) => (GameEnd::Illegal, &**why),
            Ending::Forfeit(_, Fault::Crash(why)) => (GameEnd::Crash, &**why),
            Ending::Forfeit(_, Fault::Timeout(why)) => (GameEnd::Timeout, &**why),
            other => return Err(format!("no message says that a game ended by {other:?}").into()),
        };
        let effort = |effort: play::Effort| Effort {
            moves: effort.moves,
            time_us: effort.time.as_micros() as u64,
            longest_us: effort.longest.as_micros() as u64,
        };
        let played = PlayedGame {
            moves: words(&game.moves),
            end: end.into(),
            reason: printable(reason),
            efforts: Player::ALL.map(|player| effort(game.efforts[player])).into(),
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
        let dice = play::mixed([self.seed, history.position().key()]);
        match self.book.pick(history, self.margin, dice) {
            Ok(Some(choice)) => Ok(choice.mv),
            Ok(None) => self.search.choose(history, control),
            Err(why) => Err(Fault::Crash(format!("its book cannot be read: {why}"))),
        }
    }
}

/// In a message, 0 is no limit.
fn limits(described: &pb::Contestant) -> Limits {
    let mut limits = Limits::default();
    if described.depth > 0 {
        limits.depth = described.depth;
    }
    if described.nodes > 0 {
        limits.nodes = described.nodes;
    }
    if described.time_ms > 0 {
        limits.time = Duration::from_millis(described.time_ms);
    }
    limits
}

impl Compute for SelfPlayUnit {
    fn compute(&self, assignment: &Assignment<'_>) -> Result<Answer, ComputeError> {
        let &Assignment { workbench, control, .. } = assignment;
        self.check()?;
        let evaluation = workbench.networks.evaluation(&self.version)?;
        let self_play = SelfPlay { evaluation, nodes: self.nodes, seed: self.seed };
        let mut scored = ScoredGames::default();
        for number in (u64::from(self.first)..).take(self.games as usize) {
            let played = self_play.game(number, workbench.equipment.instructions, control)?;
            let (game, nodes) = played.ok_or(CANCELLED)?;
            let plies = game.plies.iter().map(|ply| (ply.mv, ply.score.map(|score| score.value())));
            scored.games.push(scored_game(game.start, &plies.collect::<Vec<_>>()));
            scored.nodes += nodes;
        }
        Ok(scored.into())
    }
}
