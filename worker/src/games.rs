//! Playing whole games: those of a match, and self-play.

use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use qfarm_engine::play::{self, Contestant, Ending, Fault, Limits, SelfPlay, Style, Thinker};
use qfarm_engine::{Control, InstructionSet};
use qfarm_proto::pb::{
    self, Answer, Effort, GameEnd, GameUnit, PlayedGame, ScoredGame, ScoredGames, SelfPlayUnit,
    answer,
};
use qfarm_proto::{printable, words};
use qfarm_rules::{ByPlayer, Player};

use crate::Settings;
use crate::networks::Networks;

const CANCELLED: &str = "the game was cancelled";

/// The outside engines that the user of this process has named. No other is ever started.
pub trait Host: Debug + Send + Sync {
    /// The [host](pb::MatchQuestion::host) of their match.
    fn id(&self) -> u64;

    /// Starts the engine that `description` stands for, if it is one of them. An error is no forfeit.
    fn engine(&self, description: &pb::Contestant) -> Result<Box<dyn Contestant>, String>;
}

pub(crate) struct Games {
    host: Option<Arc<dyn Host>>,
    /// The most for one side's table.
    memory: usize,
    instructions: InstructionSet,
}

impl Games {
    pub(crate) fn new(settings: &Settings) -> Games {
        let memory = settings.memory / 2 / settings.threads.max(1);
        Games { host: settings.host.clone(), memory, instructions: settings.instructions }
    }

    pub(crate) fn play(
        &self,
        unit: &GameUnit,
        networks: &Networks,
        control: &Control,
    ) -> Result<Answer, String> {
        let (opening, players) = unit.checked().map_err(|why| why.0)?;
        let [one, two] =
            Player::ALL.map(|player| self.contestant(players[player], unit.number, networks));
        let (contestants, most_plies) = (ByPlayer::new(one?, two?), unit.max_plies as usize);
        let game = play::referee(opening.start, &opening.moves, contestants, most_plies, control);
        let game = game.ok_or(CANCELLED)?;
        let (end, reason) = match &game.ending {
            Ending::Goal(_) => (GameEnd::Goal, ""),
            Ending::Forfeit(_, Fault::Illegal(why)) => (GameEnd::Illegal, &**why),
            Ending::Forfeit(_, Fault::Crash(why)) => (GameEnd::Crash, &**why),
            Ending::Forfeit(_, Fault::Timeout(why)) => (GameEnd::Timeout, &**why),
            _ => (GameEnd::Cap, ""),
        };
        let effort = |play::Effort { moves, time, longest, .. }| Effort {
            moves,
            time_us: time.as_micros() as u64,
            longest_us: longest.as_micros() as u64,
        };
        let played = PlayedGame {
            moves: words(&game.moves),
            end: end.into(),
            reason: printable(reason),
            efforts: Player::ALL.map(|player| effort(game.efforts[player])).into(),
        };
        Ok(Answer { kind: Some(answer::Kind::PlayedGame(played)) })
    }

    fn contestant(
        &self,
        it: &pb::Contestant,
        game: u32,
        networks: &Networks,
    ) -> Result<Box<dyn Contestant>, String> {
        if it.is_outside() {
            let host = self.host.as_ref().ok_or("this worker runs no command that it is sent")?;
            return host.engine(it);
        }
        let (mut style, mut limits) = (Style::default(), Limits::default());
        style.evaluation = Some(networks.evaluation(&it.version)?);
        style.mcts_seed = it.mcts.then(|| play::mixed([it.seed, game.into()]));
        (style.threads, style.instructions) = (it.threads.max(1) as usize, self.instructions);
        style.memory =
            if it.memory > 0 { it.memory as usize } else { style.memory }.min(self.memory);
        limits.depth = if it.depth > 0 { it.depth } else { limits.depth };
        limits.nodes = if it.nodes > 0 { it.nodes } else { limits.nodes };
        limits.time = if it.time_ms > 0 { Duration::from_millis(it.time_ms) } else { limits.time };
        Ok(Box::new((Thinker::new(style), limits)))
    }

    pub(crate) fn self_play(
        &self,
        unit: &SelfPlayUnit,
        networks: &Networks,
        control: &Control,
    ) -> Result<Answer, String> {
        unit.check().map_err(|why| why.0)?;
        let evaluation = networks.evaluation(&unit.version)?;
        let rules = SelfPlay { evaluation, nodes: unit.nodes, seed: unit.seed };
        let mut scored = ScoredGames::default();
        for number in (u64::from(unit.first)..).take(unit.games as usize) {
            let game =
                rules.game(number, self.instructions, control).map_err(|why| why.to_string())?;
            let (game, nodes) = game.ok_or(CANCELLED)?;
            let plies: Vec<_> =
                game.plies.iter().map(|it| (it.mv, it.score.map(|it| it.value()))).collect();
            scored.games.push(ScoredGame::new(game.start, &plies));
            scored.nodes += nodes;
        }
        Ok(Answer { kind: Some(answer::Kind::ScoredGames(scored)) })
    }
}
