//! A board as SVG, with Player 1 at the bottom unless it is flipped.
//!
//! Colours are presentation attributes, which any CSS of an embedding page overrides. There is no
//! `style`, so a strict content security policy allows it. The classes are:
//!
//! | element | classes |
//! |---|---|
//! | a cell | `rect.cell` |
//! | the name of a file or a rank | `text.label` |
//! | a wall | `rect.wall` |
//! | a pawn | `g.pawn`, with `one` or `two`, holding a `circle` and a `text` |
//! | the wall or the pawn that has just moved | also `last`, and `one` or `two` |
//! | the outline of a better move | `rect.hint` or `circle.hint` |
//! | the first move of a line | `plan`, `rank-0` to `rank-2`, and `one` or `two`: a `path` or a `rect`, and a `g` with its letter |
//! | a later move of the best line | the same with `plan later`, `one` or `two`, and its number |
//! | a goal's cell and a shortest route, on a playable board | `rect.goal` and `polyline.route`, with `one` or `two` |
//! | each cell and each slot, on a playable board | in `g.targets`, with `data-move` |

mod canvas;
mod picture;
mod plans;
mod replay;
mod targets;

pub use picture::Picture;
pub use replay::Ply;
pub(crate) use replay::replay;
pub(crate) use targets::all_moves;
