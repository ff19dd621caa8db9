use rayon::prelude::*;

/// Fewer lookups than this are over before other threads have started.
const WORTH_SHARING: usize = 2048;

/// Looks each of `items` up. sled serves many readers at once, which shortens a restart.
pub(crate) fn look_up<T: Sync, R: Send, E: Send>(
    items: &[T],
    look_up: impl Fn(&T) -> Result<R, E> + Sync + Send,
) -> Result<Vec<R>, E> {
    if items.len() < WORTH_SHARING {
        items.iter().map(look_up).collect()
    } else {
        items.par_iter().with_min_len(WORTH_SHARING / 4).map(look_up).collect()
    }
}
