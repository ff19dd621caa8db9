//! The games stay in the store's answers, where clients read them. An outcome only counts them.

mod matches;
mod self_play;
