use qfarm_proto::pb::{self, GrowOutcome, GrowQuestion, Outcome, Question, Tempo};
use qfarm_proto::{Game, Invalid, Sum};
use qfarm_rules::Position;

use crate::networks::named_by;
use crate::positions::unfinished;
use crate::{Checking, Circumstances, OutcomeKind, QuestionKind, Repeats, Terms, TimeLimit, keys};

/// For one search.
pub const MAX_NODES: u64 = 1_000_000_000;
/// In all the games that a book grows along.
pub const MAX_GAME_MOVES: usize = 200_000;
const KEY_LETTER: u8 = b'b';

pub(super) fn check_nodes(nodes: u64) -> Result<(), Invalid> {
    match nodes {
        1..=MAX_NODES => Ok(()),
        _ => Err(Invalid(format!("a book's search has 1 to {MAX_NODES} nodes, not {nodes}"))),
    }
}

pub(super) fn root_of(question: &GrowQuestion) -> Result<Position, Invalid> {
    unfinished(Game::of_field(&question.root)?.end())
}

/// The positions at which lines start, if the question is within every limit.
pub fn roots_of(question: &GrowQuestion) -> Result<Vec<Position>, Invalid> {
    check_nodes(question.nodes)?;
    let root = root_of(question)?;
    if question.side > 2 {
        return Err(Invalid::because("the side is 1 or 2"));
    } else if question.games.is_empty() {
        return Ok(vec![root]);
    }
    let mut roots = Vec::new();
    for (number, game) in (1..).zip(&question.games) {
        let game = Game::try_from(game).map_err(|why| Invalid(format!("game {number}: {why}")))?;
        if game.start.board() != root.board() {
            return Err(Invalid(format!(
                "game {number} is on {}, not {}",
                game.start.board(),
                root.board()
            )));
        }
        roots.extend(game.positions());
        if roots.len() > MAX_GAME_MOVES + number {
            return Err(Invalid(format!("the games have more than {MAX_GAME_MOVES} moves")));
        }
    }
    Ok(roots)
}

impl QuestionKind for GrowQuestion {
    fn key(&self) -> Result<Vec<u8>, Invalid> {
        roots_of(self)?;
        Ok(keys::hashed(KEY_LETTER, Some(root_of(self)?), self))
    }

    /// Once a round has ended, the same question begins the next.
    fn settle(&self, circumstances: &Circumstances<'_>) -> Result<Vec<Question>, Invalid> {
        roots_of(self)?;
        let root = root_of(self)?;
        let mut settled = GrowQuestion {
            root: Some((&Game { start: root, moves: Vec::new() }).into()),
            games: self.games.iter().flat_map(Game::try_from).map(|game| (&game).into()).collect(),
            version: circumstances.networks.choose(&self.version, &root)?.version(),
            round: 0,
            ..*self
        };
        let finished = (circumstances.finished_under)(&keys::prefix(KEY_LETTER, Some(root)));
        let asked = finished.iter().filter_map(|job| job.question.as_ref()?.arm::<GrowQuestion>());
        let same = asked.filter(|&other| GrowQuestion { round: 0, ..other.clone() } == settled);
        settled.round = same.map(|other| other.round.saturating_add(1)).max().unwrap_or(0);
        Ok(vec![settled.into()])
    }

    fn terms(&self) -> Terms {
        Terms {
            time_limit: TimeLimit::of_field(self.time_ms),
            checking: Checking::Impossible(
                "keeps its findings and not its units: grow with --verify",
            ),
            repeats: Repeats::Never,
            tempo: Tempo::Bulk,
        }
    }

    fn networks(&self) -> Vec<&str> {
        named_by([&self.version])
    }

    fn book(&self) -> Option<&str> {
        Some(&self.version)
    }

    fn abridged(&self) -> Question {
        let games = vec![pb::Game::default(); self.games.len()];
        GrowQuestion { games, root: self.root.clone(), version: self.version.clone(), ..*self }
            .into()
    }
}

impl OutcomeKind for GrowOutcome {
    fn agrees_with(&self, other: &Outcome) -> bool {
        other.arm::<GrowOutcome>().is_some()
    }

    fn abridged(&self) -> Outcome {
        GrowOutcome { lines: Vec::new(), ..*self }.into()
    }
}
