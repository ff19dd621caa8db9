//! From the exits of one layer to the claims of a tract of the next.

use std::ops::RangeInclusive;

use hashbrown::HashMap;
use qfarm_rules::Player;

use super::Thesis;
use super::field::Field;
use super::key::{Family, Key, key_of, key_of_wall, walls_of};
use super::row::{ANY_WALL, Claim, Coding, Exit, Row, merge};
use super::tract::{Entry, Tract};
use super::trail::Extent;

/// Some bytes are not the exits, or the directory, that they are said to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the layer before does not hold the exits of a certificate")]
pub struct BadExits;

/// A [`Tract`] that is being told what leads to it.
pub struct Gathering {
    thesis: Thesis,
    layer: usize,
    keys: RangeInclusive<Key>,
    family: Family,
    empty: Field,
    claims: HashMap<Key, Vec<Claim>>,
}

impl Gathering {
    /// For the layouts of `layer` with those `keys`. Layer 0 has the root, and needs no exits.
    pub fn new(thesis: Thesis, layer: usize, keys: RangeInclusive<u128>) -> Gathering {
        let root = thesis.root;
        let at_root = (layer == 0).then(|| (key_of(root.walls()), vec![Row::of(&root)]));
        Gathering {
            thesis,
            layer,
            keys,
            family: Family::new(root.board(), root.walls()),
            empty: Field::empty(root.board()),
            claims: at_root.into_iter().collect(),
        }
    }

    /// Those pieces of exits that may lead here, by their place in a trail's `directory`.
    pub fn wanted(&self, directory: &[u8]) -> Result<Vec<usize>, BadExits> {
        let slots = self.thesis.root.board().wall_slots();
        let may_lead_here = |parents: &RangeInclusive<Key>| {
            slots.into_iter().map(key_of_wall).any(|wall| {
                parents.start().saturating_add(wall) <= *self.keys.end()
                    && parents.end().saturating_add(wall) >= *self.keys.start()
            })
        };
        let extents = Extent::all_in(directory).ok_or(BadExits)?.enumerate();
        let wanted = extents.filter(|(_, extent)| extent.ranges().iter().any(may_lead_here));
        Ok(wanted.map(|(place, _)| place).collect())
    }

    /// Takes a piece of exits. They may come in any order.
    pub fn take(&mut self, mut bytes: &[u8]) -> Result<(), BadExits> {
        let root = self.thesis.root;
        let coding = Coding::new(root.board());
        let mut exits: Vec<Exit> = Vec::new();
        while !bytes.is_empty() {
            let (key, items) = coding.split_exits(&mut bytes).ok_or(BadExits)?;
            let walls = walls_of(key);
            if !(walls - root.board().wall_slots()).is_empty()
                || walls.len() + 1 != root.walls().len() + self.layer
            {
                return Err(BadExits);
            }
            let image = self.family.image(walls);
            exits.clear();
            for wall in self.family.open(walls) {
                let child = self.family.child(key, image, wall);
                if !self.keys.contains(&child.key) {
                    continue;
                }
                if exits.is_empty() {
                    exits = coding.read_exits(items).collect::<Option<_>>().ok_or(BadExits)?;
                }
                let is_by_it = |((placed, _), _): &&Exit| {
                    *placed == ANY_WALL || usize::from(*placed) == wall.index()
                };
                let mut by_it = exits.iter().filter(is_by_it).peekable();
                if by_it.peek().is_none() {
                    continue;
                }
                let claims = self.claims.entry(child.key).or_default();
                for &((_, row), cells) in by_it {
                    if child.is_mirrored {
                        let row = row.with_attacker(self.empty.mirrored_cell(row.attacker()));
                        merge(claims, row, self.empty.mirrored(cells));
                    } else {
                        merge(claims, row, cells);
                    }
                }
            }
        }
        Ok(())
    }

    /// Once it has had all that it wants. A wall that cuts a pawn off leads to no claim.
    pub fn finish(self) -> Tract {
        let Gathering { thesis, layer, family, empty, claims, .. } = self;
        let legal = |(key, mut claims): (Key, Vec<Claim>)| {
            let walls = walls_of(key);
            let routes = empty.with(walls).routes();
            claims.retain_mut(|(row, cells)| {
                *cells &= routes[Player::Two];
                *cells != 0 && routes[Player::One] >> row.attacker() & 1 == 1
            });
            (!claims.is_empty()).then_some(Entry { key, walls, claims })
        };
        let mut entries = Vec::from_iter(claims.into_iter().filter_map(legal));
        entries.sort_unstable_by_key(|entry| entry.key);
        Tract { thesis, layer, entries, family }
    }
}
