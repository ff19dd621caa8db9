//! What a member does with the moves of the root or of a shared node: search one, help with one, or wait.

use fearless_simd::Simd;
use qfarm_rules::Move;

use super::claims::{Claim, Job, Stage};
use super::member::Member;
use crate::search::guide::Guide;
use crate::search::negamax::{Negamax, Place};
use crate::search::score::{from_node, from_root};
use crate::search::tally::{INDEPENDENT, Verdict};
use crate::terrain::Terrain;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Owner,
    Visitor,
}

/// The search of one move.
#[derive(Clone, Copy)]
pub(super) struct Attempt {
    pub(super) mv: Move,
    /// Of the position after it.
    pub(super) key: u64,
    /// With the move itself.
    pub(super) depth: i32,
    pub(super) reduction: i32,
    /// It is scored at once, with no test.
    pub(super) is_eldest: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Window {
    pub(super) alpha: i32,
    pub(super) beta: i32,
}

impl Attempt {
    pub(super) fn job(&self, window: Window) -> Job {
        Job::new(self.key, self.depth, window.alpha, window.beta)
    }

    /// Of the position after it, in its first search.
    pub(super) fn first_depth(&self) -> i32 {
        self.depth - 1 - self.reduction
    }
}

impl Window {
    pub(super) fn is_wide(self) -> bool {
        self.beta - self.alpha > 1
    }

    /// For the position after a move.
    fn of_reply(self, stage: Stage) -> Window {
        let beta = if stage == Stage::Score { self.beta } else { self.alpha + 1 };
        Window { alpha: -beta, beta: -self.alpha }
    }
}

/// What a member does next with the moves that are open.
pub(super) enum Step {
    /// Another member has the score of the move at this place.
    Accept(usize, Verdict),
    Search(usize),
    /// It looks for work below.
    Visit(usize, Claim),
    /// None of them has work for it.
    Wait,
}

/// Which of the moves that nobody has a member takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Picking {
    None,
    OnlyFirst,
    InOrder,
    /// By chance, one of those that are deep enough to be claimed.
    Claimable,
}

/// A move whose score a node still lacks.
pub(super) struct Open {
    pub(super) attempt: Attempt,
    /// There was no work below it a moment ago.
    pub(super) is_barren: bool,
}

impl Open {
    pub(super) fn new(attempt: Attempt) -> Open {
        Open { attempt, is_barren: false }
    }
}

impl<'a, S: Simd, G: Guide> Negamax<'a, S, G> {
    pub(super) fn member(&mut self) -> &mut Member<'a> {
        self.member.as_mut().expect("only a member shares a node")
    }

    /// Ends the return to the present node, if that is where the search was recalled to.
    pub(super) fn was_recalled_here(&mut self) -> bool {
        let member = self.member();
        let here = member.frames.len() - 1;
        let is_here = member.recalled_to.take_if(|frame| *frame == here).is_some();
        self.cancelled &= !is_here;
        is_here
    }

    /// `window_of` gives the window of the move at each place.
    pub(super) fn next_step(
        &mut self,
        open: &[Open],
        window_of: impl Fn(usize) -> Window,
        place: Place,
        picking: Picking,
    ) -> Step {
        let member = self.member();
        let mut search = Choice::default();
        let mut visit = Choice::default();
        for (at, Open { attempt, is_barren }) in open.iter().enumerate() {
            match member.crew.claims.get(attempt.job(window_of(at))) {
                Some(Claim::Done { score, plies_back }) => {
                    let rests_on = match plies_back {
                        0 => INDEPENDENT,
                        u8::MAX => 0,
                        plies => (place.index + 1).saturating_sub(plies.into()),
                    };
                    return Step::Accept(at, (-from_root(score.into(), place.ply), rests_on));
                }
                Some(claim @ Claim::Taken { owner, depth, .. }) if owner != member.name => {
                    let depth = i32::from(depth).min(attempt.depth - 1);
                    if !is_barren && member.can_help(owner, depth) {
                        visit.offer(Step::Visit(at, claim), weight_of(depth), member);
                    }
                }
                _ if picking == Picking::InOrder || picking == Picking::OnlyFirst && at == 0 => {
                    search.step.get_or_insert(Step::Search(at));
                }
                _ if picking == Picking::Claimable
                    && member.claims_at(attempt.first_depth(), place) =>
                {
                    search.offer(Step::Search(at), weight_of(attempt.first_depth()), member);
                }
                _ => {}
            }
        }
        member.note_lookups(open.len());
        search.step.or(visit.step).unwrap_or(Step::Wait)
    }

    /// Lets a moment pass. Once that has gone on for long, the owner of a move may be slow or dead, and
    /// it gives a step that searches one of them too.
    pub(super) fn wait(&mut self, open: &mut [Open]) -> Step {
        for open in open {
            open.is_barren = false;
        }
        let is_impatient = self.member().rest();
        self.poll_if_due();
        if is_impatient && !self.cancelled { Step::Search(0) } else { Step::Wait }
    }

    /// Returns the place of a move that now has its verdict.
    #[inline(never)]
    pub(super) fn take_step(
        &mut self,
        step: Step,
        open: &mut [Open],
        window_of: impl Fn(usize) -> Window,
        terrain: &Terrain,
        place: Place,
        role: Role,
    ) -> Option<(usize, Verdict)> {
        match step {
            Step::Accept(at, reply) => {
                let window = window_of(at);
                self.scratch.variations[place.ply as usize + 1].clear();
                if role == Role::Visitor || -reply.0 <= window.alpha || -reply.0 >= window.beta {
                    return Some((at, reply));
                }
                // The table mostly has the variation.
                let Attempt { mv, depth, .. } = open[at].attempt;
                let reply = self.descend(
                    terrain,
                    mv,
                    depth - 1,
                    window.of_reply(Stage::Score),
                    place,
                    role,
                );
                Some((at, reply))
            }
            Step::Search(at) => {
                Some((at, self.attempt(open[at].attempt, window_of(at), terrain, place)))
            }
            Step::Visit(at, claim) => {
                let Claim::Taken { stage, depth, .. } = claim else { return None };
                let Open { attempt, is_barren } = &mut open[at];
                let window = window_of(at);
                let depth = i32::from(depth).min(attempt.depth - 1);
                self.watch(Some((attempt.job(window), claim)));
                self.descend(
                    terrain,
                    attempt.mv,
                    depth,
                    window.of_reply(stage),
                    place,
                    Role::Visitor,
                );
                self.watch(None);
                *is_barren = true;
                None
            }
            Step::Wait => None,
        }
    }

    fn watch(&mut self, watched: Option<(Job, Claim)>) {
        if let Some(frame) = self.member().frames.last_mut() {
            frame.watched = watched;
        }
    }

    /// Step 7 of the search: claims a move, searches it, and leaves its score for the others.
    fn attempt(
        &mut self,
        attempt: Attempt,
        window: Window,
        terrain: &Terrain,
        place: Place,
    ) -> Verdict {
        let job = attempt.job(window);
        let mut stage =
            if attempt.is_eldest && window.is_wide() { Stage::Score } else { Stage::Test };
        let mut depth = attempt.first_depth();
        let owner = self.member().name;
        let reply = loop {
            let member = self.member();
            member.note_work();
            if member.claims_at(depth, place) {
                // One that it has tired of waiting for stays its owner's.
                let is_free = !matches!(member.crew.claims.get(job), Some(Claim::Taken { stage: reached, .. }) if reached >= stage);
                if is_free {
                    member.claim(
                        job,
                        Claim::Taken { owner, stage, depth: depth as u8 },
                        depth,
                        place,
                    );
                }
                let standing = member.crew.claims.get(job);
                self.watch(standing.map(|claim| (job, claim)));
            }
            let reply = self.descend(
                terrain,
                attempt.mv,
                depth,
                window.of_reply(stage),
                place,
                Role::Owner,
            );
            if self.cancelled || -reply.0 <= window.alpha {
                break reply;
            } else if depth < attempt.depth - 1 {
                depth = attempt.depth - 1;
                stage = Stage::Retest;
            } else if stage != Stage::Score && -reply.0 < window.beta {
                stage = Stage::Score;
            } else {
                break reply;
            }
        };
        self.watch(None);
        let plies_back = match reply.1 {
            INDEPENDENT => 0,
            index if index <= self.root.index => u8::MAX,
            index => (place.index + 1 - index) as u8,
        };
        let claim = match self.cancelled {
            true => Claim::Dropped { owner },
            false => Claim::Done { score: from_node(-reply.0, place.ply) as i16, plies_back },
        };
        let member = self.member();
        if member.claims_at(depth, place) {
            member.claim(job, claim, depth, place);
        }
        member.note_work();
        reply
    }

    /// Searches or visits the position after `mv`, a legal move.
    #[inline(never)]
    fn descend(
        &mut self,
        terrain: &Terrain,
        mv: Move,
        depth: i32,
        Window { alpha, beta }: Window,
        place: Place,
        role: Role,
    ) -> Verdict {
        let next = self.simd.vectorize(
            #[inline(always)]
            || terrain.after(&self.position, mv, &mut self.scratch.layers),
        );
        let next = next.expect("the move is legal");
        let place = place.after(mv);
        let undo = self.position.make(mv);
        let mut verdict = (0, INDEPENDENT);
        if role == Role::Owner {
            verdict = self.search(&next, depth, alpha, beta, place);
        } else {
            self.visit(&next, depth, Window { alpha, beta }, place);
        }
        self.position.unmake(undo);
        verdict
    }
}

/// A deeper search is likelier to be chosen, but by far less than it is larger: that would crowd it.
fn weight_of(depth: i32) -> u64 {
    1 << (depth / 3)
}

/// One of several steps, by chance. Members that come to a node together so take different ones.
#[derive(Default)]
struct Choice {
    step: Option<Step>,
    weight: u64,
}

impl Choice {
    fn offer(&mut self, step: Step, weight: u64, member: &mut Member<'_>) {
        self.weight += weight;
        if member.dice.u64(..self.weight) < weight {
            self.step = Some(step);
        }
    }
}
