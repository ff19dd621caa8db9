//! A node whose moves the members of a team divide among themselves.
//!
//! Its **owner** has claimed the move that leads to it, and stays until it has the score. A **visitor**
//! has come down the owners' claims in search of work: it takes the moves that are free, leaves their
//! scores as claims, and goes when there are none. Whoever refutes the node writes that to the table,
//! and all who are below it are recalled.

use std::ops::ControlFlow;

use fearless_simd::Simd;

use super::claims::Claim;
use super::member::Frame;
use super::steps::{Attempt, Open, Picking, Role, Step, Window};
use crate::search::guide::{Candidate, Guide, Outlook};
use crate::search::negamax::{Negamax, Place, placing};
use crate::search::score::{DECISIVE, from_root};
use crate::search::table::{Bound, Entry};
use crate::search::tally::{INDEPENDENT, Tally, Verdict};
use crate::terrain::Terrain;

/// One member's view of a shared node.
struct Node<'t> {
    terrain: &'t Terrain,
    frame: Frame,
    place: Place,
    /// What the table had of it.
    entry: Option<Entry>,
    tally: Tally,
    open: Vec<Open>,
}

impl Node<'_> {
    fn outlook(&self) -> Outlook {
        Outlook { depth: self.frame.depth, is_principal: self.frame.beta - self.frame.alpha > 1 }
    }

    fn window(&self) -> Window {
        Window { alpha: self.tally.alpha, beta: self.frame.beta }
    }

    /// Whether enough of its moves have failed for the others to be searched side by side. A node that
    /// a shallower search refuted will mostly be refuted again, and that work lost.
    fn is_wide_open(&self, is_bold: bool) -> bool {
        let awaited: usize = match self.entry.filter(|entry| entry.bound != Bound::None) {
            Some(entry) if from_root(entry.score, self.frame.ply) <= self.frame.alpha => 0,
            Some(_) => 2,
            None => 1,
        };
        let awaited =
            awaited.saturating_sub(is_bold.into()).max(self.outlook().is_principal.into());
        self.tally.tried.len() >= awaited
    }
}

impl<S: Simd, G: Guide> Negamax<'_, S, G> {
    /// Steps 6 to 8 of the search, for the node's owner.
    #[inline(never)]
    pub(in crate::search) fn own(
        &mut self,
        terrain: &Terrain,
        depth: i32,
        alpha: i32,
        beta: i32,
        place: Place,
    ) -> Verdict {
        let mut node = self.open_node(terrain, depth, Window { alpha, beta }, place);
        let hints = self.hints(node.entry.and_then(|entry| entry.best), node.place);
        let mut choices = self.guide.choices(&self.position, terrain, hints, Some(node.outlook()));
        let mut listed = 0;
        let verdict = loop {
            let is_wide_open = node.is_wide_open(self.member().is_bold);
            let picking = if is_wide_open { Picking::InOrder } else { Picking::OnlyFirst };
            let mut step = self.next_step(&node.open, |_| node.window(), place, picking);
            let wants_more =
                matches!(step, Step::Wait) || matches!(step, Step::Visit(..)) && is_wide_open;
            if wants_more && let Some(attempt) = self.list_next(&node, &mut choices, listed) {
                node.open.push(Open::new(attempt));
                listed += 1;
                continue;
            } else if node.open.is_empty() {
                break self.close_node(&node);
            } else if matches!(step, Step::Wait) {
                step = self.wait(&mut node.open);
            }
            if let ControlFlow::Break(verdict) = self.advance(&mut node, step, Role::Owner) {
                break verdict;
            }
        };
        self.member().frames.pop();
        verdict
    }

    /// Takes what work there is in the present position, and below it.
    #[inline(never)]
    pub(super) fn visit(&mut self, terrain: &Terrain, depth: i32, window: Window, place: Place) {
        self.member().note_visit();
        self.poll_if_due();
        let placing = placing(&self.position);
        let last_seen = self.scratch.seen[placing];
        if self.cancelled || last_seen >= place.since || self.position.winner().is_some() {
            return;
        }
        let mut node = self.open_node(terrain, depth, window, place);
        if node.frame.settled_by(self.table).is_none() {
            self.scratch.seen[placing] = place.index;
            self.look_for_work(&mut node);
            self.scratch.seen[placing] = last_seen;
        }
        self.member().frames.pop();
    }

    fn look_for_work(&mut self, node: &mut Node<'_>) {
        let is_listed = self.list_for_visit(node);
        for open in &node.open {
            self.member().crew.claims.prefetch(open.attempt.job(node.window()));
        }
        while !node.open.is_empty() {
            let is_wide_open = node.is_wide_open(self.member().is_bold);
            let picking = if is_wide_open { Picking::Claimable } else { Picking::None };
            let step = self.next_step(&node.open, |_| node.window(), node.place, picking);
            if matches!(step, Step::Wait) || self.advance(node, step, Role::Visitor).is_break() {
                return;
            }
        }
        // Only the owner has the variation of an exact score, and the last resorts of a lost node.
        if is_listed && node.tally.bound == Bound::Upper && node.tally.best >= -DECISIVE {
            self.close_node(node);
        }
    }

    /// Opens the node's first move, if all must wait for that; or else all its moves, and says so.
    fn list_for_visit(&mut self, node: &mut Node<'_>) -> bool {
        let hints = self.hints(node.entry.and_then(|entry| entry.best), node.place);
        let mut choices =
            self.guide.choices(&self.position, node.terrain, hints, Some(node.outlook()));
        let list = (node.frame.key, node.frame.depth, node.outlook().is_principal);
        if let Some(attempts) = self.member().listed(list) {
            node.open.extend(attempts.iter().copied().map(Open::new));
            return true;
        }
        let is_wide_open = node.is_wide_open(self.member().is_bold);
        let mut attempts = Vec::new();
        while let Some(attempt) = self.list_next(node, &mut choices, attempts.len() as u32) {
            node.open.push(Open::new(attempt));
            let claim = self.member().crew.claims.get(attempt.job(node.window()));
            if attempt.is_eldest && !is_wide_open && matches!(claim, Some(Claim::Taken { .. })) {
                return false;
            }
            attempts.push(attempt);
        }
        self.member().note_list(list, attempts);
        true
    }

    fn open_node<'t>(
        &mut self,
        terrain: &'t Terrain,
        depth: i32,
        Window { alpha, beta }: Window,
        place: Place,
    ) -> Node<'t> {
        let key = self.position.key();
        let frame = Frame { key, depth, alpha, beta, ply: place.ply, watched: None };
        self.member().frames.push(frame);
        Node {
            terrain,
            frame,
            place,
            entry: self.table.get(key),
            tally: Tally::new(alpha, beta),
            open: Vec::new(),
        }
    }

    /// The node's next legal move, after so many that are `listed`.
    #[inline(never)]
    fn list_next(
        &mut self,
        node: &Node<'_>,
        choices: &mut G::Choices,
        listed: u32,
    ) -> Option<Attempt> {
        let is_lost = node.open.is_empty() && node.tally.best < -DECISIVE;
        self.simd.vectorize(
            #[inline(always)]
            || loop {
                let at = (&self.position, node.terrain);
                let (mv, rank) = self.guide.next(choices, at, &self.scratch.merits, is_lost)?;
                if let Some(next) = node.terrain.after(&self.position, mv, &mut self.scratch.layers)
                {
                    let candidate = Candidate {
                        rank,
                        tried: listed,
                        ground: next.ground_gained(node.terrain, self.position.turn()),
                        position: &self.position.after(mv),
                        terrain: &next,
                        alpha: Some(node.tally.alpha),
                    };
                    return Some(Attempt {
                        mv,
                        key: candidate.position.key(),
                        depth: node.frame.depth,
                        reduction: self.guide.reduction(node.outlook(), &candidate),
                        is_eldest: listed == 0,
                    });
                }
            },
        )
    }

    /// Takes a step. It breaks off with the node's verdict, which means nothing if the search is cancelled.
    fn advance(&mut self, node: &mut Node<'_>, step: Step, role: Role) -> ControlFlow<Verdict> {
        let window = node.window();
        let scored =
            self.take_step(step, &mut node.open, |_| window, node.terrain, node.place, role);
        if self.was_recalled_here() {
            if let Some(score) = node.frame.settled_by(self.table) {
                return ControlFlow::Break((score, INDEPENDENT));
            }
        } else if self.cancelled {
            return ControlFlow::Break((0, INDEPENDENT));
        } else if let Some((at, reply)) = scored {
            let mv = node.open.remove(at).attempt.mv;
            if node.tally.absorb(mv, reply) && (node.outlook().is_principal || node.place.ply == 1)
            {
                self.extend_variation(node.place.ply as usize, mv);
            }
            if node.tally.is_refuted() {
                self.note_refutation(mv, node.place);
                self.reward(mv, &node.tally.tried, node.frame.depth);
                return ControlFlow::Break(self.close_node(node));
            }
        }
        ControlFlow::Continue(())
    }

    #[inline(never)]
    fn close_node(&mut self, node: &Node<'_>) -> Verdict {
        self.conclude(
            &node.tally,
            node.frame.depth,
            node.place,
            node.entry.and_then(|entry| entry.best),
        )
    }
}
