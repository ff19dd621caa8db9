//! Each move of some games, beside the best one.

use std::path::Path;

use qfarm_client::findings::{Review, Verdict, accuracy, lines};
use qfarm_client::{Finished, Result};
use qfarm_kinds::analysis::judging::Mistake;
use qfarm_proto::pb::{outcome, question};
use qfarm_rules::{Move, Notation, Player};
use qfarm_text::Spelling;
use qfarm_text::figures::count_of;
use qfarm_web::drawing::Ply;
use serde_json::{Value, json};

use super::work::{
    Form, nodes_searched, note_work, outcome_of, question_of, unknown_kind, with_work,
};
use crate::files;
use crate::terminal::output::{note, print, print_json, table};

fn to_table(review: &Review<'_>, spelling: Spelling) -> String {
    let header =
        ["PLY", "PLAYER", "MOVE", "SCORE", "BEST", "BEST SCORE", "LOSS", ""].map(String::from);
    let row = |verdict: &Verdict| {
        [
            verdict.ply.to_string(),
            verdict.before.turn().number().to_string(),
            lines::variation(&verdict.played, 1, spelling)
                + verdict.mistake().map_or("", Mistake::sign),
            lines::score(&verdict.played),
            lines::variation(&verdict.best, 1, spelling),
            lines::score(&verdict.best),
            verdict.loss.to_string(),
            verdict.mistake().map_or("", Mistake::word).to_owned(),
        ]
    };
    table(std::iter::once(header).chain(review.verdicts.iter().map(row)))
}

/// Such as `Turning point at ply 9: a3h?? takes Player 1 from level to behind (51% to 12%). …`
fn remark(review: &Review<'_>, verdict: &Verdict, spelling: Spelling) -> Option<String> {
    let Verdict { ply, before, played, best, .. } = verdict;
    let mv = lines::variation(played, 1, spelling) + verdict.mistake()?.sign();
    let shown = |line| match lines::percentage(line, review.version) {
        chance if chance == "-" => lines::score(line),
        chance => chance,
    };
    let change = format!("{} to {}", shown(best), shown(played));
    let what = match verdict.turn() {
        Some(turn) => {
            format!("Turning point at ply {ply}: {mv} takes {} {turn} ({change}).", before.turn())
        }
        None => format!("Ply {ply}: {mv} takes {} from {change}.", before.turn()),
    };
    let punishment = Some(spelling.line(verdict.punishment())).filter(|line| !line.is_empty());
    let punishment = punishment.map_or(String::new(), |line| format!(" It is punished by {line}."));
    Some(format!("{what}{punishment} Better is {}.", lines::variation(best, usize::MAX, spelling)))
}

fn summary(review: &Review<'_>, player: Player) -> String {
    let own = review.moves_of(player);
    let mean =
        own.clone().map(|verdict| verdict.loss).sum::<i32>() / own.clone().count().max(1) as i32;
    let marked = own.clone().filter(|verdict| verdict.mistake().is_some()).count() as u64;
    let accuracy =
        accuracy(own).map_or(String::new(), |share| format!("; accuracy {:.0}%", 100.0 * share));
    format!("{player}: a mean loss of {mean}, and {} marked{accuracy}", count_of(marked, "move"))
}

fn to_text(review: &Review<'_>, notation: Notation) -> String {
    let spelling = Spelling::new(notation, &review.game.start);
    let title = if review.title.is_empty() { String::new() } else { format!(": {}", review.title) };
    let remarks = |review: &Review<'_>| {
        Vec::from_iter(
            review.verdicts.iter().filter_map(|verdict| remark(review, verdict, spelling)),
        )
    };
    let mut parts = vec![format!("Game {}{title}", review.number), to_table(review, spelling)];
    parts.extend(Player::ALL.map(|player| summary(review, player)));
    parts.extend(remarks(review));
    for line in &review.side_lines {
        parts
            .extend([format!("Side line from ply {}", line.skipped + 1), to_table(line, spelling)]);
        parts.extend(remarks(line));
    }
    parts.join("\n")
}

/// Prints a finished review, and writes its page to `html`.
pub(crate) fn report(
    finished: &Finished,
    form: Form,
    titles: &[String],
    html: Option<&Path>,
) -> Result<()> {
    let job = &finished.job;
    let (Some(question::Kind::Review(question)), Some(outcome::Kind::Review(outcome))) =
        (question_of(job), outcome_of(job))
    else {
        return Err(unknown_kind(job));
    };
    let nodes = nodes_searched(job);
    note_work(
        finished,
        &format!("{} reviewed", count_of(outcome.moves.len() as u64, "move")),
        nodes,
    );

    if question.edition == 0 {
        note!(
            "an earlier release searched each position apart, so its rows may disagree: after `qfarm jobs remove {}` it is reviewed anew",
            job.id
        );
    }
    let reviews = Review::all(question, outcome, titles).ok_or_else(|| unknown_kind(job))?;
    if let Some(path) = html {
        files::write(path, page(&reviews))?;
    }
    let notation = form.notation;
    if form.json {
        let games = Value::from_iter(reviews.iter().map(|review| review.to_json(notation)));
        return print_json(&with_work(
            json!({ "notation": notation.name(), "games": games, "nodes": nodes, "version": question.version }),
            finished,
        ));
    }
    print(reviews.iter().map(|review| to_text(review, notation)).collect::<Vec<_>>().join("\n\n"))
}

/// Each side line is shown like a game, after its own.
fn page(reviews: &[Review<'_>]) -> String {
    let shown = |review: &Review<'_>, name: String| {
        let ply = |(&played, verdict): (&Move, &Verdict)| Ply { played, better: verdict.better() };
        let mut analysis = review.to_json(Notation::Modern);
        analysis["name"] = name.into();
        analysis["side_lines"].take();
        qfarm_web::review::Game {
            start: review.game.start,
            plies: review.game.moves.iter().zip(&review.verdicts).map(ply).collect(),
            analysis,
        }
    };
    let mut games = Vec::new();
    for review in reviews {
        games.push(shown(review, format!("Game {}", review.number)));
        let name = |line: &Review<'_>| {
            format!("Game {}, side line from ply {}", line.number, line.skipped + 1)
        };
        games.extend(review.side_lines.iter().map(|line| shown(line, name(line))));
    }
    qfarm_web::review::page(&games)
}
