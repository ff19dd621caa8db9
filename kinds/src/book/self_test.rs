//! A book's unit is made of searches, and has no cases of its own.

use qfarm_proto::pb::Method;

use crate::self_test::Exam;

pub(crate) static BOOK: Exam = Exam::MadeOf(&[Method::Alphabeta, Method::Network]);
