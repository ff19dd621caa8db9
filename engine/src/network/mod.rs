//! A small network for 9x9, which scores a position and ranks its moves; and its training.
//!
//! ```
//! use qfarm_engine::network::Network;
//! use qfarm_engine::search::{Evaluation, Score};
//! use qfarm_rules::{Board, Position};
//!
//! let ahead = Position::from_fen(Board::STANDARD, " / / e6 e9 / 10 4 / 1")?;
//! assert!(Evaluation::Network(Network::built_in()).score(&ahead) > Score::new(300));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cues;
mod detours;
mod features;
mod first_shape;
mod floods;
mod inference;
mod peril;
mod sums;
mod training;
mod view;
mod weights;

use std::fmt;
use std::sync::{Arc, LazyLock};

use xxhash_rust::xxh3::xxh3_64;

pub(crate) use self::inference::{Gaps, Inference, Judgement};
pub use self::training::{Lesson, Loss, Training};
use self::weights::{NUMBERS, VALUE_HIDDEN, Weights};
pub(crate) use self::weights::{POLICY_ONE, SCORE_PER_LOGIT};

/// A file starts with this, and a byte for the shape of the network.
const MAGIC: &[u8] = b"qfarm network\n\0";
const CHECKSUM_BYTES: usize = 8;

/// What a network has of inputs and outputs. Training always gives the latest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    First = 1,
    Second = 2,
}

impl Shape {
    const LATEST: Shape = Shape::Second;

    fn numbers(self) -> usize {
        match self {
            Shape::First => first_shape::NUMBERS,
            Shape::Second => NUMBERS,
        }
    }
}

/// The weights of a network. Clones share them.
#[derive(Clone)]
pub struct Network(Arc<Shared>);

struct Shared {
    shape: Shape,
    /// As in its file.
    numbers: Vec<i16>,
    weights: Weights,
    checksum: u64,
}

/// Why bytes are no [`Network`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NetworkError {
    /// They do not start like one.
    #[error("it is not a qfarm network")]
    Foreign,
    /// They are of a shape that came after this release.
    #[error("the network is of shape {0}, and this qfarm knows shapes 1 and 2")]
    Shape(u8),
    /// Their length or their checksum is wrong.
    #[error("the network is cut short or damaged")]
    Damaged,
}

impl Network {
    /// The network that comes with this release.
    pub fn built_in() -> Network {
        static BUILT_IN: LazyLock<Network> = LazyLock::new(|| {
            Network::from_bytes(include_bytes!("../../networks/default.net"))
                .expect("the tests load the built-in network")
        });
        BUILT_IN.clone()
    }

    /// The built-in one of any release that has that [`name`](Network::name). Stored jobs name theirs.
    #[doc(hidden)]
    pub fn released(name: &str) -> Option<Network> {
        static FIRST: LazyLock<Network> = LazyLock::new(|| {
            Network::from_bytes(include_bytes!("../../networks/first.net"))
                .expect("the tests load the first network")
        });
        let is_named = |network: &Network| network.name() == name;
        Some(Network::built_in()).filter(is_named).or_else(|| Some(FIRST.clone()).filter(is_named))
    }

    fn of(shape: Shape, numbers: Vec<i16>) -> Network {
        let weights = match shape {
            Shape::First => {
                let (rows, layers) = first_shape::layers(&numbers);
                Weights::new(rows, &layers)
            }
            Shape::Second => Weights::new(&numbers[..VALUE_HIDDEN], &numbers[VALUE_HIDDEN..]),
        };
        let checksum = xxh3_64(&body_of(shape, &numbers));
        Network(Arc::new(Shared { shape, numbers, weights, checksum }))
    }

    /// Reads what [`to_bytes`](Network::to_bytes) wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Network, NetworkError> {
        let rest = bytes.strip_prefix(MAGIC).ok_or(NetworkError::Foreign)?;
        let (shape, rest) = match rest.split_first() {
            Some((1, rest)) => (Shape::First, rest),
            Some((2, rest)) => (Shape::Second, rest),
            Some((&shape, _)) => return Err(NetworkError::Shape(shape)),
            None => return Err(NetworkError::Damaged),
        };
        if rest.len() != 2 * shape.numbers() + CHECKSUM_BYTES {
            return Err(NetworkError::Damaged);
        }
        let numbers = rest.as_chunks().0[..shape.numbers()].iter().copied().map(i16::from_le_bytes);
        let network = Network::of(shape, numbers.collect());
        let is_whole = bytes.ends_with(&network.0.checksum.to_le_bytes());
        is_whole.then_some(network).ok_or(NetworkError::Damaged)
    }

    /// The line `qfarm network`, a zero, the shape, each number in 16 bits, and the XXH3-64 of all that.
    /// Everything is little-endian.
    pub fn to_bytes(&self) -> Vec<u8> {
        [&body_of(self.0.shape, &self.0.numbers)[..], &self.0.checksum.to_le_bytes()].concat()
    }

    /// The checksum of its file, in hexadecimal.
    pub fn name(&self) -> String {
        format!("{:016x}", self.0.checksum)
    }

    #[inline(always)]
    pub(crate) fn shape(&self) -> Shape {
        self.0.shape
    }

    #[inline(always)]
    fn weights(&self) -> &Weights {
        &self.0.weights
    }
}

fn body_of(shape: Shape, numbers: &[i16]) -> Vec<u8> {
    let head = MAGIC.iter().copied().chain([shape as u8]);
    head.chain(numbers.iter().flat_map(|number| number.to_le_bytes())).collect()
}

impl PartialEq for Network {
    fn eq(&self, other: &Network) -> bool {
        self.0.checksum == other.0.checksum
    }
}

impl Eq for Network {}

impl fmt::Debug for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Network({})", self.name())
    }
}
