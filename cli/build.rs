//! Finds the commit for `--version`: `QFARM_COMMIT`, or else what git says, or else none.

use std::process::Command;

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").args(arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn commit_of_checkout() -> Option<String> {
    // Unpacked sources may lie within some other repository.
    git(&["ls-files", "--error-unmatch", "build.rs"])?;
    let moves_of_head = git(&["rev-parse", "--path-format=absolute", "--git-path", "logs/HEAD"]);
    if let Some(path) = moves_of_head.filter(|path| std::path::Path::new(path).exists()) {
        println!("cargo::rerun-if-changed={path}");
    }
    git(&["rev-parse", "--short=7", "HEAD"])
}

fn main() {
    println!("cargo::rerun-if-env-changed=QFARM_COMMIT");
    let given = std::env::var("QFARM_COMMIT").ok().filter(|commit| !commit.is_empty());
    let commit =
        given.or_else(commit_of_checkout).map_or(String::new(), |commit| format!(" ({commit})"));
    println!("cargo::rustc-env=QFARM_VERSION={}{commit}", env!("CARGO_PKG_VERSION"));
}
