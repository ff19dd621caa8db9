//! How much of this machine a command may use.

use std::path::PathBuf;

use clap::Args;
use qfarm_client::Resources;
use qfarm_engine::InstructionSet;

use super::values::parse_size;

#[derive(Args)]
#[command(next_help_heading = "This machine")]
pub(crate) struct ResourceOptions {
    /// How many threads compute [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    #[arg(allow_negative_numbers = true)]
    threads: Option<u16>,
    /// The most memory for tables, such as 512M or 4G, taken as needed [default: half of all]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    memory: Option<u64>,
    /// Vector instructions: auto, portable, sse2, sse4.2, avx2, avx512 or neon [default: auto]
    #[arg(long, value_name = "NAME", env = "QFARM_SIMD")]
    simd: Option<InstructionSet>,
    /// Where whole retrograde solves keep checkpoints [default: in the store; a worker's in /var/tmp]
    #[arg(long, value_name = "DIR", env = "QFARM_SCRATCH")]
    scratch: Option<PathBuf>,
}

impl ResourceOptions {
    pub(crate) fn resources(&self) -> Resources {
        Resources {
            threads: self.threads.map(usize::from),
            memory: self.memory,
            instructions: self.simd,
            scratch: self.scratch.clone(),
            blobs: None,
        }
    }
}
