//! Gives a JSON form to the messages that exports and commands show.

use std::collections::BTreeSet;

use prost_types::field_descriptor_proto::Type;
use prost_types::{DescriptorProto, FieldDescriptorProto, FileDescriptorSet};
use tonic_prost_build::Builder;

use crate::{PACKAGE, is_sum, messages, type_of};

/// These have a JSON form, and so has every message in them.
const ROOTS: [&str; 7] =
    ["Entry", "WorkerStatus", "StoreStats", "StoreAudit", "ImportReply", "BookSize", "KeptTables"];

/// Fields that an earlier format lacks. All others must be present, so that one lost from an export
/// is never guessed. A field that is added to a released message belongs here.
const ADDED: &[&str] = &[
    "AnalyzeOutcome.second_opinion",
    "AnalyzeQuestion.also",
    "AnalyzeQuestion.edition",
    "AnalyzeQuestion.in_teams",
    "AnalyzeQuestion.mcts",
    "AnalyzeQuestion.only",
    "AnalyzeQuestion.overturned_by",
    "AnalyzeQuestion.second_opinion",
    "AnalyzeQuestion.seed",
    "AnalyzeQuestion.solved_by",
    "Attempt.from_tables",
    "Attempt.shards",
    "Contestant.book",
    "Contestant.book_margin",
    "Contestant.clock_ms",
    "Contestant.increment_ms",
    "Contestant.level",
    "Contestant.workers",
    "CountDifference.between_methods",
    "CountDifference.part",
    "CountUnit.last_move",
    "CrossCheck.has_lines",
    "CrossCheck.other_code",
    "Effort.overruns",
    "FrontierQuestion.disk",
    "GameUnit.opening_seed",
    "GameUnit.resignation",
    "GameUnit.speed",
    "GameUnit.truce",
    "Job.label",
    "Job.long_units",
    "Job.pace",
    "Job.played",
    "Job.recalled_from",
    "Job.rests_on",
    "Job.so_far",
    "Job.spent_ms",
    "MatchOutcome.least_scale",
    "MatchOutcome.most_scale",
    "MatchOutcome.pairings",
    "MatchQuestion.drawn",
    "MatchQuestion.is_gauntlet",
    "MatchQuestion.others",
    "MatchQuestion.resignation",
    "MatchQuestion.speed",
    "MatchQuestion.truce",
    "PartsUnit.last_move",
    "PerftQuestion.last_move",
    "PerftQuestion.total_only",
    "PlayedGame.notes",
    "PlayedGame.scale",
    "ReviewQuestion.edition",
    "ReviewQuestion.from_tables",
    "ReviewQuestion.known",
    "ReviewQuestion.side_lines",
    "ReviewedMove.nodes",
    "ReviewedMove.runner_up",
    "ScoredGame.board",
    "SelfPlayQuestion.board",
    "SelfPlayQuestion.fen",
    "SelfPlayUnit.board",
    "SelfPlayUnit.fen",
    "SequentialTest.is_exact",
    "ShardUnit.certifies",
    "SliceUnit.last_move",
    "Solution.certificate",
    "Solution.line",
    "Solution.tables",
    "Solution.unasked_moves",
    "SolveQuestion.certify",
    "SolveQuestion.from_tables",
    "SolveQuestion.keep",
    "SolveQuestion.shard_bytes",
    "Standing.heard_since_ms",
    "Tally.builds",
    "Tally.busy_us",
    "Tally.cross_check",
    "Tally.depths",
    "Tally.lines",
    "Tally.steps",
    "Tally.steps_done",
    "Values.line",
    "Vote.busy_us",
    "Vote.informants",
    "Written.has_exits",
    "Written.positions",
    "Written.samples",
];

pub(crate) fn derive(
    mut builder: Builder,
    descriptors: &FileDescriptorSet,
) -> Result<Builder, String> {
    let serde =
        |how: &str| format!("#[derive(serde::Serialize, serde::Deserialize)] #[serde({how})]");
    for message in shown(descriptors)? {
        let path = format!("{PACKAGE}{}", message.name());
        if message.name() == "Counts" {
            let how = r#"into = "crate::json::CountsText", try_from = "crate::json::CountsText""#;
            builder = builder.message_attribute(path, serde(how));
        } else if is_sum(message) {
            builder = builder
                .message_attribute(&path, serde("transparent"))
                .enum_attribute(&path, serde(r#"rename_all = "snake_case""#));
        } else {
            builder = builder.message_attribute(&path, serde("deny_unknown_fields"));
            for field in &message.field {
                let Some(how) = spelling(field) else { continue };
                builder = builder.field_attribute(
                    format!("{path}.{}", field.name()),
                    format!("#[serde({how})]"),
                );
            }
        }
    }
    for field in ADDED {
        builder = builder.field_attribute(format!("{PACKAGE}{field}"), "#[serde(default)]");
    }
    Ok(builder)
}

fn shown(descriptors: &FileDescriptorSet) -> Result<Vec<&DescriptorProto>, String> {
    let mut found = Vec::new();
    let mut seen = BTreeSet::from(ROOTS);
    let mut due = Vec::from(ROOTS);
    while let Some(name) = due.pop() {
        let message = messages(descriptors).find(|message| message.name() == name);
        let message = message.ok_or(format!("there is no message {name}"))?;
        let inner = message.field.iter().filter(|field| field.r#type() == Type::Message);
        due.extend(inner.filter_map(type_of).filter(|name| seen.insert(name)));
        found.push(message);
    }
    Ok(found)
}

/// The functions of `src/json.rs` that write and read a field, unless it is written as it is.
fn spelling(field: &FieldDescriptorProto) -> Option<String> {
    match (field.r#type(), field.name()) {
        (Type::Enum, _) => type_of(field).map(|name| {
            format!(
                r#"serialize_with = "crate::json::write_name::<{name}, _>",
                deserialize_with = "crate::json::read_name::<{name}, _>""#
            )
        }),
        (Type::Bytes, "positions") => Some(r#"with = "crate::json::positions""#.into()),
        (Type::Bytes, _) => Some(r#"with = "crate::json::base64""#.into()),
        _ => None,
    }
}
