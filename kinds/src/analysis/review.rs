//! The question of a review.

use qfarm_book::{Source, effort_of};
use qfarm_engine::search::{Evaluation, MAX_DEPTH};
use qfarm_proto::pb::{
    self, KnownMove, Lesson, Outcome, Question, ReviewOutcome, ReviewQuestion, SideLine, Tempo,
};
use qfarm_proto::{Game, Invalid, Sum, words};
use qfarm_rules::{Move, Position};

use super::lessons;
use super::question::terms;
use crate::book::line_of;
use crate::networks::named_by;
use crate::positions::check_depth;
use crate::solving::walls_in_hands;
use crate::{Circumstances, Kinship, Networks, OutcomeKind, QuestionKind, Terms, keys};

/// The most moves in one review, side lines included, which keeps its outcome within a message.
pub const MAX_REVIEWED_MOVES: usize = 20_000;
/// For a review whose asker names no limit.
pub const DEFAULT_REVIEW_DEPTH: u32 = 10;
/// The moves of a variation that a review keeps.
pub(super) const REVIEWED_PLIES: usize = 6;
/// A rival is searched up to so many times, each with so many plies more, and so many times the nodes.
pub(super) const MOST_LOOKS: u32 = 3;
const PLIES_PER_LOOK: u32 = 2;
const NODES_PER_LOOK: u64 = 4;
/// As in [`ReviewQuestion::edition`].
const EDITION: u32 = 1;

/// The games of a review, if the question is within every limit.
pub fn reviewed_games(question: &ReviewQuestion) -> Result<Vec<Game>, Invalid> {
    check_depth(question.depth)?;
    if question.depth == 0 && question.nodes == 0 {
        return Err(Invalid::because("a review needs a depth or a number of nodes"));
    }
    if question.edition > EDITION {
        return Err(Invalid::because("the review is of a later release"));
    }
    let checked = |(number, game): (u32, &pb::Game)| {
        Game::try_from(game).map_err(|why| Invalid(format!("game {number}: {why}")))
    };
    let games: Vec<Game> = (1..).zip(&question.games).map(checked).collect::<Result<_, _>>()?;
    check_size(games.iter().map(|game| game.moves.len()).sum()).map(|()| games)
}

fn check_size(moves: usize) -> Result<(), Invalid> {
    match moves {
        1..=MAX_REVIEWED_MOVES => Ok(()),
        _ => Err(Invalid(format!("a review has 1 to {MAX_REVIEWED_MOVES} moves, not {moves}"))),
    }
}

/// Those games, and then each side line as a game from where it branches off.
pub fn reviewed_lines(question: &ReviewQuestion) -> Result<Vec<Game>, Invalid> {
    let mut lines = reviewed_games(question)?;
    let mut size = lines.iter().map(|game| game.moves.len()).sum();
    for (number, SideLine { of, ply, moves }) in (1..).zip(&question.side_lines) {
        let refuse = |why: String| Invalid(format!("side line {number}: {why}"));
        let start = lines.get(*of as usize).and_then(|line| line.positions().nth(*ply as usize));
        let start = start.ok_or_else(|| refuse("it branches off from nowhere".into()))?;
        let moves = { start }.play_line(moves).map_err(|why| refuse(why.to_string()))?;
        size += moves.len().max(1);
        check_size(size)?;
        lines.push(Game { start, moves });
    }
    Ok(lines)
}

/// Whether `other` is the move that was `played`, or as good by symmetry.
pub(super) fn is_same_move(position: &Position, played: Move, other: Move) -> bool {
    other == played
        || other == played.mirrored(position.board()) && *position == position.mirrored()
}

/// How far one position is searched. 0 is no limit.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    pub(super) depth: u32,
    pub(super) nodes: u64,
}

impl Effort {
    pub(super) fn of(question: &ReviewQuestion) -> Effort {
        Effort { depth: question.depth, nodes: question.nodes }
    }

    /// That of the next look at a rival, after so many `looks`.
    pub(super) fn after(self, looks: u32) -> Effort {
        let deeper = (self.depth + PLIES_PER_LOOK * looks).min(MAX_DEPTH);
        Effort {
            depth: if self.depth > 0 { deeper } else { 0 },
            nodes: self.nodes.saturating_mul(NODES_PER_LOOK.pow(looks)),
        }
    }
}

/// For each move, the best of the others, where `book` has searched at least as far as is asked.
fn known_moves(question: &ReviewQuestion, lines: &[Game], book: &impl Source) -> Vec<KnownMove> {
    let known = |(place, (position, &played)): (u32, (Position, &Move))| {
        let (choices, effort) = book.sure_choices(&position).ok()?;
        let other = choices.iter().find(|choice| !is_same_move(&position, played, choice.mv))?;
        let mut line = line_of(book, &position, other).ok()?;
        line.variation = words(line.variation.split(' ').take(REVIEWED_PLIES));
        let is_met = |&looks: &u32| {
            let Effort { depth, nodes } = Effort::of(question).after(looks);
            line.proven
                || nodes > 0 && effort >= effort_of(nodes)
                || depth > 0 && other.own.depth() >= depth
        };
        let looks = (0..MOST_LOOKS).take_while(is_met).count() as u32;
        (looks > 0).then_some(KnownMove { place, line: Some(line), looks })
    };
    (0..)
        .zip(lines.iter().flat_map(|line| line.positions().zip(&line.moves)))
        .filter_map(known)
        .collect()
}

/// One evaluation judges all the games: the network only if it is the best for each.
pub(super) fn evaluation_for(
    games: &[Game],
    version: &str,
    networks: &Networks,
) -> Result<Evaluation, Invalid> {
    let each = games.iter().map(|game| networks.choose(version, &game.start));
    let mut each: Vec<Evaluation> = each.collect::<Result<_, _>>()?;
    each.dedup();
    Ok(if let [only] = &each[..] { only.clone() } else { Evaluation::Routes })
}

impl QuestionKind for ReviewQuestion {
    fn key(&self) -> Result<Vec<u8>, Invalid> {
        reviewed_lines(self)?;
        Ok(keys::hashed(b'r', None, &ReviewQuestion { known: Vec::new(), ..self.clone() }))
    }

    fn settle(&self, circumstances: &Circumstances<'_>) -> Result<Vec<Question>, Invalid> {
        let lines = reviewed_lines(self)?;
        let (games, side_lines) = lines.split_at(self.games.len());
        let spelt =
            |(asked, line): (&SideLine, &Game)| SideLine { moves: words(&line.moves), ..*asked };
        let is_in_tables = |position: Position| {
            walls_in_hands(&position) > 0 && (circumstances.is_in_tables)(&position)
        };
        let mut settled = ReviewQuestion {
            games: games.iter().map(Into::into).collect(),
            side_lines: self.side_lines.iter().zip(side_lines).map(spelt).collect(),
            repeatable: self.repeatable || circumstances.verify,
            version: evaluation_for(games, &self.version, circumstances.networks)?.version(),
            edition: EDITION,
            known: Vec::new(),
            from_tables: lines.iter().flat_map(Game::positions).any(is_in_tables),
            ..*self
        };
        // The same command may have made its job in an earlier release.
        let earlier = ReviewQuestion { edition: 0, side_lines: Vec::new(), ..settled.clone() };
        let earlier =
            Some(earlier).filter(|_| settled.side_lines.is_empty() && !settled.from_tables);
        // A replay must come to what its own units give.
        if !settled.repeatable
            && let Some(book) = (circumstances.book)(&settled.version)
        {
            settled.known = known_moves(&settled, &lines, &book.lock().book);
        }
        Ok([settled].into_iter().chain(earlier).map(Into::into).collect())
    }

    fn kinship(&self, _: &Question, _: &Circumstances<'_>) -> Kinship {
        Kinship::Twin
    }

    fn terms(&self) -> Terms {
        terms(self.repeatable, 0, Tempo::Bulk)
    }

    fn networks(&self) -> Vec<&str> {
        named_by([&self.version])
    }

    fn consulted_book(&self) -> Option<String> {
        let first = Game::try_from(self.games.first()?).ok().filter(|_| !self.repeatable)?;
        match self.version.as_str() {
            "" => Some(Evaluation::best_for(&first.start).version()),
            version => Some(version.to_owned()),
        }
    }

    fn lesson(&self, outcome: &Outcome) -> Option<Lesson> {
        lessons::of_review(self, outcome.arm()?)
    }

    fn abridged(&self) -> Question {
        let games = vec![pb::Game::default(); self.games.len()];
        let version = self.version.clone();
        ReviewQuestion { games, version, side_lines: Vec::new(), known: Vec::new(), ..*self }.into()
    }
}

impl OutcomeKind for ReviewOutcome {
    fn agrees_with(&self, other: &Outcome) -> bool {
        other.arm() == Some(self)
    }

    fn abridged(&self) -> Outcome {
        ReviewOutcome::default().into()
    }
}
