use std::sync::LazyLock;

use qfarm_proto::pb::{ToyAnswer, ToyUnit, Way};

use crate::self_test::{Case, Cases, Exam};

pub(crate) static SQUARES: Exam = Exam::Cases(LazyLock::new(|| {
    let case =
        |way| Case::new(ToyUnit { first: 3, last: 4 }.into(), way, ToyAnswer { sum: 25 }.into());
    Ok(Cases::new(case(Way::First), [case(Way::Second)]))
}));
