use qfarm_rules::WallSet;

/// A sort of move. Counting only the lines that end with one shows which sort a generator has wrong.
///
/// Every move is of one of the first five. A win is also a step, a jump or a side jump.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum MoveSort {
    /// A pawn goes to a cell beside it.
    Step,
    /// A pawn goes straight over the other.
    Jump,
    /// A pawn goes to a cell beside the other, as the way straight over it is shut.
    SideJump,
    /// A wall is placed between two ranks.
    HorizontalWall,
    /// A wall is placed between two files.
    VerticalWall,
    /// A pawn reaches its goal.
    Win,
}

impl MoveSort {
    /// Each sort, in the order above.
    pub const ALL: [MoveSort; 6] = [
        MoveSort::Step,
        MoveSort::Jump,
        MoveSort::SideJump,
        MoveSort::HorizontalWall,
        MoveSort::VerticalWall,
        MoveSort::Win,
    ];

    /// The walls of this sort, on any board.
    pub(super) fn walls(self) -> WallSet {
        match self {
            MoveSort::HorizontalWall => WallSet { horizontal: u64::MAX, vertical: 0 },
            MoveSort::VerticalWall => WallSet { horizontal: 0, vertical: u64::MAX },
            _ => WallSet::EMPTY,
        }
    }
}
