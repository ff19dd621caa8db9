use std::fmt;
use std::str::FromStr;

use fearless_simd::{Level, Simd};

/// A set of vector instructions that this processor has. Results are the same with each.
///
/// It parses from its name (`portable`, `sse2`, `sse4.2`, `avx2`, `avx512`, `neon`) or `auto`.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet {
    name: &'static str,
    pub(crate) level: Level,
}

/// A name that is no instruction set of this processor.
#[derive(Clone, Debug, thiserror::Error)]
#[error("this processor offers auto, {offered}")]
pub struct UnavailableInstructionSet {
    offered: String,
}

impl InstructionSet {
    /// Plain integer code, which runs anywhere.
    pub const PORTABLE: InstructionSet =
        InstructionSet { name: "portable", level: Level::fallback() };

    /// Every set that this processor has, from the plainest to the fastest.
    pub fn available() -> Vec<InstructionSet> {
        let detected = Level::new();
        let levels: &[(&str, Option<Level>)] = &[
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            ("sse2", detected.as_sse2().map(Simd::level)),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            ("sse4.2", detected.as_sse4_2().map(Simd::level)),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            ("avx2", detected.as_avx2().map(Simd::level)),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            ("avx512", detected.as_avx512().map(Simd::level)),
            #[cfg(target_arch = "aarch64")]
            ("neon", detected.as_neon().map(Simd::level)),
        ];
        let vector_sets =
            levels.iter().filter_map(|&(name, level)| Some(InstructionSet { name, level: level? }));
        std::iter::once(InstructionSet::PORTABLE).chain(vector_sets).collect()
    }

    /// The fastest set that this processor has.
    pub fn best() -> InstructionSet {
        InstructionSet::available().pop().unwrap_or(InstructionSet::PORTABLE)
    }
}

impl PartialEq for InstructionSet {
    fn eq(&self, other: &InstructionSet) -> bool {
        self.name == other.name
    }
}

impl Eq for InstructionSet {}

impl fmt::Display for InstructionSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

impl FromStr for InstructionSet {
    type Err = UnavailableInstructionSet;

    fn from_str(name: &str) -> Result<InstructionSet, UnavailableInstructionSet> {
        if name.eq_ignore_ascii_case("auto") {
            return Ok(InstructionSet::best());
        }
        let available = InstructionSet::available();
        available.iter().copied().find(|set| set.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
            let names: Vec<&str> = available.iter().map(|set| set.name).collect();
            UnavailableInstructionSet { offered: names.join(", ") }
        })
    }
}
