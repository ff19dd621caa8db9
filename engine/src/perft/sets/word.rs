//! Bit sets of one search or of several side by side, so that the geometry is written once.

use std::hint::select_unpredictable;
use std::ops::{Add, BitAnd, BitOr, BitXor, Not, Shl, Shr};

use fearless_simd::prelude::*;

/// The most lanes that any instruction set has.
pub(super) const MOST_LANES: usize = 8;

/// One bit set or number, or one in each of [`Lanes`]. A truth is a word of all ones or of none.
pub(super) trait Word:
    Copy
    + BitAnd<Output = Self>
    + BitAnd<u64, Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Not<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
    + Add<Output = Self>
{
    /// `bits` in every lane.
    fn filled(self, bits: u64) -> Self;
    /// Whether it has a bit, lane by lane.
    fn any(self) -> Self;
    /// Whether it is the greater number, lane by lane.
    fn exceeds(self, other: Self) -> Self;
    /// Only the lowest bit of each lane.
    fn lowest(self) -> Self;
    /// The number of bits in each lane.
    fn size(self) -> Self;
    /// Whether no lane has a bit.
    fn is_zero(self) -> bool;
    /// The sum over the lanes of the products.
    fn dot(self, other: Self) -> u64;
}

impl Word for u64 {
    #[inline(always)]
    fn filled(self, bits: u64) -> u64 {
        bits
    }

    #[inline(always)]
    fn any(self) -> u64 {
        self.exceeds(0)
    }

    #[inline(always)]
    fn exceeds(self, other: u64) -> u64 {
        select_unpredictable(self > other, u64::MAX, 0)
    }

    #[inline(always)]
    fn lowest(self) -> u64 {
        self & self.wrapping_neg()
    }

    #[inline(always)]
    fn size(self) -> u64 {
        self.count_ones().into()
    }

    #[inline(always)]
    fn is_zero(self) -> bool {
        self == 0
    }

    #[inline(always)]
    fn dot(self, other: u64) -> u64 {
        self * other
    }
}

/// As many words as the processor's vectors hold.
#[derive(Clone, Copy)]
pub(super) struct Lanes<S: Simd>(S::u64s);

/// Which lane of other vectors each lane is to be filled from, as the indices of its bytes.
#[derive(Clone, Copy)]
pub(super) struct Shuffle<S: Simd>(S::u8s);

impl<S: Simd> Lanes<S> {
    pub(super) const COUNT: usize = S::u64s::LEN;

    #[inline(always)]
    pub(super) fn splat(simd: S, bits: u64) -> Self {
        Lanes(S::u64s::splat(simd, bits))
    }

    /// As many of the first `words` as there are lanes.
    #[inline(always)]
    pub(super) fn load(simd: S, words: &[u64; MOST_LANES]) -> Self {
        Lanes(S::u64s::from_slice(simd, &words[..Self::COUNT]))
    }

    #[inline(always)]
    pub(super) fn lane(&self, lane: usize) -> u64 {
        self.0.as_slice()[lane]
    }

    /// The bits that any lane has.
    #[inline(always)]
    pub(super) fn union(self) -> u64 {
        self.0.as_slice().iter().fold(0, |union, bits| union | bits)
    }

    /// One bit for each lane that is not zero.
    #[inline(always)]
    pub(super) fn in_use(self) -> u64 {
        self.0.simd_ne(0).to_bitmask()
    }

    /// What takes the lanes that these words are the numbers of.
    #[inline(always)]
    pub(super) fn as_shuffle(self) -> Shuffle<S> {
        Shuffle((self.0 * 0x0808_0808_0808_0808 + 0x0706_0504_0302_0100).to_bytes())
    }

    #[inline(always)]
    pub(super) fn shuffled(self, shuffle: Shuffle<S>) -> Self {
        Lanes(self.0.swizzle_dyn(shuffle.0))
    }
}

impl<S: Simd> Word for Lanes<S> {
    #[inline(always)]
    fn filled(self, bits: u64) -> Self {
        Lanes::splat(self.0.token(), bits)
    }

    #[inline(always)]
    fn any(self) -> Self {
        Lanes(self.0.simd_eq(0).select(self.filled(0).0, self.filled(u64::MAX).0))
    }

    #[inline(always)]
    fn exceeds(self, other: Self) -> Self {
        Lanes(self.0.simd_gt(other.0).select(self.filled(u64::MAX).0, self.filled(0).0))
    }

    #[inline(always)]
    fn lowest(self) -> Self {
        Lanes(self.0 & !(self.0 - 1))
    }

    #[inline(always)]
    fn size(self) -> Self {
        Lanes(self.0.count_ones())
    }

    #[inline(always)]
    fn is_zero(self) -> bool {
        self.0.simd_eq(0).all_true()
    }

    #[inline(always)]
    fn dot(self, other: Self) -> u64 {
        (self.0 * other.0).reduce_sum()
    }
}

macro_rules! operators {
    ($($name:ident::$method:ident($other:ident: $type:ty) = $operand:expr;)*) => {$(
        impl<S: Simd> $name<$type> for Lanes<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, $other: $type) -> Self {
                Lanes(self.0.$method($operand))
            }
        }
    )*};
}

operators! {
    BitAnd::bitand(other: Self) = other.0;
    BitAnd::bitand(bits: u64) = bits;
    BitOr::bitor(other: Self) = other.0;
    BitXor::bitxor(other: Self) = other.0;
    Add::add(other: Self) = other.0;
    Shl::shl(places: u32) = places;
    Shr::shr(places: u32) = places;
}

impl<S: Simd> Not for Lanes<S> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Lanes(!self.0)
    }
}
