//! What the terms at the last ply are worth to a part.

use bnum::types::I256;
use fearless_simd::Simd;
use qfarm_rules::{Player, Square, WallSet};

use super::branches::Order;
use super::cutting::{Choice, Counter};
use super::part::{Ending, Part};
use super::reach::narrow;
use super::siege::Siege;
use super::slots::Singles;
use super::terms::{Term, Weight};
use super::walks::Walks;

/// A pawn, as the walls placed so far leave it.
#[allow(clippy::large_enum_variant)]
pub(super) enum Pawn {
    /// The walls that are left cannot cut it off.
    Safe,
    Besieged(Siege),
    CutOff,
}

impl Pawn {
    /// `player`'s pawn on `cell`, once the walls that `part` requires are placed.
    #[inline(never)]
    pub(super) fn new<S: Simd>(
        simd: S,
        walks: &Walks,
        part: &Part,
        player: Player,
        cell: Square,
    ) -> Pawn {
        simd.vectorize(
            #[inline(always)]
            || {
                let walls = walks.root.walls() | part.required;
                let Some(mut siege) = Siege::new(walks.root.board(), walls, player, cell) else {
                    return Pawn::CutOff;
                };
                siege.threats = siege.threats & optional_walls(walks, part);
                let k = u32::from(part.walls).saturating_sub(part.required.len() as u32);
                narrow(simd, &mut siege, k);
                if siege.threats.is_empty() { Pawn::Safe } else { Pawn::Besieged(siege) }
            },
        )
    }

    #[inline(always)]
    fn with(&self, walls: WallSet) -> Pawn {
        match self {
            Pawn::Safe => Pawn::Safe,
            Pawn::Besieged(siege) => siege.with_all(walls).map_or(Pawn::CutOff, Pawn::Besieged),
            Pawn::CutOff => Pawn::CutOff,
        }
    }

    #[inline(always)]
    fn siege(&mut self) -> Option<&mut Siege> {
        if let Pawn::Besieged(siege) = self { Some(siege) } else { None }
    }
}

/// The walls that a line of `part` may place, and need not.
#[inline(always)]
pub(super) fn optional_walls(walks: &Walks, part: &Part) -> WallSet {
    walks.free - part.forbidden - part.required.clashes()
}

/// Whether the walls that `part` requires can all be placed.
fn is_possible(walks: &Walks, part: &Part) -> bool {
    let fits = |wall: WallSet| (wall.clashes() & part.required) == wall;
    (part.required - (walks.free - part.forbidden)).is_empty()
        && Singles::of(part.required).all(fits)
}

/// The sum over `terms` of the weight times the number of its wall sets that belong to `part`.
#[inline(always)]
pub(super) fn worth<S: Simd, W: Weight>(
    counter: Counter<'_, S>,
    walks: &Walks,
    part: &Part,
    terms: &[Term<W>],
) -> Option<I256> {
    if !is_possible(walks, part) {
        return Some(I256::ZERO);
    }
    let appraisal = Appraisal::new(counter, walks, part);
    terms.iter().try_fold(I256::ZERO, |total, term| {
        total.checked_add(product(term.weight.into(), appraisal.sets(term.named))?)
    })
}

/// What all terms of one part are valued against. It knows no weights, so both of their widths share it.
struct Appraisal<'a, S: Simd> {
    counter: Counter<'a, S>,
    part: &'a Part,
    pawns: [Pawn; 2],
    optional: WallSet,
}

impl<'a, S: Simd> Appraisal<'a, S> {
    #[inline(always)]
    fn new(counter: Counter<'a, S>, walks: &Walks, part: &'a Part) -> Self {
        let mut pawns = Player::ALL.map(|player| match part.ending.cells()[player] {
            Some(cell) => Pawn::new(counter.simd, walks, part, player, cell),
            None => Pawn::Safe,
        });
        // Both orders suit a legal ending, so the second way takes the other one.
        if matches!(part.ending, Ending::Legal(..)) && counter.order == Order::Second {
            pawns.reverse();
        }
        Appraisal { counter, part, pawns, optional: optional_walls(walks, part) }
    }

    /// The measure of the sets of walls that hold those that are `named`, and belong to the part.
    #[inline(never)]
    fn sets(&self, named: WallSet) -> u128 {
        let &Appraisal { counter, part, ref pawns, optional } = self;
        counter.simd.vectorize(
            #[inline(always)]
            || {
                let base = match counter.marked.is_empty() {
                    true => 1,
                    false => ((part.required - named) & counter.marked).len() as u64,
                };
                let named = named - part.required;
                let unnamed =
                    usize::from(part.walls).checked_sub(named.len() + part.required.len());
                let (Some(k), true) = (unnamed, (named - optional).is_empty()) else { return 0 };
                let free = optional - named.clashes();
                let choice = Choice { free, k: k as u32, base };
                let (mut one, mut two) = (pawns[0].with(named), pawns[1].with(named));
                match part.ending {
                    Ending::Any => counter.all(choice),
                    Ending::SecondCut(_) => {
                        only_cutting(counter, &mut two, &mut Pawn::Safe, choice)
                    }
                    Ending::OnlyFirstCut(..) => only_cutting(counter, &mut one, &mut two, choice),
                    Ending::Legal(..) if matches!(one, Pawn::CutOff) => 0,
                    // Only a cancelled count could take away more than there is.
                    Ending::Legal(..) => {
                        only_cutting(counter, &mut Pawn::CutOff, &mut two, choice).saturating_sub(
                            only_cutting(counter, &mut one, &mut pawns[1].with(named), choice),
                        )
                    }
                }
            },
        )
    }
}

/// The measure of the sets after which `target` is cut off and `spared` is not.
#[inline(always)]
fn only_cutting<S: Simd>(
    counter: Counter<'_, S>,
    target: &mut Pawn,
    spared: &mut Pawn,
    choice: Choice,
) -> u128 {
    match (target, spared) {
        (Pawn::Safe, _) | (_, Pawn::CutOff) => 0,
        (Pawn::CutOff, Pawn::Safe) => counter.all(choice),
        (Pawn::CutOff, Pawn::Besieged(spared)) => {
            counter.all(choice) - counter.cutting(spared, None, choice)
        }
        (Pawn::Besieged(target), spared) => counter.cutting(target, spared.siege(), choice),
    }
}

#[inline(always)]
fn product(weight: I256, sets: u128) -> Option<I256> {
    match (i64::try_from(weight), i64::try_from(sets)) {
        (Ok(weight), Ok(sets)) => Some((i128::from(weight) * i128::from(sets)).into()),
        _ => weight.checked_mul(sets.into()),
    }
}
