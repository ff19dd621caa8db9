//! Whether a worker may join, and for which methods.

use qfarm_kinds::self_test::SelfTest;
use qfarm_proto::Invalid;
use qfarm_proto::pb::{JoinRequest, Method};
use qfarm_rules::RULES_VERSION;

use crate::error::Error;

pub(crate) fn self_test(offered: impl Iterator<Item = Method>) -> Result<SelfTest, Error> {
    SelfTest::new(offered).map_err(Error::NotNow)
}

/// Leaves in `request` only the methods that the worker has shown it has.
pub(crate) fn examine(request: &mut JoinRequest) -> Result<(), Error> {
    if request.rules_version != RULES_VERSION {
        return Err(Error::NotNow(format!(
            "the worker plays by version {} of the rules, and the coordinator by version \
             {RULES_VERSION}: run the same release on both",
            request.rules_version
        )));
    }
    let test = self_test(request.methods())?;
    let is_host = request.hosts != 0;
    if test.tasks().is_empty() && !is_host {
        return Err(
            Invalid::because("the worker offers no method that the coordinator knows").into()
        );
    }
    let shown = test
        .grade(&request.self_test, is_host)
        .map_err(|unit| Error::NotNow(format!("the worker failed its self-test, at {unit}")))?;
    request.methods = shown.into_iter().map(i32::from).collect();
    Ok(())
}
