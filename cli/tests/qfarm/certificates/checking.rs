//! The checker, on certificates that list all that is true, and on changes to those.

use std::io::Cursor;
use std::sync::LazyLock;

use qfarm_checker::{Refusal, Theorem};
use qfarm_rules::{Move, Player, Position};
use rayon::prelude::*;

use super::writing::{Section, block, header};
use super::{Truth, start, title, truth_of, with_draws};

const RESULTS: [Option<Player>; 3] = [None, Some(Player::One), Some(Player::Two)];

/// What one section says.
#[derive(Clone, Copy)]
struct Thesis {
    attacker: Player,
    wins: bool,
}

impl Thesis {
    fn all_of(winner: Option<Player>) -> Vec<Thesis> {
        let attackers =
            Player::ALL.into_iter().filter(|&player| winner.is_none_or(|winner| winner == player));
        attackers.map(|attacker| Thesis { attacker, wins: winner.is_some() }).collect()
    }

    fn holds(self, winner: Option<Player>) -> bool {
        (winner == Some(self.attacker)) == self.wins
    }

    fn challenger(self) -> Player {
        if self.wins { self.attacker.opponent() } else { self.attacker }
    }
}

struct Game {
    truth: Truth,
    positions: Vec<Position>,
    /// By attacker, and by whether it wins.
    sections: [[Section; 2]; 2],
}

static GAMES: LazyLock<[Game; 4]> = LazyLock::new(|| {
    let uneven = Position::from_fen("4x3".parse().unwrap(), " /  / c1 c3 / 0 1 / 1").unwrap();
    [with_draws("1 1"), start("2x4", 2), start("3x3", 1), uneven].map(Game::new)
});

impl Game {
    fn new(root: Position) -> Game {
        let truth = truth_of(root);
        let section = |attacker, wins| {
            let claimed =
                truth.iter().filter(|&(_, &winner)| Thesis { attacker, wins }.holds(winner));
            Section::new(attacker, &Vec::from_iter(claimed.map(|(&position, _)| position)))
        };
        let sections =
            Player::ALL.map(|attacker| [false, true].map(|wins| section(attacker, wins)));
        Game { positions: truth.keys().copied().collect(), truth, sections }
    }

    fn section(&self, thesis: Thesis) -> &Section {
        &self.sections[thesis.attacker as usize][usize::from(thesis.wins)]
    }

    fn draw(&self, random: &mut fastrand::Rng, is_wanted: impl Fn(&Position) -> bool) -> Position {
        std::iter::repeat_with(|| *random.choice(&self.positions).unwrap()).find(is_wanted).unwrap()
    }

    /// The true certificate of a random root, but with `change` for the bytes of one of its sections.
    fn changed(
        &self,
        random: &mut fastrand::Rng,
        change: impl FnOnce(Thesis, &mut fastrand::Rng) -> Vec<u8>,
    ) -> Vec<u8> {
        let winner = *random
            .choice(&RESULTS[usize::from(!self.truth.values().any(Option::is_none))..])
            .unwrap();
        let root = self.draw(random, |position| self.truth[position] == winner);
        let theses = Thesis::all_of(winner);
        let mut sections =
            Vec::from_iter(theses.iter().map(|&thesis| self.section(thesis).with(&[], true)));
        let at = random.usize(..theses.len());
        sections[at] = change(theses[at], random);
        [header(&root, winner), sections.concat()].concat()
    }
}

fn check(bytes: &[u8], cache_bytes: usize) -> Result<Theorem, Refusal> {
    qfarm_checker::check(Cursor::new(bytes), cache_bytes, &mut |_| {})
}

#[track_caller]
fn unproved(bytes: &[u8]) -> String {
    match check(bytes, usize::MAX) {
        Err(Refusal::Unproved(claim)) => claim,
        other => panic!("{other:?}"),
    }
}

/// Runs `test` with a game and a generator for each of so many seeds.
fn seeded(seeds: u64, test: impl Fn(&Game, &mut fastrand::Rng) + Sync) {
    let games = &*GAMES;
    (0..seeds).into_par_iter().for_each(|seed| {
        test(&games[seed as usize % games.len()], &mut fastrand::Rng::with_seed(seed))
    });
}

#[test]
fn on_every_position_it_accepts_the_true_result_and_no_other() {
    for game in &*GAMES {
        game.positions.par_iter().for_each(|&root| {
            for said in RESULTS {
                let sections = Thesis::all_of(said)
                    .into_iter()
                    .flat_map(|thesis| game.section(thesis).under(&root));
                let bytes = Vec::from_iter(header(&root, said).into_iter().chain(sections));
                if said == game.truth[&root] {
                    let theorem = check(&bytes, usize::MAX).unwrap();
                    assert_eq!(
                        (theorem.position.to_string(), theorem.result()),
                        (root.fen(), &*title(said))
                    );
                } else {
                    assert!(unproved(&bytes).ends_with(&format!("'{}'", root.fen())));
                }
            }
        });
    }
}

#[test]
fn it_names_any_false_claim_that_is_added() {
    seeded(2000, |game, random| {
        let mut words = String::new();
        let bytes = game.changed(random, |thesis, random| {
            let lie = game.draw(random, |position| !thesis.holds(game.truth[position]));
            let verb = if thesis.wins { "wins" } else { "does not win" };
            words = format!("{} {verb} '{}'", thesis.attacker, lie.fen());
            game.section(thesis).with(&[lie], true)
        });
        assert_eq!(unproved(&bytes), words);
    });
}

#[test]
fn no_wall_of_the_challengers_may_go_unanswered() {
    let games = GAMES.iter().filter(|game| {
        Player::ALL
            .iter()
            .all(|&player| game.positions.iter().any(|position| position.walls_in_hand(player) > 0))
    });
    for (seed, game) in (0..1000).zip(games.cycle()) {
        unproved(&game.changed(&mut fastrand::Rng::with_seed(seed), |thesis, random| {
            let parent = game.draw(random, |position| {
                thesis.holds(game.truth[position])
                    && position.turn() == thesis.challenger()
                    && !position.wall_moves().is_empty()
            });
            let wall = random.choice(Vec::from_iter(parent.wall_moves())).unwrap();
            let child = parent.after(Move::Wall(wall));
            game.section(thesis).with(&[child, child.mirrored()], false)
        }));
    }
}

/// From each of these the attacker can stay among them for ever, whatever the defender does.
#[test]
fn a_circle_of_pawn_moves_wins_nothing() {
    let game = &GAMES[0];
    let draws = Vec::from_iter(
        game.positions.iter().copied().filter(|position| game.truth[position].is_none()),
    );
    assert!(!draws.is_empty());
    for attacker in Player::ALL {
        let section = game.section(Thesis { attacker, wins: true }).with(&draws, true);
        let claim = unproved(&[header(&draws[0], Some(attacker)), section].concat());
        assert!(draws.iter().any(|draw| claim.ends_with(&format!("'{}'", draw.fen()))), "{claim}");
    }
}

#[test]
fn whatever_bit_is_flipped_it_accepts_only_what_is_true() {
    let refusals = std::sync::atomic::AtomicU32::new(0);
    seeded(2000, |game, random| {
        let mut bytes =
            game.changed(random, |thesis, random| game.section(thesis).with_a_flip(random));
        if random.bool() {
            bytes[random.usize(20..44)] ^= 1 << random.u8(..3);
        }
        let Ok(theorem) = check(&bytes, usize::MAX) else {
            refusals.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
            return;
        };
        let board = format!("{}x{}", theorem.position.board.width, theorem.position.board.height);
        let root =
            Position::from_fen(board.parse().unwrap(), &theorem.position.to_string()).unwrap();
        let winner = game.truth.get(&root).copied().unwrap_or_else(|| truth_of(root)[&root]);
        assert_eq!(theorem.result(), title(winner));
    });
    assert!(refusals.into_inner() > 1000);
}

#[test]
fn it_needs_no_more_than_one_block_in_memory() {
    seeded(20, |game, random| {
        let bytes = game.changed(random, |thesis, _| game.section(thesis).with(&[], true));
        assert_eq!(check(&bytes, 0).unwrap().claims, check(&bytes, usize::MAX).unwrap().claims);
    });
}

#[test]
fn a_malformed_file_is_refused_with_the_cause_and_the_place() {
    let head = header(&start("3x3", 1), Some(Player::Two));
    let entry = |layout: u128, claims: &[u8]| {
        [&layout.to_be_bytes()[..], &[claims.len().div_ceil(6) as u8, 0], claims].concat()
    };
    let file = |entries: &[Vec<u8>]| [head.clone(), block(&entries.concat()), vec![0; 4]].concat();
    for (bytes, cause) in [
        (b"width=3".to_vec(), "it ends too soon"),
        (vec![b'q'; 100], "it does not begin with"),
        (
            file(&[entry(0, &[1, 1, 2, 0, 0, 0])]),
            "a claim is out of range, in the block at byte 44",
        ),
        (file(&[entry(0, &[1, 1, 0, 0, 0, 2])]), "a claim is out of range"),
        (file(&[entry(0, &[1, 1, 0])]), "a block ends within its claims"),
        (file(&[entry(3 << 126, &[])]), "walls clash"),
        (file(&[entry(1, &[])]), "off the board"),
        (file(&[entry(1 << 126, &[]), entry(0, &[])]), "out of order"),
        ([&head[..], &[0xff; 4]].concat(), "a block is too long"),
    ] {
        let refusal = check(&bytes, 0).unwrap_err();
        assert!(matches!(&refusal, Refusal::Malformed(why) if why.contains(cause)), "{refusal}");
    }
}
