//! What the answers to one unit amount to.
//!
//! A verdict follows from the stored votes alone, so a check or a vote that a crash interrupts
//! carries on where it was.

use qfarm_kinds::of_unit;
use qfarm_proto::pb::{Answer, UnitRecord, Vote, Way};

use crate::standings::Standings;

/// One way that has this many votes and no majority will never have one.
const MOST_VOTES: usize = 9;

/// Why a unit is computed, most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Purpose {
    /// To settle a mismatch. It is never given to a worker that has voted.
    Vote,
    /// To check an answer. Its author does that only where no other worker exists.
    Check,
    Answer,
}

/// The computation that a unit needs next.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Want {
    pub(crate) purpose: Purpose,
    pub(crate) way: Way,
    /// The workers that have had their say.
    pub(crate) voters: Vec<String>,
}

#[derive(Debug)]
pub(crate) enum Verdict<'r> {
    Wanted(Want),
    /// These votes, oldest first and never none, all agree, and no more are needed.
    Settled(Vec<&'r Vote>),
    /// The same way gave `loser` one answer and more workers another.
    Outvoted {
        loser: &'r Vote,
        majority: Vec<&'r Vote>,
    },
    /// Each way repeats its own answer: no worker is to blame.
    Disputed(&'r Answer, &'r Answer),
    /// One way keeps giving new answers.
    Undecided,
}

pub(crate) struct Judge<'a> {
    pub(crate) standings: &'a Standings,
    /// Every unit is to be checked, not only those drawn for a spot check.
    pub(crate) verify: bool,
    /// Whether a worker of another name than this is at hand.
    pub(crate) has_other: &'a dyn Fn(&str) -> bool,
    /// Whether the blob of an answer is needed, and is not there.
    pub(crate) lacks_blob: &'a dyn Fn(&Answer) -> bool,
}

pub(crate) fn answer_of(vote: &Vote) -> &Answer {
    vote.answer.as_ref().unwrap_or(&Answer { kind: None })
}

fn want(purpose: Purpose, way: Way, votes: &[&Vote]) -> Verdict<'static> {
    let voters = votes.iter().map(|vote| vote.worker.clone()).collect();
    Verdict::Wanted(Want { purpose, way, voters })
}

impl Judge<'_> {
    pub(crate) fn verdict<'r>(&self, record: &'r UnitRecord) -> Verdict<'r> {
        let votes = self.standings.valid(&record.votes);
        let Some(&first) = votes.first() else {
            return want(Purpose::Answer, Way::First, &[]);
        };
        if record.unit.as_ref().is_some_and(|unit| !of_unit(unit).is_repeatable()) {
            return Verdict::Settled(vec![first]);
        }
        if votes.iter().any(|vote| vote.answer != first.answer) {
            return mismatch(&votes);
        }
        let other_way = if first.way() == Way::First { Way::Second } else { Way::First };
        // A check writes the same blob again.
        if (self.lacks_blob)(answer_of(first)) {
            return want(Purpose::Check, other_way, &[first]);
        }
        if self.verify || record.spot_check {
            let one_way = votes.iter().all(|vote| vote.way == first.way);
            let one_worker = votes.iter().all(|vote| vote.worker == first.worker);
            if one_way || self.verify && one_worker && (self.has_other)(&first.worker) {
                return want(Purpose::Check, other_way, &[first]);
            }
        }
        Verdict::Settled(votes)
    }
}

/// Asks the very same question again, one way after the other, until each has a majority.
fn mismatch<'r>(votes: &[&'r Vote]) -> Verdict<'r> {
    let unanimous = |way: Way| {
        let cast: Vec<&Vote> = votes.iter().copied().filter(|vote| vote.way() == way).collect();
        let agreeing = |with: &Vote| -> Vec<&Vote> {
            cast.iter().copied().filter(|vote| vote.answer == with.answer).collect()
        };
        let majority =
            cast.iter().map(|vote| agreeing(vote)).max_by_key(Vec::len).unwrap_or_default();
        if majority.len() < 2 || majority.len() * 2 <= cast.len() {
            let hopeless = cast.len() >= MOST_VOTES;
            return Err(if hopeless {
                Verdict::Undecided
            } else {
                want(Purpose::Vote, way, &cast)
            });
        }
        match cast.iter().find(|vote| vote.answer != majority[0].answer) {
            Some(loser) => Err(Verdict::Outvoted { loser, majority }),
            None => Ok(answer_of(majority[0])),
        }
    };
    match unanimous(Way::First).and_then(|first| Ok((first, unanimous(Way::Second)?))) {
        Ok((first, second)) => Verdict::Disputed(first, second),
        Err(verdict) => verdict,
    }
}

#[cfg(test)]
mod tests {
    use qfarm_proto::pb::Counts;

    use super::*;

    /// Each vote is a worker's letter, the way (1 or 2), `=`, and its count.
    fn verdict(votes: &str, verify: bool, company: bool) -> String {
        let vote = |text: &str| Vote {
            worker: text[..1].to_owned(),
            way: if &text[1..2] == "1" { Way::First } else { Way::Second }.into(),
            answer: Some(Counts::new(&[text[3..].parse().unwrap()]).into()),
            ..Vote::default()
        };
        let record = UnitRecord {
            votes: votes.split_whitespace().map(vote).collect(),
            ..Default::default()
        };
        let mut standings = Standings::default();
        standings.entry("q").quarantines = 1;
        match (Judge {
            standings: &standings,
            verify,
            has_other: &|_| company,
            lacks_blob: &|_| false,
        })
        .verdict(&record)
        {
            Verdict::Wanted(want) => {
                format!("{:?} {} not {}", want.purpose, want.way, want.voters.concat())
            }
            Verdict::Settled(_) => "settled".into(),
            Verdict::Outvoted { loser, .. } => format!("{} outvoted", loser.worker),
            Verdict::Disputed(..) => "disputed".into(),
            Verdict::Undecided => "undecided".into(),
        }
    }

    #[test]
    fn an_answer_is_checked_the_other_way_and_by_another_worker() {
        assert_eq!(verdict("a1=5", false, true), "settled");
        assert_eq!(verdict("a1=5", true, true), "Check second not a");
        assert_eq!(verdict("a1=5 b1=5", true, true), "Check second not a");
        assert_eq!(verdict("a1=5 b2=5", true, true), "settled");
        assert_eq!(verdict("a1=5 a2=5", true, false), "settled");
        assert_eq!(verdict("a1=5 a2=5", true, true), "Check second not a");
    }

    #[test]
    fn a_mismatch_is_put_to_the_vote() {
        assert_eq!(verdict("a1=6 b2=5", false, true), "Vote first not a");
        assert_eq!(verdict("a1=6 b2=5 b1=5", false, true), "Vote first not ab");
        assert_eq!(verdict("a1=6 b2=5 b1=5 c1=5", false, true), "a outvoted");
        assert_eq!(verdict("a1=6 b2=5 b1=6", false, true), "Vote second not b");
        assert_eq!(verdict("a1=6 b2=5 b1=6 a2=6 c2=6", false, true), "b outvoted");
        assert_eq!(verdict("a1=6 b2=5 b1=6 a2=5", false, true), "disputed");
        assert_eq!(
            verdict("a1=1 b1=2 c1=3 d1=4 e1=5 f1=6 g1=7 h1=8 i1=9", false, true),
            "undecided"
        );
    }

    #[test]
    fn void_votes_count_for_nothing() {
        assert_eq!(verdict("q1=6", false, true), "Answer first not ");
        assert_eq!(verdict("q1=6 b2=5", true, true), "Check first not b");
    }
}
