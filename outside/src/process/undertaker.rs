//! Ends the engines of a qfarm that has died without doing so, as by SIGHUP or SIGKILL. They are in
//! process groups of their own, which no signal from a terminal reaches. Catching SIGHUP instead would
//! undo `nohup`.

use std::collections::BTreeSet;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex, PoisonError};

use rustix::process::Pid;

/// Each line lists all the groups. The input ends when this process does, however that is.
const SCRIPT: &str =
    r#"while read -r line; do groups=$line; done; [ -z "$groups" ] || kill -s KILL -- $groups"#;

struct Undertaker {
    /// `None` on a system without a shell.
    shell: Option<Child>,
    groups: BTreeSet<i32>,
}

static UNDERTAKER: LazyLock<Mutex<Undertaker>> = LazyLock::new(|| {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", SCRIPT]).process_group(0).current_dir("/");
    let shell =
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok();
    Mutex::new(Undertaker { shell, groups: BTreeSet::new() })
});

fn change(edit: impl FnOnce(&mut BTreeSet<i32>) -> bool) {
    let Undertaker { shell, groups } =
        &mut *UNDERTAKER.lock().unwrap_or_else(PoisonError::into_inner);
    if edit(groups)
        && let Some(input) = shell.as_mut().and_then(|shell| shell.stdin.as_mut())
    {
        let line = qfarm_proto::words(groups.iter().map(|group| -group)) + "\n";
        let _ = input.write_all(line.as_bytes());
    }
}

pub(super) fn watch(leader: Pid) {
    change(|groups| groups.insert(leader.as_raw_pid()));
}

/// Must come before the leader is reaped, after which its id may pass to another process.
pub(super) fn forget(leader: Pid) {
    change(|groups| groups.remove(&leader.as_raw_pid()));
}
