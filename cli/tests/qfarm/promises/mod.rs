//! What a release offered must still be there. docs/compatibility.md tells the whole of it.
//!
//! Each test observes the program from outside, and compares that with a list in `testdata/released`.
//! The lists are the same observations of the released program, which `QFARM_RELEASE` names to
//! write them anew.

mod commands;
mod documents;
mod facts;
mod grpc;
mod metrics;
mod program;
mod records;
mod samples;
