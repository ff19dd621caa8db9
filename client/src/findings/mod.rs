//! What jobs have found, in the words and the JSON that the command and the pages share.

pub mod lines;
mod review;
mod score;
mod second_opinion;
mod verdict;

pub use review::{Review, review_of};
pub use score::{Score, fault};
pub use second_opinion::Opinions;
pub use verdict::{Verdict, accuracy};
