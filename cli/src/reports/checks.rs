//! How much of a job is checked, and how.

use qfarm_client::findings::solutions;
use qfarm_kinds::counting::counts_in;
use qfarm_kinds::solving::solutions_of;
use qfarm_kinds::{Words, of_job};
use qfarm_proto::Sum;
use qfarm_proto::pb::{Job, OtherCode, PerftQuestion, Tally};
use qfarm_text::figures::{count_of, percent};

/// The share of a job's units that is checked, or of its solutions.
pub(crate) fn share(job: &Job) -> String {
    let share = of_job(job).share_checked(job);
    percent(share.part, share.whole)
}

/// What share is checked, and how.
pub(crate) fn describe(job: &Job) -> String {
    if let Some(outcome) = solutions_of(job) {
        let checks = solutions::describe_checks(outcome);
        return match job.tally.as_ref().map_or(0, Tally::checked) {
            0 => checks,
            units => format!("{checks}; {} computed twice", count_of(units, "unit")),
        };
    }
    let Some(tally) = &job.tally else { return "none".into() };
    let own = job.question.as_ref().and_then(Sum::arm).map(PerftQuestion::method);
    let is_counting = job.question.as_ref().is_some_and(|question| !counts_in(question).is_empty());
    let again = if is_counting { "a second way" } else { "replayed exactly" };
    let kinds = [
        (tally.checked_by_another, format!("{again} by another worker")),
        (tally.checked_by_same, format!("{again} by the same worker")),
        (tally.replayed, "the same way by another worker".to_owned()),
    ];
    let kinds = kinds.into_iter().filter(|&(units, _)| units > 0);
    let how: Vec<String> =
        kinds.map(|(units, how)| format!("{} {how}", count_of(units, "unit"))).collect();
    let units = match how.is_empty() {
        true => "none".into(),
        false => format!("{} ({})", share(job), how.join(", ")),
    };
    let Some(check) = tally.cross_check else { return units };
    let (who, why) = match check.method() {
        method if Some(method) == own => {
            ("a second decomposition".to_owned(), " (the other method would take too long)")
        }
        method => (format!("the {method} method"), ""),
    };
    if check.agreed {
        let others = check.other_code.map_or(String::new(), describe_other_code);
        format!("{units}, and {who} agrees{why}{others}")
    } else if check.other_code.is_some_and(|checks| checks.estimate.is_some())
        && job.dispute.is_some()
    {
        format!("{units}, and {who} agrees, but a check by other code does not")
    } else if tally.is_contradicted() {
        format!("{units}, but {who} differs")
    } else {
        format!("{units}, and {} by {who}", percent(check.units_done, check.units))
    }
}

/// With what each can and cannot find.
fn describe_other_code(OtherCode { estimate, tolerance, positions, plies }: OtherCode) -> String {
    let estimate = match estimate {
        Some(estimate) if tolerance > 0.0 => format!(
            "so does an estimate by the plain move generator, {}, which finds any error of over one part in {:.0}, and no smaller one",
            estimate.words(),
            1.0 / tolerance
        ),
        Some(_) | None => "an estimate was too rough to tell".into(),
    };
    format!(
        "; {estimate}; and both methods agree on {} inside it, to depths of up to {plies}, which finds a fault of any size, but only if those meet it",
        count_of(positions.into(), "seeded position")
    )
}
