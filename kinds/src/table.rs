//! The one list of the kinds.
//!
//! Its matches have no wildcard, so a message or a method without a row does not compile. Nor does a
//! row whose folder lacks a part.

use qfarm_proto::pb::{
    Difference, Method, Outcome, Question, Unit, difference, outcome, question, unit,
};

use crate::contract::unknown::Unknown;
use crate::self_test::Exam;
use crate::{AnyOutcome, AnyQuestion, AnyUnit, Words};

/// Each row has a folder, the condition under which it is compiled, its arms of the sums in the
/// `.proto` files, and its methods with their exams.
macro_rules! table {
    ($($kind:ident if $built:tt {
        questions: [$($question:ident),+],
        outcomes: [$($outcome:ident),+],
        units: [$($unit:ident),+],
        differences: [$($difference:ident),*],
        methods: [$($method:ident: $exam:ident),+],
    })+) => {
        /// What its kind makes of a question.
        pub fn of_question(question: Option<&Question>) -> &dyn AnyQuestion {
            match question.and_then(|question| question.kind.as_ref()) {
                $($(#[cfg $built] Some(question::Kind::$question(message)) => message,)+)+
                None => &Unknown,
            }
        }

        /// What its kind makes of an outcome.
        pub fn of_outcome(outcome: &Outcome) -> &dyn AnyOutcome {
            match &outcome.kind {
                $($(#[cfg $built] Some(outcome::Kind::$outcome(message)) => message,)+)+
                None => &Unknown,
            }
        }

        /// What its kind makes of a unit.
        pub fn of_unit(unit: &Unit) -> &dyn AnyUnit {
            match &unit.kind {
                $($(#[cfg $built] Some(unit::Kind::$unit(message)) => message,)+)+
                None => &Unknown,
            }
        }

        /// What its kind makes of a difference.
        pub fn of_difference(difference: Option<&Difference>) -> &dyn Words {
            match difference.and_then(|difference| difference.kind.as_ref()) {
                $($(#[cfg $built] Some(difference::Kind::$difference(message)) => message,)*)+
                None => &"a difference of an unknown kind",
            }
        }

        /// The name of a question's kind, which is that of its [page](PAGES).
        pub fn page_of(question: &Question) -> Option<&'static str> {
            Some(match question.kind.as_ref()? {
                $($(#[cfg $built] question::Kind::$question(_) => stringify!($kind),)+)+
            })
        }

        /// Each kind's name, and the script that shows its findings on the dashboard.
        pub const PAGES: &[(&str, &str)] = &[$(
            #[cfg $built]
            (stringify!($kind), include_str!(concat!(stringify!($kind), "/page.js"))),
        )+];

        pub(crate) const METHODS: &[Method] = &[$($(#[cfg $built] Method::$method,)+)+];

        pub(crate) fn exam(method: Method) -> Option<&'static Exam> {
            match method {
                $($(#[cfg $built] Method::$method => Some(&crate::$kind::self_test::$exam),)+)+
                Method::Auto => None,
            }
        }

        #[cfg(feature = "testing")]
        pub(crate) const DRILLS: &[crate::drill::Drill] =
            &[$(#[cfg $built] crate::$kind::drill::DRILL,)+];
    };
}

table! {
    counting if (true) {
        questions: [Perft, Suite, Estimate],
        outcomes: [Perft, Suite, Estimate],
        units: [Count, Parts, Slice, Estimate],
        differences: [Count],
        methods: [Tree: TREE, Sets: SETS, Slices: SLICES, Estimate: ESTIMATE, Stats: STATS],
    }
    analysis if (true) {
        questions: [Analyze, Review],
        outcomes: [Analyze, Review],
        units: [Search, Team, Tree],
        differences: [Search],
        methods: [Alphabeta: ALPHABETA, Network: NETWORK, Team: TEAM, Mcts: MCTS],
    }
    book if (true) {
        questions: [Grow],
        outcomes: [Grow],
        units: [Book],
        differences: [],
        methods: [Book: BOOK],
    }
    solving if (true) {
        questions: [Solve, Frontier],
        outcomes: [Solve],
        units: [Retrograde, Proof, Shard, Index, Table, Claims],
        differences: [Solve],
        methods: [Retrograde: RETROGRADE, Proof: PROOF, Shards: SHARDS, Claims: CLAIMS],
    }
    games if (true) {
        questions: [Match, SelfPlay],
        outcomes: [Match, SelfPlay],
        units: [Game, SelfPlay],
        differences: [],
        methods: [SelfPlay: OWN_GAMES, Match: OWN_GAMES, Tournament: OWN_GAMES, Outside: HOSTED_GAMES],
    }
    training if (true) {
        questions: [Evolve],
        outcomes: [Evolve],
        units: [Practice, Study, Trial],
        differences: [],
        methods: [Training: TRAINING],
    }
    toy if (feature = "testing") {
        questions: [Toy],
        outcomes: [Toy],
        units: [Toy],
        differences: [],
        methods: [Toy: SQUARES],
    }
}
