//! Findings as bytes. docs/book.md has the layout, which never changes.

use qfarm_engine::search::Score;
use qfarm_rules::{Move, Orientation, Position, Square, Wall};

use crate::finding::{Certainty, Estimate, Finding, MOST_EFFORT, code_of};
use crate::value::UNPROVEN;

const NO_REST: i16 = i16::MAX;
const CERTAINTIES: [Certainty; 3] = [Certainty::Ceiling, Certainty::Searched, Certainty::Proven];
const CERTAINTY_SHIFT: u8 = 6;

/// Why bytes are no book, or no findings.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Damage(pub(crate) String);

impl Damage {
    pub(crate) fn because(reason: impl ToString) -> Damage {
        Damage(reason.to_string())
    }
}

pub(crate) fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], Damage> {
    let (&taken, rest) = bytes.split_first_chunk().ok_or_else(cut_short)?;
    *bytes = rest;
    Ok(taken)
}

pub(crate) fn take_slice<'b>(bytes: &mut &'b [u8], length: usize) -> Result<&'b [u8], Damage> {
    bytes.split_off(..length).ok_or_else(cut_short)
}

pub(crate) fn cut_short() -> Damage {
    Damage::because("it is cut short")
}

pub(crate) fn move_of(code: u8) -> Result<Move, Damage> {
    let mv = match code.checked_sub(128) {
        Some(cell) => Square::new(cell % 9, cell / 9).map(Move::Pawn),
        None => {
            let orientation =
                if code < 64 { Orientation::Horizontal } else { Orientation::Vertical };
            Wall::new(code % 8, code / 8 % 8, orientation).map(Move::Wall)
        }
    };
    mv.ok_or_else(|| Damage(format!("{code} is no move")))
}

impl Finding {
    /// Appends it to `bytes`.
    pub fn encode(&self, bytes: &mut Vec<u8>) {
        self.position.encode(bytes);
        bytes.extend(self.rest.unwrap_or(NO_REST).to_le_bytes());
        bytes.extend([self.effort, self.left_out, self.moves.len() as u8]);
        for &(mv, Estimate { score, depth, effort, certainty }) in &self.moves {
            let [low, high] = score.to_le_bytes();
            bytes.extend([
                code_of(mv),
                low,
                high,
                depth,
                (certainty as u8) << CERTAINTY_SHIFT | effort,
            ]);
        }
    }

    /// Some findings, end to end.
    pub fn encode_all<'f>(findings: impl IntoIterator<Item = &'f Finding>) -> Vec<u8> {
        let mut bytes = Vec::new();
        findings.into_iter().for_each(|finding| finding.encode(&mut bytes));
        bytes
    }

    /// The reverse of that, if all moves are legal and all scores in range.
    pub fn decode_all(mut bytes: &[u8]) -> Result<Vec<Finding>, Damage> {
        std::iter::from_fn(|| (!bytes.is_empty()).then(|| Finding::decode(&mut bytes)?.checked()))
            .collect()
    }

    /// Its moves are not [checked](Finding::checked).
    pub(crate) fn decode(bytes: &mut &[u8]) -> Result<Finding, Damage> {
        let position = Position::decode(bytes).map_err(Damage::because)?;
        let rest = Some(i16::from_le_bytes(take(bytes)?)).filter(|&rest| rest != NO_REST);
        let [effort, left_out, count] = take(bytes)?;
        let mut moves = Vec::with_capacity(count.into());
        for _ in 0..count {
            let [code, low, high, depth, both] = take(bytes)?;
            let certainty = CERTAINTIES.get(usize::from(both >> CERTAINTY_SHIFT));
            let certainty =
                *certainty.ok_or_else(|| Damage::because("a score is of no known sort"))?;
            let score = i16::from_le_bytes([low, high]);
            moves.push((
                move_of(code)?,
                Estimate { score, depth, effort: both & MOST_EFFORT, certainty },
            ));
        }
        Ok(Finding { position, moves, rest, effort: effort.min(MOST_EFFORT), left_out })
    }

    pub(crate) fn checked(self) -> Result<Finding, Damage> {
        let Finding { position, moves, rest, .. } = &self;
        let refuse = |why: String| Damage(format!("{position:?}: {why}"));
        let estimates = -UNPROVEN..=UNPROVEN;
        if position.winner().is_some() || moves.is_empty() {
            return Err(refuse("it has no move".into()));
        } else if rest.is_some_and(|rest| !estimates.contains(&rest)) {
            return Err(refuse("a score is out of range".into()));
        }
        let results = Score::WON.value()..=Score::win_in(1).value();
        for &(mv, Estimate { score, certainty, .. }) in moves {
            position.check(mv).map_err(|why| refuse(why.to_string()))?;
            let is_in_range = match certainty {
                Certainty::Proven => score == 0 || results.contains(&i32::from(score).abs()),
                Certainty::Searched | Certainty::Ceiling => estimates.contains(&score),
            };
            if !is_in_range {
                return Err(refuse(format!("the score of {mv} is out of range")));
            }
        }
        Ok(self)
    }
}
