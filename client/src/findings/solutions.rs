//! Solutions as text and as JSON.

use qfarm_kinds::solving::{title, winner_of};
use qfarm_proto::pb::{Attempt, Confirmation, Method, MoveValue, Solution, SolveOutcome, Winner};
use qfarm_proto::{mebibytes_up, words};
use qfarm_rules::{Player, Position};
use qfarm_text::Spelling;
use qfarm_text::figures::{count_of, magnitude};
use serde_json::{Value, json};

/// Player 1's, and Player 2's.
pub fn hands(position: &Position) -> [u8; 2] {
    Player::ALL.map(|player| position.walls_in_hand(player))
}

/// Of the proof that has found the winner, or has failed to.
pub fn proof_nodes(solution: &Solution) -> Option<u64> {
    let is_own_proof = |attempt: &&Attempt| !attempt.is_check && attempt.method() == Method::Proof;
    let has_bearing = solution.method() == Method::Proof || solution.winner() == Winner::Unknown;
    solution.attempts.iter().find(is_own_proof).filter(|_| has_bearing).map(|proof| proof.nodes)
}

/// While the winner is unknown: for each player, the plies before which it has no forced win.
pub fn bounds(solution: &Solution) -> Option<[u32; 2]> {
    let bounds = [solution.player1_not_before, solution.player2_not_before];
    (solution.winner() == Winner::Unknown && bounds != [0, 0]).then_some(bounds)
}

/// How the winner was confirmed, in a word.
pub fn verified(solution: &Solution) -> Option<&'static str> {
    match solution.confirmation() {
        Confirmation::None => None,
        Confirmation::Audit => Some("audit"),
        Confirmation::Proof => Some("proof"),
        Confirmation::Retrograde => Some("retrograde"),
        Confirmation::SecondProof => Some("second-proof"),
    }
}

/// For the player who makes the move.
fn value(mv: &MoveValue, position: &Position) -> &'static str {
    match mv.winner() {
        Winner::Unknown => "unknown",
        Winner::Draw => "draw",
        winner if winner == winner_of(position.turn()) => "win",
        Winner::Player1 | Winner::Player2 => "loss",
    }
}

/// Such as `win` or `loss in 12`.
pub fn describe_move(mv: &MoveValue, position: &Position) -> String {
    let depth = if mv.depth > 0 { format!(" in {}", mv.depth) } else { String::new() };
    format!("{}{depth}", value(mv, position))
}

/// Such as `proof for 1.20 M nodes, then retrograde in 154 MiB`.
pub fn describe_attempts(solution: &Solution) -> String {
    let describe = |attempt: &Attempt| match attempt.method() {
        Method::Retrograde if attempt.from_tables => "from kept tables".into(),
        Method::Retrograde if let Some(shards) = attempt.shards => format!(
            "retrograde in {} and {} of disk",
            count_of(shards.count, "shard"),
            mebibytes_up(shards.most_bytes)
        ),
        Method::Retrograde => format!("retrograde in {}", mebibytes_up(attempt.memory)),
        method => format!("{method} for {} nodes", magnitude(attempt.nodes as f64)),
    };
    solution.attempts.iter().map(describe).collect::<Vec<_>>().join(", then ")
}

/// The same in a sentence, or for many solutions as a count.
pub fn describe_checks(outcome: &SolveOutcome) -> String {
    let [solution] = &outcome.solutions[..] else { return count_checks(outcome) };
    let audited = solution.attempts.iter().map(|attempt| attempt.audited).max().unwrap_or(0);
    let audit = match audited {
        0 => "the tables were audited as they were made".into(),
        _ => format!("an audit of {} finds no fault", count_of(audited, "position")),
    };
    let check = solution.attempts.iter().find(|attempt| attempt.is_check);
    match (solution.confirmation(), check) {
        (Confirmation::None, _) => "none".into(),
        (Confirmation::Audit, Some(proof)) => {
            format!("{audit}; a proof had not ended after {} nodes", magnitude(proof.nodes as f64))
        }
        (Confirmation::Audit, _) if solution.winner() == Winner::Draw => {
            format!("{audit}; no proof can show a draw")
        }
        (Confirmation::Audit, _) => audit,
        (Confirmation::Proof, proof) => {
            format!("a proof of depth {} agrees, and {audit}", proof.map_or(0, |proof| proof.depth))
        }
        (Confirmation::Retrograde, _) => format!("a retrograde solve agrees, and {audit}"),
        (Confirmation::SecondProof, _) => {
            "a second proof, with no shortcuts, agrees; a retrograde solve would take too much"
                .into()
        }
    }
}

fn count_checks(outcome: &SolveOutcome) -> String {
    let count = |kinds: &[Confirmation]| {
        outcome.solutions.iter().filter(|cell| kinds.contains(&cell.confirmation())).count() as u64
    };
    let counts = [
        (count(&[Confirmation::Proof, Confirmation::Retrograde]), "both methods"),
        (count(&[Confirmation::Audit]), "an audit"),
        (count(&[Confirmation::SecondProof]), "a second proof"),
    ];
    let counts = counts.into_iter().filter(|&(cells, _)| cells > 0);
    let counts: Vec<_> =
        counts.map(|(n, how)| format!("{} by {how}", count_of(n, "cell"))).collect();
    if counts.is_empty() { "none".into() } else { counts.join(", ") }
}

/// With its moves in another notation. In the line, a move of two words has a hyphen.
pub fn respelled(solution: &Solution, spelling: Spelling) -> Solution {
    let mut solution = solution.clone();
    let moves = solution.moves.iter_mut().map(|value| &mut value.r#move);
    moves.chain([&mut solution.r#move]).for_each(|mv| *mv = spelling.translate(mv));
    let line = solution.line.split_whitespace().map(|mv| spelling.translate(mv).replace(' ', "-"));
    solution.line = words(line);
    solution
}

/// As in `solve --json`.
pub fn to_json(solution: &Solution, position: &Position) -> Value {
    let board = position.board();
    let hands = hands(position);
    let length = |depth: u32| (depth > 0).then_some(depth);
    let moves = solution.moves.iter().map(
        |mv| json!({ "move": mv.r#move, "value": value(mv, position), "depth": length(mv.depth) }),
    );
    let [first, second] = bounds(solution).map_or([None; 2], |bounds| bounds.map(length));
    json!({
        "width": board.width(),
        "height": board.height(),
        "walls": (hands[0] == hands[1]).then_some(hands[0]),
        "walls_in_hand": hands,
        "board": board.to_string(),
        "fen": position.fen(),
        "turn": title(winner_of(position.turn())),
        "winner": title(solution.winner()),
        "method": (!solution.attempts.is_empty()).then(|| solution.method().to_string()),
        "move": Some(&solution.r#move).filter(|mv| !mv.is_empty()),
        "depth": length(solution.depth),
        "nodes": proof_nodes(solution).map(|nodes| nodes.to_string()),
        "player1_not_before": first,
        "player2_not_before": second,
        "verified": verified(solution),
        "line": (!solution.line.is_empty()).then(|| Vec::from_iter(solution.line.split(' '))),
        "moves": (!solution.moves.is_empty()).then(|| moves.collect::<Vec<_>>()),
    })
}
