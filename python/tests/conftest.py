import csv
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

import qfarm

ROOT = Path(__file__).parents[2]
COMMAND = os.environ.get("QFARM", str(ROOT / "target/debug/qfarm"))

# The plain move generator there is these tests' reference.
sys.path.append(str(ROOT / "examples"))


@pytest.fixture(autouse=True)
def apart_from_the_users_farm(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("QFARM_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("QFARM_STORE", str(tmp_path / "default-store"))


def table(name):
    with (ROOT / "testdata" / name).open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def start_count(depth):
    (row,) = [
        row
        for row in table("perft.tsv")
        if (row["name"], row["depth"]) == ("start", str(depth))
    ]
    return int(row["nodes"])


def run(*command):
    done = subprocess.run(
        [str(word) for word in command], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def random_game(seed, plies, **start):
    """Half of its moves are the pawn's."""
    chance = random.Random(seed)
    position = qfarm.Position(**start)
    while position.ply < plies and position.winner is None:
        moves = position.legal_moves()
        steps = [move for move in moves if len(move) == 2]
        position.push(chance.choice(chance.choice([moves, steps])))
    return position
