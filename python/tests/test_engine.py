import os
import pickle
import signal
import threading

import pytest

from conftest import ROOT
from qfarm import Engine, Farm, Position

RACE = Position(fen=" / / e7 a5 / 0 0 / 1")


@pytest.mark.parametrize("options", [{}, {"threads": 2}, {"method": "mcts"}])
def test_a_forced_win_is_proven(options):
    best = Engine(**options).analyze(RACE, depth=6).best
    assert (best.move, best.proven, best.plies) == ("e8", "win", 3)
    assert Position(best.variation, fen=RACE.fen()).winner == 1


def test_lines_come_best_first_and_repeat():
    position = Position("e8 e2", notation="glendenning")
    analysis = Engine().analyze(position, nodes=20_000, lines=3)
    scores = [line.score for line in analysis.lines]
    assert len(scores) == 3
    assert scores == sorted(scores, reverse=True)
    assert all(
        position.is_legal(line.move) and 0 < line.chance < 1 for line in analysis.lines
    )
    assert pickle.loads(pickle.dumps(analysis)) == analysis
    network = ROOT / "engine/networks/default.net"
    assert (
        pickle.loads(pickle.dumps(Engine(evaluation=network))).analyze(
            position, nodes=20_000, lines=3
        )
        == analysis
    )
    assert Engine().analyze(position, depth=2, only="a1h").best.move == "a1h"
    assert position.is_legal(Engine(method="mcts").best_move(position, time=0.01))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: Engine().analyze(Position()), "give a limit"),
        (lambda: Engine().analyze(Position(), time=float("nan")), "time must be"),
        (lambda: Engine().analyze(Position(), nodes=0), "nodes must be at least 1"),
        (lambda: Engine().analyze(Position(), depth=1, only=["e5"]), "e5"),
        (lambda: Engine().analyze(Position("b2 b1", board="3x3"), depth=1), "is over"),
        (lambda: Engine().analyze(Position(), depth=1, only=[]), "names no move"),
        (lambda: Engine(method="mcts", seed=-1), "seed must be"),
        (lambda: Engine(memory=64), "memory, in bytes"),
        (lambda: Engine(method="minimax"), "method must be"),
        (lambda: Engine(evaluation="missing.net"), "missing.net"),
        (
            lambda: Engine(evaluation="network").analyze(
                Position(board="5x5"), depth=1
            ),
            "a network is for 9x9",
        ),
    ],
)
def test_bad_arguments_name_their_cause(call, words):
    with pytest.raises(ValueError, match=words):
        call()


@pytest.mark.parametrize(
    "endless",
    [
        lambda: Engine().analyze(Position(), depth=64),
        lambda: Engine(method="mcts").analyze(Position(), depth=64),
        lambda: Position().perft(14),
        lambda: Farm(threads=1).perft(Position(), 14),
    ],
)
def test_other_threads_run_and_ctrl_c_stops_it(endless):
    # A job in a shell's background starts with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer needs the interpreter's lock to send the signal.
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        endless()
