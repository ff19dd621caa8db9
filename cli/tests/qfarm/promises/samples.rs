//! Small questions of every kind, which between them have every kind of unit.

use super::program::Program;

/// Any worker can compute these.
pub(super) const QUESTIONS: [&str; 15] = [
    "perft 3 --board 3x3 --walls 1 --method tree --verify",
    "perft 4 --board 4x4 --walls 2 --method sets",
    "divide 2 e2 e8 d4h --method tree",
    "suite suite.tsv",
    "analyze e2 e8 --depth 2 --evaluation routes --verify",
    "analyze --board 5x5 --walls 3 --depth 1 --method mcts",
    "analyze --board 3x3 --walls 1 --depth 4",
    "analyze --board 3x5 --walls 0 --depth 8 --verify",
    "review game.txt --board 3x5 --walls 0 --depth 4",
    "review game.txt --board 3x5 --walls 1 --depth 1",
    "solve 3 3 1 --method retrograde --all-moves --verify",
    "solve 2 3 1 --method proof --all-moves",
    "frontier --boards 3x4 --walls 0,1 --verify",
    "match qfarm 'qfarm --seed 1' --board 5x5 --walls 2 --depth 1 --games 4 --sprt 0,10",
    "selfplay 2 --nodes 20 --evaluation routes ",
];

/// Only the command itself can play this. Without a `PATH`, the engine is known by `cheat.sh` alone.
pub(super) const OUTSIDE_MATCH: &str =
    "match qfarm 'uci sh cheat.sh' --board 5x5 --walls 2 --depth 1 --games 2 --threads 1";

const CHEAT: &str = "while read -r word rest; do case $word in
  uci) echo uciok;; isready) echo readyok;; go) echo bestmove a9;;
esac; done
";

/// Writes the files that the questions name.
pub(super) fn prepare(program: &Program) {
    program.write("suite.tsv", "name\tdepth\tnodes\nstart\t1\t131\n");
    program.write("game.txt", "Game 1: a race\n1. b2 b4 2. b3 a4 3. b4 a3 4. b5\n");
    program.write("cheat.sh", CHEAT);
}
