//! Counts by the sort of their last move, at one depth or several.

use qfarm_client::{Error, Finished, Result};
use qfarm_kinds::counting::{Perft, are_stats, counts_in, method_in_suite};
use serde_json::{Map, Value, json};

use super::suite::counts;
use super::work::{Form, unknown_kind, with_work};
use crate::terminal::output::{print, print_json, table};

/// In the order of the counts.
const SORTS: [&str; 6] =
    ["steps", "jumps", "side_jumps", "horizontal_walls", "vertical_walls", "wins"];

struct Row {
    perft: Perft,
    nodes: u128,
    by_sort: [u128; SORTS.len()],
}

impl Row {
    /// The total and the sorts are counted apart, so this checks them all.
    fn adds_up(&self) -> bool {
        let [moves @ .., _wins] = self.by_sort;
        self.perft.depth == 0
            || moves.into_iter().try_fold(0, u128::checked_add) == Some(self.nodes)
    }

    fn json(&self) -> Value {
        let named = SORTS.iter().zip(self.by_sort);
        let stats =
            Map::from_iter(named.map(|(name, count)| ((*name).into(), count.to_string().into())));
        json!({
            "depth": self.perft.depth,
            "nodes": self.nodes.to_string(),
            "method": method_in_suite(self.perft).to_string(),
            "stats": stats,
        })
    }
}

fn rows(finished: &Finished) -> Result<Vec<Row>> {
    let job = &finished.job;
    let asked = job.question.as_ref().map_or(&[][..], counts_in);
    if !are_stats(asked) {
        return Err(Error::usage("this coordinator is too old for --stats"));
    }
    let counts = counts(finished)?;
    let (of_depths, _) = counts.as_chunks::<{ 1 + SORTS.len() }>();
    let row = |(question, &[nodes, ref by_sort @ ..]): (_, &[u128; 1 + SORTS.len()])| {
        let perft = Perft::try_from(question).map_err(|_| unknown_kind(job))?;
        let row = Row { perft, nodes, by_sort: *by_sort };
        if row.adds_up() {
            return Ok(row);
        }
        Err(Error::failed(format!(
            "the sorts of move do not add up to perft {}; `qfarm verify {}` finds the wrong count",
            perft.depth, job.id
        )))
    };
    asked.iter().step_by(1 + SORTS.len()).zip(of_depths).map(row).collect()
}

pub(crate) fn report(finished: &Finished, form: Form) -> Result<()> {
    let rows = rows(finished)?;
    let root = rows.first().ok_or_else(|| unknown_kind(&finished.job))?.perft.root;
    if form.json {
        let mut document = match &rows[..] {
            [row] => row.json(),
            _ => json!({ "depths": Vec::from_iter(rows.iter().map(Row::json)) }),
        };
        document["board"] = root.board().to_string().into();
        document["fen"] = root.fen().into();
        return print_json(&with_work(document, finished));
    }
    let names = SORTS.map(|name| name.replace('_', " "));
    if let [Row { nodes, by_sort, .. }] = &rows[..] {
        let lines = names.iter().zip(by_sort).map(|(name, count)| format!("{name}: {count}\n"));
        return print(format_args!("{}\nNodes searched: {nodes}", lines.collect::<String>()));
    }
    let header = cells("DEPTH".into(), "NODES".into(), names.map(|name| name.to_uppercase()));
    let line = |row: &Row| {
        let by_sort = row.by_sort.map(|count| count.to_string());
        cells(row.perft.depth.to_string(), row.nodes.to_string(), by_sort)
    };
    print(table([header].into_iter().chain(rows.iter().map(line))))
}

fn cells(
    depth: String,
    nodes: String,
    by_sort: [String; SORTS.len()],
) -> [String; 2 + SORTS.len()] {
    let [steps, jumps, side_jumps, horizontal, vertical, wins] = by_sort;
    [depth, nodes, steps, jumps, side_jumps, horizontal, vertical, wins]
}
