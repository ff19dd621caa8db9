//! Which code an [`InstructionSet`](crate::InstructionSet) runs.
//!
//! Each copy of a hot loop lengthens the build, so a set has its own only where that is faster:
//!
//! | | `sse2` | `sse4.2` | `avx2` | `avx512` | `neon` |
//! |---|---|---|---|---|---|
//! | the network's inference, by `fearless_simd::dispatch!` | own | own | own | own | own |
//! | counts, retrograde and training, by [`dispatch_vector!`] | portable | own | own | own | own |
//! | searches and proofs, by [`dispatch_scalar!`] | portable | portable | own | `avx2` | portable |
//!
//! Only what is inlined into the work gets the set's instructions. A function that recurses, or is too
//! large to copy to each of its callers, is `#[inline(never)]` and calls `Simd::vectorize` itself.

/// Evaluates `$work`, which computes on vectors, with `$simd` as the token of the set `$instructions`.
macro_rules! dispatch_vector {
    ($instructions:expr, $simd:pat => $work:expr) => {
        match $instructions.level {
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            fearless_simd::Level::Avx512(token) => $crate::dispatch::run!(token, $simd => $work),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            fearless_simd::Level::Avx2(token) => $crate::dispatch::run!(token, $simd => $work),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            fearless_simd::Level::Sse4_2(token) => $crate::dispatch::run!(token, $simd => $work),
            #[cfg(target_arch = "aarch64")]
            fearless_simd::Level::Neon(token) => $crate::dispatch::run!(token, $simd => $work),
            _ => $crate::dispatch::run!(fearless_simd::Fallback::new(), $simd => $work),
        }
    };
}

/// The same for work that has no vectors, and gains only from the bit instructions that come with AVX2.
macro_rules! dispatch_scalar {
    ($instructions:expr, $simd:pat => $work:expr) => {
        match $instructions.level {
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            level if let Some(token) = level.as_avx2() => $crate::dispatch::run!(token, $simd => $work),
            _ => $crate::dispatch::run!(fearless_simd::Fallback::new(), $simd => $work),
        }
    };
}

macro_rules! run {
    ($token:expr, $simd:pat => $work:expr) => {{
        let token = $token;
        let $simd = token;
        fearless_simd::Simd::vectorize(
            token,
            #[inline(always)]
            || $work,
        )
    }};
}

pub(crate) use {dispatch_scalar, dispatch_vector, run};
