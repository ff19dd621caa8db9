//! The score and the depth in the `info` lines of an engine that is thinking.

use qfarm_engine::play::Opinion;
use qfarm_engine::search::Score;
use serde_json::Value;

/// Scores beyond this are taken for a win that the engine does not count the moves of.
const MOST_POINTS: i64 = 9_999;
const LONGEST_MATE: i64 = 400;

/// Takes in any line that the engine has printed.
pub(super) fn hear(opinion: &mut Opinion, line: &str) {
    let words = Vec::from_iter(line.split_whitespace());
    let (depth, points, mate) = match words[..] {
        ["info", "json", ..] => {
            let facts: Value =
                line.find('{').and_then(|at| line[at..].parse().ok()).unwrap_or_default();
            (facts["searchDepth"].as_i64(), facts["rootScore"].as_i64(), None)
        }
        ["info", "string", ..] => return,
        ["info", ..] => {
            let after =
                |name| words.windows(2).find(|pair| pair[0] == name)?[1].parse::<i64>().ok();
            if after("multipv").is_some_and(|rank| rank > 1) {
                return;
            }
            (after("depth"), after("cp").or(after("score")), after("mate"))
        }
        _ => return,
    };
    let by_points = points.map(|points| Score::new(points.clamp(-MOST_POINTS, MOST_POINTS) as i32));
    let by_mate = mate.map(|moves| match moves.clamp(-LONGEST_MATE, LONGEST_MATE) {
        moves @ 1.. => Score::win_in(2 * moves as u32 - 1),
        moves => -Score::win_in(2 * moves.unsigned_abs() as u32),
    });
    opinion.score = by_mate.or(by_points).or(opinion.score);
    opinion.depth = depth.and_then(|depth| depth.try_into().ok()).or(opinion.depth);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_word_on_the_best_line_stands() {
        let heard = |lines: &[&str]| {
            let mut opinion = Opinion::default();
            lines.iter().for_each(|line| hear(&mut opinion, line));
            (opinion.score, opinion.depth)
        };
        let best = "info depth 7 multipv 1 score cp -35 nodes 9 pv e2";
        let chatter =
            ["info depth 7 multipv 2 score cp -90", "info string depth 9 cp 1", "info nodes 12"];
        assert_eq!(heard(&[&[best], &chatter[..]].concat()), (Some(Score::new(-35)), Some(7)));
        assert_eq!(heard(&[best, "info score mate 2"]), (Some(Score::win_in(3)), Some(7)));
        assert_eq!(heard(&["info score mate -2 depth -1"]), (Some(-Score::win_in(4)), None));
        assert_eq!(
            heard(&[r#"info json {"searchDepth": 4, "rootScore": 12}"#]),
            (Some(Score::new(12)), Some(4))
        );
    }
}
