//! A toy that only the tests have: the sum of the first squares. It is the least that a kind can be,
//! and the one to copy for a new kind. Its messages are in `proto/build/toy.proto`.

mod check;
mod compute;
pub(crate) mod drill;
mod plan;
mod question;
pub(crate) mod self_test;
mod unit;
mod words;
