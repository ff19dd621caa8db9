//! The engine's batches, findings and lines as messages.

use qfarm_engine::search::{Aim, Batch, Evaluation, Finding, History, Line, Probe, Score};
use qfarm_proto::pb::{
    self, AnalysisLine, Answer, Difference, SearchProbe, SearchUnit, Unit, answer, difference, unit,
};
use qfarm_proto::{Game, words};

pub(super) fn game_of(history: &History) -> pb::Game {
    (&Game { start: *history.start(), moves: history.steps().to_vec() }).into()
}

pub(crate) fn unit_of(batch: &Batch, repeatable: bool, evaluation: &Evaluation) -> Unit {
    let probe = |&Probe { mv, aim }: &Probe| {
        let probe = SearchProbe { r#move: mv.to_string(), ..SearchProbe::default() };
        match aim {
            Aim::Score { depth, alpha, beta } => {
                SearchProbe { depth, alpha: alpha.value(), beta: beta.value(), ..probe }
            }
            Aim::Proof { claim, budget } => SearchProbe { claim: claim.value(), budget, ..probe },
        }
    };
    let (game, probes) = (Some(game_of(&batch.history)), batch.probes.iter().map(probe).collect());
    Unit {
        kind: Some(unit::Kind::Search(SearchUnit {
            game,
            probes,
            repeatable,
            version: evaluation.version(),
        })),
    }
}

/// Empty unless the answer fits the unit, as every stored one does.
pub(super) fn findings_of(unit: &Unit, answer: &Answer) -> Vec<Finding> {
    let (Some(unit::Kind::Search(unit)), Some(answer::Kind::Findings(found))) =
        (&unit.kind, &answer.kind)
    else {
        return Vec::new();
    };
    let finding = |(&pb::Finding { score, proven, nodes, .. }, variation)| Finding {
        score: Score::new(score),
        proven,
        nodes,
        variation,
    };
    found.findings.iter().zip(unit.variations(found).unwrap_or_default()).map(finding).collect()
}

pub(crate) fn answer_of(findings: Vec<Finding>) -> Answer {
    Answer::findings(
        findings.into_iter().map(|it| (it.score.value(), it.proven, it.nodes, it.variation)),
    )
}

pub(super) fn line_of(line: &Line, plies: usize) -> AnalysisLine {
    let &Line { score, proven, complexity, depth, .. } = line;
    AnalysisLine {
        variation: words(line.variation.iter().take(plies)),
        score: score.value(),
        proven,
        complexity,
        depth,
    }
}

/// The first finding on which two answers differ.
pub(crate) fn narrow(unit: &SearchUnit, first: &Answer, second: &Answer) -> Option<Difference> {
    let (Some(answer::Kind::Findings(first)), Some(answer::Kind::Findings(second))) =
        (&first.kind, &second.kind)
    else {
        return None;
    };
    let (first, second) = first.findings.iter().zip(&second.findings).find(|(a, b)| a != b)?;
    let [first, second] = [first, second]
        .map(|it| format!("{} in {} nodes by {}", Score::new(it.score), it.nodes, it.variation));
    Some(Difference {
        kind: Some(difference::Kind::Search(format!("{unit}: {first} against {second}"))),
    })
}
