//! Its games are made of searches. A study is too large for a case, and spot checks replay it.

use qfarm_proto::pb::Method;

use crate::self_test::Exam;

pub(crate) static TRAINING: Exam = Exam::MadeOf(&[Method::Alphabeta, Method::Network]);
