//! The command as it was typed, by which people know its job.

use clap::{Args, Command};

use crate::options::job::JobOptions;

const MOST_CHARACTERS: usize = 300;

/// Without the options that say where and how a job runs: they are not the job's, and may be private.
pub(super) fn typed_command() -> String {
    without_job_options(std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()))
}

fn without_job_options(mut words: impl Iterator<Item = String>) -> String {
    let shared = JobOptions::augment_args(Command::new(""));
    let mut kept = Vec::new();
    while let Some(word) = words.next() {
        let name = word.strip_prefix("--").and_then(|option| option.split('=').next());
        match name.and_then(|name| shared.get_arguments().find(|arg| arg.get_long() == Some(name)))
        {
            Some(option) if option.get_action().takes_values() && !word.contains('=') => {
                words.next();
            }
            Some(_) => {}
            None => kept.push(quoted(word)),
        }
    }
    let command = kept.join(" ");
    match command.char_indices().nth(MOST_CHARACTERS) {
        Some((end, _)) => format!("{}…", &command[..end]),
        None => command,
    }
}

/// shlex also quotes commas and the like, which nobody would have typed so.
fn quoted(word: String) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-+=.,_/:@%".contains(c);
    match !word.is_empty() && word.chars().all(is_plain) {
        true => word,
        false => shlex::try_quote(&word).map_or(word.clone(), Into::into),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_asked_is_kept() {
        let typed = "match --store=s qfarm --json 'uci ./x' --blobs s3://key@host --sprt 0,10 --token-file t";
        let kept = without_job_options(shlex::split(typed).unwrap().into_iter());
        assert_eq!(kept, "match qfarm 'uci ./x' --sprt 0,10");
    }
}
