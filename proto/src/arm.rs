//! Questions, outcomes, units and answers are sums: each holds one message of several.

use crate::pb;

/// A message that the sum `S` can hold. `into` wraps it.
pub trait Arm<S>: Into<S> {
    /// The message in `sum`, if it is of this type.
    fn of(sum: &S) -> Option<&Self>;
}

/// Looks into a sum.
pub trait Sum: Sized {
    /// Its message, if that is an `A`.
    fn arm<A: Arm<Self>>(&self) -> Option<&A> {
        A::of(self)
    }
}

impl Sum for pb::Question {}
impl Sum for pb::Outcome {}
impl Sum for pb::Difference {}
impl Sum for pb::Unit {}
impl Sum for pb::Answer {}

macro_rules! arm {
    ($sum:ident, $module:ident::Kind::$variant:ident, $message:ident) => {
        impl From<pb::$message> for pb::$sum {
            fn from(message: pb::$message) -> pb::$sum {
                pb::$sum { kind: Some(pb::$module::Kind::$variant(message)) }
            }
        }

        impl Arm<pb::$sum> for pb::$message {
            fn of(sum: &pb::$sum) -> Option<&Self> {
                let Some(pb::$module::Kind::$variant(message)) = &sum.kind else { return None };
                Some(message)
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/arms.rs"));
