"""Quoridor at Rust's speed: rules, records, search, perft, solving, and batches for learning.

>>> position = Position("e2 e8")
>>> position.push("e2h")
>>> position.fen()
'e2 /  / e2 e8 / 9 10 / 2'
>>> position.distance(1)
8
>>> position.pop()
'e2h'
>>> Position().perft(3)
2062264
"""

from qfarm._diff import WrongMoves, diff
from qfarm._engine import Engine
from qfarm._farm import Farm
from qfarm._files import Rows, read_games, read_rows
from qfarm._qfarm import (
    VERSION,
    Batch,
    FarmError,
    Game,
    IllegalMove,
    Position,
    format_games,
    parse_games,
)
from qfarm._results import Analysis, Line, Progress, Solution, Value

__version__ = VERSION

__all__ = [
    "Analysis",
    "Batch",
    "Engine",
    "Farm",
    "FarmError",
    "Game",
    "IllegalMove",
    "Line",
    "Position",
    "Progress",
    "Rows",
    "Solution",
    "Value",
    "WrongMoves",
    "diff",
    "format_games",
    "parse_games",
    "read_games",
    "read_rows",
]

# Pickles name a class by its module, and the private ones may move.
for _class in Analysis, Engine, Farm, Line, Progress, Rows, Solution, WrongMoves:
    _class.__module__ = __name__
