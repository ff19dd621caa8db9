use qfarm_engine::mcts;
use qfarm_engine::search::{Evaluation, History};
use qfarm_proto::pb::{
    AnalysisLine, AnalyzeOutcome, AnalyzeQuestion, Lesson, Method, Outcome, Question, Tempo,
};
use qfarm_proto::{Game, Invalid, Sum, printable, words};
use qfarm_rules::{Move, MoveSet, Position};

use super::plan::{choose_solve, is_solve_stored, solve_names};
use super::unit::game_of;
use super::{lessons, recall};
use crate::networks::{named_by, unknown_version};
use crate::positions::{check_depth, unfinished};
use crate::{
    Checking, Circumstances, Kinship, Networks, OutcomeKind, QuestionKind, Recollection, Repeats,
    Terms, TimeLimit, keys,
};

/// No position has more moves.
pub const MAX_LINES: u32 = MoveSet::MAX_LEN as u32;
/// As in [`AnalyzeQuestion::edition`].
const EDITION: u32 = 1;
pub(super) const KEY_LETTER: u8 = b'a';

/// The game of an analysis, if the question is within every limit and has a move to analyse.
pub fn analysed_game(question: &AnalyzeQuestion) -> Result<Game, Invalid> {
    check_depth(question.depth)?;
    if question.lines > MAX_LINES {
        return Err(Invalid(format!("there are at most {MAX_LINES} lines")));
    }
    let game = Game::of_field(&question.game)?;
    unfinished(game.end())?;
    if question.edition > EDITION {
        return Err(Invalid::because("the analysis is of a later release"));
    }
    Narrowing::of(question, &game.end())?;
    Ok(game)
}

/// The part of that game which can still repeat.
pub fn analysed_history(question: &AnalyzeQuestion) -> Result<History, Invalid> {
    let game = analysed_game(question)?;
    History::of_game(game.start, &game.moves).map_err(Invalid::because)
}

/// The moves that a question names, which are legal.
pub(super) struct Narrowing {
    /// Sorted, and with `also` unless it is empty.
    pub(super) only: Vec<Move>,
    pub(super) also: Option<Move>,
}

impl Narrowing {
    pub(super) fn of(
        question: &AnalyzeQuestion,
        position: &Position,
    ) -> Result<Narrowing, Invalid> {
        let legal = |word: &str| {
            let refuse = |why: String| Invalid(format!("{}: {why}", printable(word)));
            let mv = word.parse::<Move>().map_err(|why| refuse(why.to_string()))?;
            position.check(mv).map_err(|why| refuse(why.to_string())).map(|()| mv)
        };
        let named = question.only.split_whitespace().map(legal).collect::<Result<Vec<_>, _>>()?;
        let also = (!question.also.is_empty()).then(|| legal(&question.also)).transpose()?;
        let is_wanted = |mv: &Move| named.contains(mv) || !named.is_empty() && also == Some(*mv);
        Ok(Narrowing { only: position.legal_moves().into_iter().filter(is_wanted).collect(), also })
    }
}

pub(super) fn terms(is_repeatable: bool, time_ms: u64, tempo: Tempo) -> Terms {
    const WARM: &str =
        "searched with warm tables, which nobody can replay: ask again with --verify";
    let time_limit = TimeLimit::of_field(time_ms);
    Terms {
        time_limit,
        tempo,
        checking: if is_repeatable { Checking::OfUnits } else { Checking::Impossible(WARM) },
        repeats: if is_repeatable && time_limit.is_none() {
            Repeats::Always
        } else {
            Repeats::Never
        },
    }
}

/// The one spelling of the version that is `asked` for, of the one method or the other.
fn version_of(
    asked: &str,
    is_mcts: bool,
    position: &Position,
    networks: &Networks,
) -> Result<String, Invalid> {
    if !is_mcts {
        Ok(networks.choose(asked, position)?.version())
    } else if ["", mcts::VERSION].contains(&asked) {
        Ok(mcts::VERSION.to_owned())
    } else {
        Err(unknown_version(asked))
    }
}

impl QuestionKind for AnalyzeQuestion {
    fn key(&self) -> Result<Vec<u8>, Invalid> {
        Ok(keys::hashed(KEY_LETTER, Some(analysed_game(self)?.end()), self))
    }

    fn settle(&self, circumstances: &Circumstances<'_>) -> Result<Vec<Question>, Invalid> {
        let &Circumstances { verify, networks, .. } = circumstances;
        let history = analysed_history(self)?;
        let position = history.position();
        let has_two_methods = !mcts::hands_over(position);
        let is_mcts = self.mcts && has_two_methods;
        let is_handed_over = self.mcts && !is_mcts;
        let version = match self.version.as_str() {
            "" | mcts::VERSION if is_handed_over => Evaluation::Routes.version(),
            asked => version_of(asked, is_mcts, position, networks)?,
        };
        let wants_second = has_two_methods && (verify || !self.second_opinion.is_empty());
        let second_opinion = match wants_second {
            true => version_of(&self.second_opinion, !is_mcts, position, networks)?,
            false => String::new(),
        };
        let Narrowing { only, also } = Narrowing::of(self, position)?;
        let is_narrowed = !only.is_empty() || also.is_some();
        if is_mcts && is_narrowed {
            return Err(Invalid::because("MCTS scores every move: it takes no --only or --also"));
        }
        // The other method could not keep to the same moves.
        let second_opinion = if only.is_empty() { second_opinion } else { String::new() };
        let repeatable = self.repeatable || verify || is_mcts;
        let mut settled = AnalyzeQuestion {
            game: Some(game_of(&history)),
            lines: self.lines.max(1),
            repeatable,
            only: words(only),
            also: words(also),
            edition: if is_mcts { 0 } else { EDITION },
            in_teams: !repeatable && (circumstances.is_offered)(Method::Team),
            version,
            solved_by: String::new(),
            mcts: is_mcts,
            seed: if is_mcts || wants_second { self.seed } else { 0 },
            second_opinion,
            overturned_by: 0,
            ..*self
        };
        if settled.in_teams {
            settled.overturned_by = recall::overturner(&settled, circumstances).unwrap_or(0);
        }
        let chosen = if is_mcts { None } else { choose_solve(position, &settled, circumstances) };
        let chosen = chosen.unwrap_or("");
        let others = solve_names().chain([""]).filter(|&other| other != chosen && !is_mcts);
        let solves = Vec::from_iter([chosen].into_iter().chain(others));
        // The same command may have made its job with other workers at hand, or in an earlier release.
        let mut forms = vec![settled.clone()];
        if !repeatable {
            forms.push(AnalyzeQuestion { in_teams: !settled.in_teams, ..settled.clone() });
        }
        if settled.edition > 0 && !is_narrowed {
            forms.push(AnalyzeQuestion { edition: 0, in_teams: false, ..settled });
        }
        let with_each_solve = forms.iter().flat_map(|form| {
            solves
                .iter()
                .map(|&solve| AnalyzeQuestion { solved_by: solve.into(), ..form.clone() }.into())
        });
        Ok(with_each_solve.collect())
    }

    fn recall(&self, circumstances: &Circumstances<'_>) -> Option<Recollection> {
        recall::recall(self, circumstances)
    }

    /// Only a solve that costs nothing is worth starting the analysis again for.
    fn kinship(&self, other: &Question, circumstances: &Circumstances<'_>) -> Kinship {
        let is_unsolved =
            other.arm::<AnalyzeQuestion>().is_some_and(|other| other.solved_by.is_empty());
        if is_unsolved && is_solve_stored(self, circumstances) {
            Kinship::Heir
        } else {
            Kinship::Twin
        }
    }

    fn terms(&self) -> Terms {
        terms(self.repeatable, self.time_ms, Tempo::Rounds)
    }

    fn networks(&self) -> Vec<&str> {
        named_by([&self.version, &self.second_opinion])
    }

    fn lesson(&self, outcome: &Outcome) -> Option<Lesson> {
        lessons::of_analysis(self, outcome.arm()?)
    }

    fn abridged(&self) -> Question {
        self.clone().into()
    }
}

impl OutcomeKind for AnalyzeOutcome {
    fn agrees_with(&self, other: &Outcome) -> bool {
        other.arm() == Some(self)
    }

    fn abridged(&self) -> Outcome {
        let best = |lines: &[AnalysisLine]| lines.iter().take(1).cloned().collect();
        let lines = best(&self.lines);
        AnalyzeOutcome { lines, second_opinion: best(&self.second_opinion), ..*self }.into()
    }
}
