//! Compiles the `.proto` files without `protoc`, and gives their messages a JSON form.

use std::error::Error;
use std::path::PathBuf;

use prost::Message;

/// Messages that are a single `oneof kind`, which JSON shows without a wrapper.
const SUMS: [&str; 6] = ["Unit", "Answer", "Question", "Outcome", "Difference", "Entry"];
/// Every field of these must be present, so that one lost from an export is never guessed. A field
/// that is added later belongs in [`ADDED`], or older exports would not open.
const RECORDS: [&str; 63] = [
    "Network",
    "Contestant",
    "MatchQuestion",
    "SequentialTest",
    "MatchOutcome",
    "Effort",
    "Forfeit",
    "GameUnit",
    "PlayedGame",
    "SelfPlayQuestion",
    "SelfPlayOutcome",
    "SelfPlayUnit",
    "ScoredGames",
    "ScoredGame",
    "TreeUnit",
    "Ballots",
    "Ballot",
    "LineTally",
    "SuiteQuestion",
    "SuiteOutcome",
    "RetrogradeUnit",
    "Values",
    "ProofUnit",
    "Bounds",
    "SolveQuestion",
    "FrontierQuestion",
    "SolveOutcome",
    "Solution",
    "MoveValue",
    "Attempt",
    "LongUnit",
    "Game",
    "AnalyzeQuestion",
    "ReviewQuestion",
    "AnalysisLine",
    "AnalyzeOutcome",
    "ReviewOutcome",
    "ReviewedMove",
    "SearchUnit",
    "SearchProbe",
    "Findings",
    "Finding",
    "CountUnit",
    "PartsUnit",
    "Part",
    "CrossCheck",
    "PerftQuestion",
    "PerftOutcome",
    "DivideLine",
    "CountDifference",
    "Job",
    "Tally",
    "Contribution",
    "Failure",
    "Mismatch",
    "Standing",
    "WorkerStatus",
    "Session",
    "UnitRecord",
    "Vote",
    "StoreStats",
    "StoreAudit",
    "ImportReply",
];
/// Fields that an earlier format lacks.
const ADDED: [&str; 17] = [
    "AnalyzeQuestion.mcts",
    "AnalyzeQuestion.seed",
    "AnalyzeQuestion.second_opinion",
    "AnalyzeOutcome.second_opinion",
    "Tally.lines",
    "Tally.depths",
    "CrossCheck.has_lines",
    "Job.long_units",
    "AnalyzeQuestion.solved_by",
    "Job.so_far",
    "Job.spent_ms",
    "Tally.steps",
    "Tally.steps_done",
    "PerftQuestion.total_only",
    "CountDifference.part",
    "CountDifference.between_methods",
    "Tally.cross_check",
];
/// Fields whose JSON form is given by a module of `json.rs`.
const FIELDS: [(&str, &str); 19] = [
    ("Network.file", "base64"),
    ("Forfeit.end", "game_end"),
    ("PlayedGame.end", "game_end"),
    ("SolveQuestion.method", "method"),
    ("Solution.method", "method"),
    ("Solution.winner", "winner"),
    ("Solution.confirmation", "confirmation"),
    ("MoveValue.winner", "winner"),
    ("Attempt.method", "method"),
    ("Attempt.winner", "winner"),
    ("Part.ending", "ending"),
    ("CrossCheck.method", "method"),
    ("CountUnit.positions", "positions"),
    ("CountUnit.method", "method"),
    ("PerftQuestion.method", "method"),
    ("Job.state", "state"),
    ("Job.activity", "activity"),
    ("Job.priority", "priority"),
    ("Vote.way", "way"),
];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-changed=proto");
    let files = ["jobs", "work", "store"].map(|name| format!("qfarm/v1/{name}.proto"));
    let descriptors = protox::compile(files, ["proto"])?;
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    std::fs::write(out.join("descriptors.bin"), descriptors.encode_to_vec())?;

    let path = |name: &str| format!(".qfarm.v1.{name}");
    let serde =
        |how: &str| format!("#[derive(serde::Serialize, serde::Deserialize)] #[serde({how})]");
    let mut builder = tonic_prost_build::configure().message_attribute(
        path("Counts"),
        serde(r#"into = "crate::json::CountsText", try_from = "crate::json::CountsText""#),
    );
    for name in SUMS {
        builder = builder
            .message_attribute(path(name), serde("transparent"))
            .enum_attribute(path(name), serde(r#"rename_all = "snake_case""#));
    }
    for name in RECORDS {
        builder = builder.message_attribute(path(name), serde("deny_unknown_fields"));
    }
    for field in ADDED {
        builder = builder.field_attribute(path(field), "#[serde(default)]");
    }
    for (field, module) in FIELDS {
        let with = format!(r#"#[serde(with = "crate::json::{module}")]"#);
        builder = builder.field_attribute(path(field), with);
    }
    Ok(builder.compile_fds(descriptors)?)
}
