//! 128-bit counts, which the wire carries in halves.

use crate::pb::Counts;

impl Counts {
    /// These counts.
    pub fn new(counts: &[u128]) -> Counts {
        let halves = |shift: u32| counts.iter().map(|&count| (count >> shift) as u64).collect();
        let is_wide = counts.iter().any(|&count| count > u64::MAX.into());
        let high = if is_wide { halves(64) } else { Vec::new() };
        Counts { low: halves(0), high, overflow: false }
    }

    /// The answer when some count is past 128 bits.
    pub fn overflowed() -> Counts {
        Counts { overflow: true, ..Counts::default() }
    }

    /// The counts, unless one overflowed.
    pub fn values(&self) -> Option<impl Iterator<Item = u128> + '_> {
        let high = self.high.iter().chain(std::iter::repeat(&0));
        let halves = self.low.iter().zip(high);
        (!self.overflow)
            .then(|| halves.map(|(&low, &high)| u128::from(high) << 64 | u128::from(low)))
    }
}
