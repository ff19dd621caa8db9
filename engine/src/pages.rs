//! Memory for tables. All of the crate's `unsafe` is here.
#![allow(unsafe_code)]

use std::io;
use std::sync::atomic::AtomicU64;

use memmap2::{MmapMut, MmapOptions, MmapRaw};

/// One cache line of words.
pub(crate) type Line = [AtomicU64; 8];

/// Zeroed cache lines that cost no memory until they are first written.
pub(crate) struct Pages(MmapRaw);

impl Pages {
    /// Reserves address space for `lines`, or for as many as the system allows.
    pub(crate) fn reserve(mut lines: usize) -> io::Result<Pages> {
        let map = loop {
            match MmapOptions::new().len(lines * size_of::<Line>()).no_reserve_swap().map_anon() {
                Ok(map) => break map,
                Err(error) if lines <= 1 => return Err(error),
                Err(_) => lines /= 2,
            }
        };
        // Only a hint: without huge pages the table is slower, but works.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Pages(map.into()))
    }

    #[inline(always)]
    pub(crate) fn lines(&self) -> &[Line] {
        let (start, len) = (self.0.as_mut_ptr().cast(), self.0.len() / size_of::<Line>());
        // SAFETY: the mapping is private, writable, page-aligned, `len` lines long, and lives as
        // long as `self`. It starts as zeros, which are valid atomics, and is reached only here.
        unsafe { std::slice::from_raw_parts(start, len) }
    }
}

/// Words for one owner, who needs all of them.
pub(crate) struct Arena(MmapMut);

impl Arena {
    pub(crate) fn new(words: usize) -> io::Result<Arena> {
        let map = MmapMut::map_anon(words.max(1).saturating_mul(size_of::<u64>()))?;
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Arena(map))
    }

    /// They start as zeros, and are at least one.
    pub(crate) fn words(&mut self) -> &mut [u64] {
        bytemuck::cast_slice_mut(&mut self.0)
    }

    /// So many words at one end, and so many at the other. The first are at the start if `in_order`.
    pub(crate) fn ends(&mut self, sizes: [usize; 2], in_order: bool) -> [&mut [u64]; 2] {
        let [start, end] = if in_order { sizes } else { [sizes[1], sizes[0]] };
        let (start, rest) = self.words().split_at_mut(start);
        let (_, end) = rest.split_at_mut(rest.len() - end);
        if in_order { [start, end] } else { [end, start] }
    }
}

/// Starts loading the line of `item` into the cache.
#[inline(always)]
pub(crate) fn prefetch<T>(item: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch neither reads nor writes.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(item).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = item;
}
