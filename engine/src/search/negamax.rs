//! One thread's principal-variation search, by make and unmake.

use arrayvec::ArrayVec;
use fearless_simd::Simd;
use qfarm_rules::{Move, Player, Position};

use super::choices::Merits;
use super::guide::{Candidate, Guide, Hints, Outlook};
use super::history::History;
use super::race::Races;
use super::score::{DECISIVE, INFINITE, WIN, from_node, from_root};
use super::table::{Bound, Entry, Table};
use super::tally::{INDEPENDENT, Tally, Verdict};
use super::team::Member;
use super::{MAX_DEPTH, MAX_VARIATION};
use crate::control::{Control, Lookups};
use crate::grid::code;
use crate::network::Judgement;
use crate::terrain::{Layers, Terrain};

/// The control is asked, and the table told of its writes, once in so many nodes.
const NODES_PER_POLL: u64 = 1024;
/// A quick choice believes a win or a loss that is seen at this depth.
const SETTLING_DEPTH: i32 = 4;
/// It gives a depth up at so many times its nodes.
const OVERRUN: u64 = 4;

/// What a thread keeps from one search to the next.
pub(super) struct Scratch {
    pub(super) merits: Merits,
    /// The last refutation at each ply; and by the player, of each move's [`code`].
    killers: [Option<Move>; MAX_VARIATION + 2],
    counters: [[Option<Move>; 256]; 2],
    pub(super) races: Races,
    pub(super) layers: Layers,
    /// By the pawns and the turn, the index in the game and the line at which they last stood so.
    pub(super) seen: Vec<u32>,
    /// The placings of the game. A line clears its own.
    marked: Vec<usize>,
    pub(super) variations: Vec<ArrayVec<Move, MAX_VARIATION>>,
}

impl Scratch {
    pub(super) fn new() -> Scratch {
        Scratch {
            merits: Merits::NONE,
            killers: [None; _],
            counters: [[None; _]; _],
            races: Races::default(),
            layers: [0; _],
            seen: vec![0; 2 * 81 * 81],
            marked: Vec::new(),
            variations: vec![ArrayVec::new(); MAX_VARIATION + 2],
        }
    }
}

#[inline(always)]
pub(super) fn placing(position: &Position) -> usize {
    let [one, two] = Player::ALL.map(|player| position.pawn(player).index());
    (one * 81 + two) * 2 + position.turn() as usize
}

/// Where a node stands in its line.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) ply: i32,
    /// Its index among the positions of the game and the line, from 1.
    pub(super) index: u32,
    /// The index of the first position after the last wall.
    pub(super) since: u32,
    /// The [`code`] of the move that led to it.
    last_move: u8,
}

impl Place {
    #[inline(always)]
    pub(super) fn after(self, mv: Move) -> Place {
        let (ply, index) = (self.ply + 1, self.index + 1);
        let since = if matches!(mv, Move::Wall(_)) { index } else { self.since };
        Place { ply, index, since, last_move: code(mv) as u8 }
    }
}

pub(super) struct Negamax<'a, S: Simd, G: Guide> {
    pub(super) simd: S,
    pub(super) guide: &'a mut G,
    pub(super) table: &'a Table,
    pub(super) scratch: &'a mut Scratch,
    control: &'a Control,
    prunes: bool,
    pub(super) position: Position,
    pub(super) root: Place,
    writes: usize,
    lookups: Lookups<'a>,
    /// A node is a position that the search or its quiescence enters.
    pub(super) nodes: u64,
    most_nodes: u64,
    next_poll: u64,
    /// Only in a team.
    pub(super) member: Option<Member<'a>>,
    /// Once this is set, scores mean nothing.
    pub(super) cancelled: bool,
}

impl<'a, S: Simd, G: Guide> Negamax<'a, S, G> {
    pub(super) fn new(
        simd: S,
        guide: &'a mut G,
        table: &'a Table,
        scratch: &'a mut Scratch,
        control: &'a Control,
        history: &History,
        prunes: bool,
    ) -> Self {
        let (position, mut index) = (*history.position(), 0);
        scratch.marked.drain(..).for_each(|placing| scratch.seen[placing] = 0);
        for earlier in history.earlier().chain([position]) {
            index += 1;
            scratch.seen[placing(&earlier)] = index;
            scratch.marked.push(placing(&earlier));
        }
        let root = Place { ply: 0, index, since: 1, last_move: 0 };
        Negamax {
            simd,
            guide,
            table,
            scratch,
            control,
            prunes,
            position,
            root,
            writes: 0,
            lookups: control.lookups(),
            nodes: 0,
            most_nodes: u64::MAX,
            next_poll: NODES_PER_POLL,
            member: None,
            cancelled: false,
        }
    }

    /// The score of `mv`, a legal move, to `depth` plies with itself; and its variation. A score
    /// outside the window is a bound.
    #[inline(always)]
    pub(super) fn probe(
        &mut self,
        mv: Move,
        depth: i32,
        alpha: i32,
        beta: i32,
    ) -> (i32, Vec<Move>) {
        let (place, undo) = (self.root.after(mv), self.position.make(mv));
        let terrain = Terrain::new(&self.position, &mut self.scratch.layers);
        // Whatever this table lacks of the shallower searches is made up first, to order the moves.
        let known = self.table.get(self.position.key()).map_or(0, |entry| entry.depth);
        let rehearsals = (known + 2..depth - 1)
            .filter(|shallower| self.prunes && (depth - 1 - shallower) % 2 == 0);
        for depth in rehearsals.collect::<Vec<_>>() {
            self.search(&terrain, depth, -beta, -alpha, place);
        }
        let score = -self.search(&terrain, depth - 1, -beta, -alpha, place).0;
        self.position.unmake(undo);
        self.table.note_writes(std::mem::take(&mut self.writes));
        let rest = self.scratch.variations[1].iter().copied();
        (score, std::iter::once(mv).chain(rest).take(MAX_VARIATION).collect())
    }

    /// The best move and its score, by searches that deepen until one has passed `nodes`. It is far
    /// cheaper than an analysis, and sees every move only at the first depth.
    #[inline(always)]
    pub(super) fn choose(&mut self, nodes: u64) -> Option<(Move, i32)> {
        let terrain = Terrain::new(&self.position, &mut self.scratch.layers);
        self.scratch.seen[placing(&self.position)] = 0;
        let mut choice = None;
        for depth in 1..=MAX_DEPTH as i32 {
            let (score, _) = self.search(&terrain, depth, -INFINITE, INFINITE, self.root);
            if self.cancelled {
                break;
            }
            choice = self.scratch.variations[0].first().map(|&mv| (mv, score));
            self.most_nodes = nodes.saturating_mul(OVERRUN);
            if self.nodes >= nodes || score.abs() > DECISIVE && depth >= SETTLING_DEPTH {
                break;
            }
        }
        self.table.note_writes(std::mem::take(&mut self.writes));
        choice
    }

    #[inline(always)]
    pub(super) fn enter(&mut self) {
        self.nodes += 1;
        if self.nodes >= self.next_poll {
            self.poll();
        }
    }

    /// For a member, whose time passes without nodes too.
    pub(super) fn poll_if_due(&mut self) {
        self.next_poll = self.member.as_ref().map_or(self.next_poll, Member::due_at);
        if self.nodes >= self.next_poll {
            self.poll();
        }
    }

    /// Whether the search is to end as soon as it can. It ends here, unless it is of a first depth.
    pub(super) fn is_late(&mut self) -> bool {
        let is_late = !self.control.proceed();
        if is_late {
            self.poll();
        }
        is_late
    }

    #[inline(never)]
    fn poll(&mut self) {
        if self.member.is_none() || self.writes >= NODES_PER_POLL as usize / 4 {
            self.table.note_writes(std::mem::take(&mut self.writes));
        }
        self.next_poll = self.nodes + NODES_PER_POLL;
        match &mut self.member {
            None => self.cancelled |= !self.control.proceed() || self.nodes > self.most_nodes,
            Some(member) => {
                self.cancelled = self.cancelled || !member.poll(self.table, self.nodes);
                self.next_poll = member.due_at();
            }
        }
    }

    #[inline(never)]
    pub(super) fn search(
        &mut self,
        terrain: &Terrain,
        depth: i32,
        alpha: i32,
        beta: i32,
        place: Place,
    ) -> Verdict {
        // Recursion cannot be inlined, so each level turns the processor's instructions on anew.
        self.simd.vectorize(
            #[inline(always)]
            || {
                if let Some(verdict) = self.decided(terrain, beta - alpha > 1, place) {
                    return verdict;
                }
                if depth <= 0 {
                    let plies = if self.prunes { G::QUIET_PLIES } else { -1 };
                    return (self.quiesce(terrain, plies, alpha, beta, place.ply), INDEPENDENT);
                }
                let placing = placing(&self.position);
                let last_seen = std::mem::replace(&mut self.scratch.seen[placing], place.index);
                let verdict = self.expand(terrain, depth, alpha, beta, place);
                self.scratch.seen[placing] = last_seen;
                verdict
            },
        )
    }

    /// Enters a position, and gives its verdict if that takes no search.
    #[inline(always)]
    pub(super) fn decided(
        &mut self,
        terrain: &Terrain,
        is_principal: bool,
        place: Place,
    ) -> Option<Verdict> {
        // 1. The game may be over, or back where it has been.
        self.enter();
        self.scratch.variations[place.ply as usize].clear();
        if terrain.routes[self.position.turn().opponent()].length == 0 {
            return Some((place.ply - WIN, INDEPENDENT));
        }
        let last_seen = self.scratch.seen[placing(&self.position)];
        if last_seen >= place.since {
            return Some((0, last_seen));
        }
        // 2. Some positions need no moves.
        let score = if self.prunes { self.race(terrain, is_principal, place.ply) } else { None };
        score.map(|score| (score, INDEPENDENT))
    }

    #[inline(always)]
    fn expand(
        &mut self,
        terrain: &Terrain,
        depth: i32,
        alpha: i32,
        beta: i32,
        place: Place,
    ) -> Verdict {
        let (key, mover, ply) = (self.position.key(), self.position.turn(), place.ply);
        let is_principal = beta - alpha > 1;
        let may_prune = self.prunes && !is_principal;

        // 3. No line from here can beat a win that is already in hand.
        if may_prune && WIN - ply - 1 <= alpha {
            return (WIN - ply - 1, INDEPENDENT);
        }

        // 4. The table. Without pruning, an entry must be for this very search, and its position must
        // follow a wall: any other might repeat something here that it did not repeat there.
        let entry = self.lookups.note(self.table.get(key));
        // In a team, the main line too may have been searched by another member, or on another day.
        if let Some(entry) = entry.filter(|_| !is_principal || self.member.is_some()) {
            let fits = if self.prunes {
                entry.depth >= depth
            } else {
                entry.depth == depth && place.since == place.index
            };
            if fits && let Some(score) = entry.beyond(alpha, beta, ply) {
                if ply == 1 {
                    self.scratch.variations[1]
                        .extend(entry.best.filter(|&mv| self.position.check(mv).is_ok()));
                }
                return (score, INDEPENDENT);
            }
            if fits
                && entry.bound == Bound::Exact
                && let Some(verdict) =
                    self.retrace(terrain, from_root(entry.score, ply), depth, place)
            {
                return verdict;
            }
        }

        // 5. A position far outside the window is unlikely to cross it in the plies that are left.
        let Judgement { score, doubt } = self.guide.evaluate(&self.position, terrain);
        let is_calm = |player: Player| {
            may_prune && beta.abs() < DECISIVE && terrain.routes[player].length > 2
        };
        if let Some(margin) = self.guide.futile_margin(depth, doubt)
            && score - margin >= beta
            && is_calm(mover.opponent())
        {
            return (score - margin, INDEPENDENT);
        }
        if let Some(margin) = self.guide.hopeless_margin(depth, doubt)
            && score + margin <= alpha
            && is_calm(mover)
        {
            return (score + margin, INDEPENDENT);
        }

        if !self.cancelled
            && self.member.as_ref().is_some_and(|member| depth > member.least_claimed)
        {
            return self.own(terrain, depth, alpha, beta, place);
        }

        // 6. The moves. A wall's legality is found out only when it is tried.
        let outlook = Outlook { depth, is_principal };
        let (first, narrows) = (entry.and_then(|entry| entry.best), self.prunes && ply + depth > 1);
        let mut choices = self.guide.choices(
            &self.position,
            terrain,
            self.hints(first, place),
            narrows.then_some(outlook),
        );
        let mut tally = Tally::new(alpha, beta);
        while let Some((mv, rank)) = self.guide.next(
            &mut choices,
            (&self.position, terrain),
            &self.scratch.merits,
            tally.best < -DECISIVE,
        ) {
            let Tally { alpha, ref tried, .. } = tally;
            let before = self.position;
            let undo = self.position.make(mv);
            self.guide.prefetch(self.position.key());
            if depth > 1 {
                self.table.prefetch(self.position.key());
            }
            let Some(next) = terrain.after(&before, mv, &mut self.scratch.layers) else {
                self.position.unmake(undo);
                continue;
            };

            // 7. Late moves get a null window and less depth, and more only if they surprise.
            let (place, here) = (place.after(mv), place);
            let candidate = Candidate {
                rank,
                tried: tried.len() as u32,
                ground: next.ground_gained(terrain, mover),
                position: &self.position,
                terrain: &next,
                alpha: Some(alpha),
            };
            let less = if self.prunes { self.guide.reduction(outlook, &candidate) } else { 0 };
            let mut reply = (-INFINITE, INDEPENDENT);
            if less > 0 {
                reply = self.search(&next, depth - 1 - less, -alpha - 1, -alpha, place);
            }
            if -reply.0 > alpha && !(is_principal && tried.is_empty()) {
                reply = self.search(&next, depth - 1, -alpha - 1, -alpha, place);
            }
            if is_principal && -reply.0 > alpha && (tried.is_empty() || -reply.0 < beta) {
                reply = self.search(&next, depth - 1, -beta, -alpha, place);
            }
            self.position.unmake(undo);
            if self.cancelled {
                return (0, INDEPENDENT);
            }

            if tally.absorb(mv, reply) && (is_principal || ply == 1) {
                self.extend_variation(ply as usize, mv);
            }
            if tally.is_refuted() {
                self.note_refutation(mv, here);
                if !G::is_obvious(rank) || depth > 1 {
                    self.reward(mv, &tally.tried, depth);
                }
                break;
            }
        }
        self.conclude(&tally, depth, place, first)
    }

    /// Writes a node's entry, with the move that was `first` if no other has done better.
    #[inline(always)]
    pub(super) fn conclude(
        &mut self,
        tally: &Tally,
        depth: i32,
        place: Place,
        first: Option<Move>,
    ) -> Verdict {
        // 8. A score that rests on repeating a position from before this one holds only in this line.
        let &Tally { best, best_move, bound, rests_on, .. } = tally;
        let depends_on_line = rests_on < place.index || !self.prunes && place.since != place.index;
        let entry = Entry {
            best: best_move.or(first),
            score: from_node(best, place.ply),
            depth,
            bound: if depends_on_line { Bound::None } else { bound },
        };
        let key = self.position.key();
        match &mut self.member {
            None => self.table.put(key, entry),
            Some(member) => {
                self.table.put_unless_deeper(key, entry);
                member.tell(key, entry);
            }
        }
        self.writes += 1;
        (best, if rests_on < place.index { rests_on } else { INDEPENDENT })
    }

    #[inline(always)]
    pub(super) fn extend_variation(&mut self, ply: usize, mv: Move) {
        if let [own, next, ..] = &mut self.scratch.variations[ply..] {
            own.clear();
            own.extend(std::iter::once(mv).chain(next.iter().copied()).take(MAX_VARIATION));
        }
    }

    #[inline(always)]
    pub(super) fn hints(&self, first: Option<Move>, place: Place) -> Hints {
        let counters = &self.scratch.counters[self.position.turn() as usize];
        Hints {
            first,
            killer: self.scratch.killers[place.ply as usize],
            counter: counters[usize::from(place.last_move)],
        }
    }

    #[inline(always)]
    pub(super) fn note_refutation(&mut self, mv: Move, place: Place) {
        let counters = &mut self.scratch.counters[self.position.turn() as usize];
        counters[usize::from(place.last_move)] = Some(mv);
        self.scratch.killers[place.ply as usize] = Some(mv);
    }

    #[inline(always)]
    pub(super) fn reward(&mut self, refutation: Move, failures: &[Move], depth: i32) {
        let bonus = (16 * depth * depth).min(2000);
        self.scratch.merits.add(&self.position, refutation, bonus);
        failures.iter().for_each(|&mv| self.scratch.merits.add(&self.position, mv, -bonus / 2));
    }
}
