//! Games are made of searches, and have no cases of their own.

use qfarm_proto::pb::Method;

use crate::self_test::Exam;

pub(crate) static OWN_GAMES: Exam =
    Exam::MadeOf(&[Method::Alphabeta, Method::Network, Method::Mcts]);

pub(crate) static HOSTED_GAMES: Exam = Exam::Hosted;
