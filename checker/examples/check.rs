//! The checker by itself: `cargo run --release --example check FILE`.

use std::fs::File;
use std::process::ExitCode;

use qfarm_checker::{CACHE_BYTES, Refusal, check};

fn main() -> ExitCode {
    let Some(path) = std::env::args_os().nth(1) else {
        eprintln!("usage: check FILE");
        return ExitCode::from(2);
    };
    let file = File::open(path).map_err(Refusal::from);
    match file.and_then(|file| check(file, CACHE_BYTES, &mut |_| {})) {
        Ok(theorem) => {
            println!("{theorem}");
            ExitCode::SUCCESS
        }
        Err(refusal) => {
            eprintln!("{refusal}");
            ExitCode::from(if matches!(refusal, Refusal::Unproved(_)) { 1 } else { 2 })
        }
    }
}
