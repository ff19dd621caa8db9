//! The pawn moves of one game, solved so that the winner can be told how to make progress.
//!
//! A state is won by the first move that is found to win it. That leads to a state which was won earlier, so
//! those moves go round in no circle.

use qfarm_rules::{ByPlayer, Player};

use super::field::{Cells, DIRECTIONS, Field, MOST_CELLS, each};

/// For each cell of the attacker, some cells of the defender.
pub(in crate::solve) type States = [Cells; MOST_CELLS];

pub(in crate::solve) const NO_STATES: States = [0; MOST_CELLS];

pub(in crate::solve) struct Chase {
    /// Where the attacker wins on its own turn, and on the defender's.
    attacking: States,
    defending: States,
    /// By its cell and a direction: where it wins by going that way, and where it lands if that is a jump.
    steps: [[Cells; DIRECTIONS]; MOST_CELLS],
    landings: [[u8; DIRECTIONS]; MOST_CELLS],
}

impl Chase {
    pub(in crate::solve) fn new() -> Box<Chase> {
        Box::new(Chase {
            attacking: NO_STATES,
            defending: NO_STATES,
            steps: [[0; DIRECTIONS]; MOST_CELLS],
            landings: [[0; DIRECTIONS]; MOST_CELLS],
        })
    }

    /// Forgets all but that the attacker wins at its goal.
    pub(in crate::solve) fn begin(&mut self, field: &Field) {
        let playing = field.cells - field.width;
        self.attacking[..playing].fill(0);
        self.defending[..playing].fill(0);
        self.defending[playing..field.cells].fill(!0);
        self.steps[..playing].fill([0; DIRECTIONS]);
    }

    /// These states are won by a wall, unless they are by a pawn move already.
    pub(in crate::solve) fn add_walls(&mut self, field: &Field, wins: &States) {
        self.attacking[..field.cells].iter_mut().zip(wins).for_each(|(won, wins)| *won |= wins);
    }

    /// Adds all that follows by pawn moves, where the defender has some `escapes` by a wall.
    pub(in crate::solve) fn settle(&mut self, field: &Field, escapes: &States) {
        let not_home = ((1 << field.cells) - 1) & !field.goal(Player::Two);
        let playing: Cells = (1 << (field.cells - field.width)) - 1;
        let mut stale = playing;
        // From the goal back, so that a straight run is found first.
        while let Some(attacker) = stale.checked_ilog2().map(|cell| cell as usize) {
            stale ^= 1 << attacker;
            let possible = not_home & !(1 << attacker);
            self.attack(field, attacker, possible);
            let lost = possible & !escapes[attacker] & !self.escapes_by_pawn(field, attacker);
            if lost != std::mem::replace(&mut self.defending[attacker], lost) {
                let steps = field.around(1 << attacker);
                stale |= (steps | field.around(steps)) & playing & !(1 << attacker);
            }
        }
    }

    #[inline]
    fn attack(&mut self, field: &Field, attacker: usize, possible: Cells) {
        for direction in 0..DIRECTIONS {
            let Some(to) = field.step(attacker, direction) else { continue };
            let undecided = possible & !self.attacking[attacker];
            let mut won = self.defending[to] & !(1 << to) & undecided;
            let is_won = |&landing: &usize| self.defending[landing] >> to & 1 == 1;
            if undecided >> to & 1 == 1
                && let Some(landing) = each(field.landings(to, direction)).find(is_won)
            {
                self.landings[attacker][direction] = landing as u8;
                won |= 1 << to;
            }
            self.steps[attacker][direction] |= won;
            self.attacking[attacker] |= won;
        }
    }

    #[inline]
    fn escapes_by_pawn(&self, field: &Field, attacker: usize) -> Cells {
        let safe = !self.attacking[attacker] & !(1 << attacker);
        let by_jump = |direction: usize| {
            let from = field.step(attacker, direction)?;
            (field.landings(attacker, direction ^ 1) & safe != 0).then(|| 1 << from)
        };
        (0..DIRECTIONS).filter_map(by_jump).fold(field.around(safe), |all, from: Cells| all | from)
    }

    /// For the attacker, where it wins by a pawn move. For the defender, one after which it does not lose.
    #[inline]
    pub(in crate::solve) fn good_step(
        &self,
        field: &Field,
        mover: Player,
        pawns: ByPlayer<usize>,
    ) -> Option<usize> {
        let [attacker, defender] = Player::ALL.map(|player| pawns[player]);
        if mover == Player::Two {
            return each(field.moves(defender, attacker) & !self.attacking[attacker]).next();
        }
        let direction = self.steps[attacker].iter().position(|won| won >> defender & 1 == 1)?;
        let to = field.step(attacker, direction)?;
        Some(if to == defender { self.landings[attacker][direction].into() } else { to })
    }
}
