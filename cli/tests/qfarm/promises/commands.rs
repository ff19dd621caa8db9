//! Commands, arguments and flags, as `--help` gives them.

use super::facts::{Facts, assert_kept};
use super::program::Program;

/// Values that `--help` gives only in prose, by command and flag.
const VALUES: [(&str, &str, &str); 10] = [
    // The other instruction sets depend on the machine.
    ("perft", "--simd", "auto portable"),
    ("perft", "--memory", "512M 512m 512MB 512MiB 1G 1.5G 65536K 67108864"),
    ("perft", "--board", "2x3 9x9 5X5"),
    ("analyze", "--evaluation", "auto routes network"),
    ("analyze", "--nodes", "500000 500k 2M 2G 1.5M"),
    ("analyze", "--time", "100ms 90s 20m 8h 1h30m"),
    ("frontier", "--boards", "5x5,4x7 2-9x3"),
    ("frontier", "--walls", "0-10 1,2,5"),
    ("match", "--sprt", "0,10 0,12.5"),
    ("train", "--from", "network"),
];

#[test]
fn every_command_and_flag_is_kept() {
    assert_kept(["commands.tsv"], |program| {
        let mut facts = Facts::default();
        note_command(program, "", &mut facts);
        for (command, flag, values) in VALUES {
            // A value is parsed before the `--help` that follows it.
            let ask = |value: &str| program.run(&format!("{command} {flag} {value} --help")).status;
            assert_eq!(ask("nonsense"), Some(2), "{command} {flag}");
            let taken = values.split(' ').filter(|value| ask(value) == Some(0));
            facts.note(&format!("qfarm {command} {flag}"), taken.map(|value| format!("={value}")));
        }
        [facts]
    });
}

/// `words` is empty for the program itself, and otherwise starts with a space.
fn note_command(program: &Program, words: &str, facts: &mut Facts) {
    let help = program.run(&format!("{words} --help")).succeeded();
    let command = format!("qfarm{words}");
    let usage = help.lines().find(|line| line.starts_with("Usage:")).unwrap();
    facts.note(&command, []);
    let mut arguments = 0;
    for Entry { heading, syntax, text } in entries(&help) {
        if heading == "Commands:" {
            if syntax != "help" {
                note_command(program, &format!("{words} {syntax}"), facts);
            }
        } else if heading == "Arguments:" {
            arguments += 1;
            let name = format!("{command} argument {arguments}");
            facts.note(&name, syntax.starts_with('[').then(|| "optional".into()));
            facts.note(&name, syntax.ends_with("...").then(|| "repeats".into()));
            facts.note(&name, properties(&text));
        } else if syntax.starts_with('-') {
            let long = syntax.split(' ').find(|word| word.starts_with("--")).unwrap();
            let name = format!("{command} {long}");
            let is_required = usage.split(' ').any(|word| word == long);
            facts.note(&name, [if syntax.contains('<') { "value" } else { "switch" }.into()]);
            facts.note(&name, (!is_required).then(|| "optional".into()));
            facts.note(&name, syntax.split_once(", ").map(|(short, _)| short.into()));
            facts.note(&name, properties(&text));
        }
    }
}

/// One command, argument or flag in a help text.
struct Entry<'a> {
    heading: &'a str,
    /// Such as `-h, --help`, `--board <WxH>` or `[MOVE]...`.
    syntax: &'a str,
    /// Its description, on one line.
    text: String,
}

fn entries(help: &str) -> Vec<Entry<'_>> {
    /// Descriptions are indented further.
    const ENTRY_INDENT: usize = 6;
    let mut entries: Vec<Entry<'_>> = Vec::new();
    let mut heading = "";
    for line in help.lines().take_while(|line| !line.starts_with("Example")) {
        let content = line.trim_start();
        match line.len() - content.len() {
            _ if content.is_empty() => {}
            0 => heading = content,
            1..=ENTRY_INDENT => {
                let (syntax, text) = content.split_once("  ").unwrap_or((content, ""));
                entries.push(Entry { heading, syntax, text: text.trim().to_owned() });
            }
            _ => entries.last_mut().unwrap().text += &format!(" {content}"),
        }
    }
    entries
}

/// The variables, the default and the possible values that a description names.
fn properties(text: &str) -> Vec<String> {
    let bracket = |label: &str| text.split_once(label)?.1.split(']').next();
    let words = text.split(|letter: char| !letter.is_ascii_uppercase() && letter != '_');
    let variables = words.filter(|word| word.starts_with("QFARM_")).map(|name| format!("${name}"));
    // A default that is prose may be reworded.
    let is_prose = |value: &str| value.contains([' ', '_']) || value == "chosen";
    let default = bracket("[default: ").filter(|value| !is_prose(value));
    let listed = bracket("[possible values: ").into_iter().flat_map(|list| list.split(", "));
    // Values that have descriptions of their own stand as `- name: description`.
    let described = text.split_once("Possible values:").into_iter().flat_map(|(_, list)| {
        list.split(" - ").skip(1).map(|item| item.split([':', ' ']).next().unwrap())
    });
    variables
        .chain(default.map(|value| format!("default {value}")))
        .chain(listed.chain(described).map(|value| format!("={value}")))
        .collect()
}
