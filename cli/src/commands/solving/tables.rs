//! `tables`: what `solve --keep` has kept.

use clap::{Args, Subcommand};
use qfarm_client::{Farm, Result};
use qfarm_kinds::solving::title;
use qfarm_proto::pb::{KeptTables, Tables};
use qfarm_proto::printable;
use qfarm_text::figures::mebibytes;
use serde_json::{Value, json};

use crate::asking::Visit;
use crate::options::farm::FarmOptions;
use crate::terminal::output::{print, print_json, table};

#[derive(Args)]
#[command(after_help = "\
Examples:
  qfarm solve 5 5 5 --keep
  qfarm tables
  qfarm tables remove 1

With tables, lookup, solve, analyze, review and engine know the value of every move that can follow.")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print one JSON document
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    farm: FarmOptions,
}

#[derive(Subcommand)]
enum Command {
    /// Show each position whose tables are kept (the default)
    List,
    /// Remove the tables of a job, and that job
    Remove {
        /// As the list has it
        job: u64,
    },
}

pub(crate) async fn run(Arguments { command, json, farm }: Arguments) -> Result<()> {
    farm.check_store_exists()?;
    let visit = Visit::to(&farm);
    match command {
        None | Some(Command::List) => {
            let all = visit.run(async |farm: &mut Farm| farm.tables().await).await?;
            match json {
                true => print_json(&json!({ "tables": Vec::from_iter(all.iter().map(to_json)) })),
                false if all.is_empty() => {
                    print("there are no tables: `qfarm solve --keep` makes some")
                }
                false => print(to_table(&all)),
            }
        }
        Some(Command::Remove { job }) => {
            let removed = visit.run(async |farm: &mut Farm| farm.remove_tables(job).await).await?;
            match json {
                true => print_json(&to_json(&removed)),
                false => print(format_args!(
                    "removed {} of tables",
                    mebibytes(tables_of(&removed).bytes)
                )),
            }
        }
    }
}

fn tables_of(kept: &KeptTables) -> Tables {
    kept.tables.clone().unwrap_or_default()
}

fn layers(tables: &Tables) -> usize {
    tables.passes.first().map_or(0, |pass| pass.layers.len())
}

fn to_json(kept: &KeptTables) -> Value {
    let tables = tables_of(kept);
    json!({
        "job": kept.job,
        "board": tables.board,
        "fen": tables.fen,
        "winner": title(kept.winner()),
        "layers": layers(&tables),
        "bytes": tables.bytes,
    })
}

fn to_table(all: &[KeptTables]) -> String {
    let header = ["JOB", "BOARD", "WINNER", "LAYERS", "SIZE", "POSITION"].map(String::from);
    let row = |kept: &KeptTables| {
        let tables = tables_of(kept);
        [
            kept.job.to_string(),
            printable(&tables.board),
            title(kept.winner()).to_owned(),
            layers(&tables).to_string(),
            mebibytes(tables.bytes),
            printable(&tables.fen),
        ]
    };
    table(std::iter::once(header).chain(all.iter().map(row)))
}
