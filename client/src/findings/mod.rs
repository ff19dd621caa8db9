//! What jobs have found, in the words and the JSON that the command, the pages and Python share.

pub mod lines;
mod ratings;
mod review;
mod rounds;
mod score;
mod second_opinion;
pub mod solutions;
mod tournament;
mod verdict;

pub use review::{Review, review_of};
pub use rounds::rounds_json;
pub use score::{Score, fault};
pub use second_opinion::Opinions;
pub use tournament::{Standing, Tournament};
pub use verdict::{Verdict, accuracy};
