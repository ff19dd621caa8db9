//! Answering a lookup, from a book in memory or from its file.

use std::collections::HashSet;

use qfarm_book::{Choice, Damage, Source};
use qfarm_engine::search::Evaluation;
use qfarm_proto::pb::{AnalysisLine, BookMove, LookupReply, LookupRequest};
use qfarm_proto::{Game, Invalid, words};
use qfarm_rules::Position;

/// With the first.
pub const MAX_SHOWN_PLIES: u32 = 64;
/// So many fit in a message.
const MOST_MOVES: usize = 10_000;

/// The position of a request, and the version of the book that it is about.
pub fn looked_up(request: &LookupRequest) -> Result<(Position, String), Invalid> {
    let position = Game::of_field(&request.game)?.end();
    if request.plies >= MAX_SHOWN_PLIES {
        return Err(Invalid(format!("a tree has at most {MAX_SHOWN_PLIES} plies")));
    }
    let version = match request.version.as_str() {
        "" => Evaluation::best_for(&position).version(),
        given => given.to_owned(),
    };
    super::check_version(&version)?;
    Ok((position, version))
}

pub(crate) fn line_of(
    book: &impl Source,
    position: &Position,
    choice: &Choice,
) -> Result<AnalysisLine, Damage> {
    let (variation, depth) = book.variation(position, choice)?;
    Ok(AnalysisLine {
        variation: words(variation),
        score: choice.value.score().value(),
        proven: choice.value.is_proven,
        complexity: 0,
        depth,
    })
}

/// What `book` has of `position`. The tree is made a ply at a time, so a position has its replies where
/// it is nearest the root.
pub fn look_up(
    book: &impl Source,
    position: &Position,
    request: &LookupRequest,
) -> Result<LookupReply, Damage> {
    let value = book.value(position)?.unwrap_or_default();
    let mut reply = LookupReply {
        score: value.score().value(),
        proven: value.is_proven,
        ..LookupReply::default()
    };
    let most = if request.lines > 0 { request.lines as usize } else { usize::MAX };
    let mut seen = HashSet::from([position.canonical()]);
    let mut listed = 0;
    let mut due = vec![(*position, &mut reply.moves)];
    for _ in 0..=request.plies {
        let choices = due.iter().map(|(position, _)| book.choices(position));
        let choices: Vec<Vec<Choice>> = choices.collect::<Result<_, _>>()?;
        listed += choices.iter().map(|choices| choices.len().min(most)).sum::<usize>();
        if listed > MOST_MOVES {
            reply.is_cut_short = true;
            break;
        }
        for ((position, moves), choices) in std::mem::take(&mut due).into_iter().zip(choices) {
            for choice in choices.iter().take(most) {
                moves.push(BookMove {
                    line: Some(line_of(book, &position, choice)?),
                    is_ceiling: choice.is_ceiling,
                    positions: choice.positions,
                    replies: Vec::new(),
                    transposes: choice.positions > 0
                        && !seen.insert(position.after(choice.mv).canonical()),
                });
            }
            let new =
                moves.iter_mut().zip(&choices).filter(|(mv, _)| mv.positions > 0 && !mv.transposes);
            due.extend(new.map(|(mv, choice)| (position.after(choice.mv), &mut mv.replies)));
        }
    }
    Ok(reply)
}
