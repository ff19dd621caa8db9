//! The compiled part of the Python package. `qfarm/_qfarm.pyi` has its types, and `qfarm/` the rest.
//!
//! - `position`, `names`: a game, and its moves as strings. `records`: games in files.
//! - `batch`, `planes`, `rows`, `arrays`: positions as NumPy arrays.
//! - `engine`, `counting`, `diff`: what computes in this process. `waiting`: how that heeds Ctrl-C.
//! - `farm`: jobs. Their results go to Python as JSON, in the words of the command's `--json`.
//! - `arguments`, `errors`: what is refused, and how.

mod arguments;
mod arrays;
mod batch;
mod counting;
mod diff;
mod engine;
mod errors;
mod farm;
mod names;
mod planes;
mod position;
mod records;
mod rows;
mod waiting;

/// The compiled part of qfarm. Import from `qfarm` itself.
#[pyo3::pymodule]
mod _qfarm {
    #[pymodule_export]
    use crate::batch::Batch;
    #[pymodule_export]
    use crate::diff::find_fault;
    #[pymodule_export]
    use crate::engine::Searcher;
    #[pymodule_export]
    use crate::errors::{FarmError, IllegalMove};
    #[pymodule_export]
    use crate::farm::Client;
    #[pymodule_export]
    use crate::position::Position;
    #[pymodule_export]
    use crate::records::{Game, format_games, parse_games};
    #[pymodule_export]
    use crate::rows::expand_rows;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
