use qfarm_proto::pb::{
    CountDifference, CountUnit, Ending, Job, Part, PartsUnit, PerftOutcome, PerftQuestion,
    SliceUnit, SuiteOutcome, SuiteQuestion,
};
use qfarm_proto::printable;

use super::plan::choice::{forecast, seconds};
use super::sorts::words_of;
use super::{Perft, are_stats, positions_of};
use crate::positions::describe;
use crate::{Diagram, Nodes, Report, Share, Words, of_difference};

/// Such as `perft 5 from the start of 9x9 with 10 walls`.
impl Words for PerftQuestion {
    fn words(&self) -> String {
        let root = Perft::try_from(self).map(|perft| perft.root);
        format!("perft {} from {}{}", self.depth, describe(root), words_of(self.last_move))
    }
}

impl Words for PerftOutcome {
    fn words(&self) -> String {
        printable(&self.nodes)
    }
}

impl Words for SuiteQuestion {
    fn words(&self) -> String {
        let (true, [first, .., last]) = (are_stats(&self.counts), &self.counts[..]) else {
            return format!("suite of {} counts", self.counts.len());
        };
        let deeper = if last.depth == first.depth {
            String::new()
        } else {
            format!(", to depth {}", last.depth)
        };
        format!("statistics of {}{deeper}", first.words())
    }
}

impl Words for SuiteOutcome {
    fn words(&self) -> String {
        "counted".into()
    }
}

/// Such as `perft 3 from '…' on 9x9, and 255 more positions`.
impl Words for CountUnit {
    fn words(&self) -> String {
        let positions = positions_of(self);
        let Ok([first, rest @ ..]) = positions.as_deref() else {
            return "a malformed unit".into();
        };
        let count = format!("perft {} from '{}' on {}", self.depth, first.fen(), first.board());
        let count = count + &words_of(self.last_move);
        if rest.is_empty() { count } else { format!("{count}, and {} more positions", rest.len()) }
    }
}

/// Such as `12 parts of perft 9 from '…' on 9x9`.
impl Words for PartsUnit {
    fn words(&self) -> String {
        let PartsUnit { board, fen, depth, parts, last_move } = self;
        let ending = words_of(*last_move);
        let noun = if parts.len() == 1 { "part" } else { "parts" };
        printable(&format!(
            "{} {noun} of perft {depth} from '{fen}' on {board}{ending}",
            parts.len()
        ))
    }
}

/// Such as `the lines whose first walls are d1h`.
pub(super) fn lines_of(slice: &SliceUnit) -> String {
    let lines: String = match (slice.first_walls.as_str(), slice.has_no_others) {
        ("", false) => "all lines".into(),
        ("", true) => "the lines with no wall".into(),
        (walls, false) => format!("the lines whose first walls are {walls}"),
        (walls, true) => format!("the lines whose only walls are {walls}"),
    };
    lines + &words_of(slice.last_move)
}

impl Words for SliceUnit {
    fn words(&self) -> String {
        let SliceUnit { board, fen, depth, .. } = self;
        printable(&format!("{} of perft {depth} from '{fen}' on {board}", lines_of(self)))
    }
}

/// Such as `the lines with 8 wall moves that cut off Player 2 on e8, with d8v, without e7h`.
impl Words for Part {
    fn words(&self) -> String {
        let Part { walls, pawns, required, forbidden, .. } = self;
        let ending = match self.ending() {
            Ending::Legal => format!("are legal and end on {pawns}"),
            Ending::Any => "need not leave a route".into(),
            Ending::SecondCut => format!("cut off Player 2 on {pawns}"),
            Ending::OnlyFirstCut => format!("end on {pawns} and cut off only Player 1"),
        };
        let mut words = format!("the lines with {walls} wall moves that {ending}");
        for (word, walls) in [("with", required), ("without", forbidden)] {
            if !walls.is_empty() {
                words += &format!(", {word} {walls}");
            }
        }
        printable(&words)
    }
}

/// Such as `perft 1 from '…' on 9x9: 130 against 131`.
impl Words for CountDifference {
    fn words(&self) -> String {
        let CountDifference { board, fen, depth, first, second, part, between_methods } = self;
        let part = if part.is_empty() { String::new() } else { format!(", {part}") };
        let counts = match between_methods {
            true => format!("{first} by tree against {second} by sets"),
            false => format!("{first} against {second}"),
        };
        printable(&format!("perft {depth} from '{fen}' on {board}{part}: {counts}"))
    }
}

fn explain_dispute(job: &Job) -> String {
    format!(
        "two ways of counting each repeat their own answer.\nThe smallest position that shows it is {}",
        of_difference(job.dispute.as_ref())
    )
}

impl Report for PerftQuestion {
    fn command(&self) -> &'static str {
        "perft"
    }

    fn forecast(&self) -> Option<f64> {
        Some(seconds(&self.try_into().ok()?))
    }

    fn share_done(&self, job: &Job) -> Option<Share> {
        Some(Share::of_units(job))
    }

    fn share_checked(&self, job: &Job) -> Share {
        Share::of_checked_units(job)
    }

    fn nodes_are(&self) -> Nodes {
        Nodes::TheResult
    }

    fn diagram(&self, _: &Job) -> Option<Diagram> {
        Some(Diagram { position: Perft::try_from(self).ok()?.root, lines: Vec::new() })
    }

    fn explain_dispute(&self, job: &Job) -> String {
        explain_dispute(job)
    }
}

impl Report for SuiteQuestion {
    fn command(&self) -> &'static str {
        "suite"
    }

    fn forecast(&self) -> Option<f64> {
        Some(forecast(self.counts.iter().flat_map(Perft::try_from).collect()))
    }

    fn share_done(&self, job: &Job) -> Option<Share> {
        Some(Share::of_units(job))
    }

    fn share_checked(&self, job: &Job) -> Share {
        Share::of_checked_units(job)
    }

    fn nodes_are(&self) -> Nodes {
        Nodes::TheWork
    }

    fn diagram(&self, _: &Job) -> Option<Diagram> {
        None
    }

    fn explain_dispute(&self, job: &Job) -> String {
        explain_dispute(job)
    }
}
