"""Checking a move generator against the rules."""

import json
from collections.abc import Callable, Iterable
from typing import SupportsIndex

from qfarm import _qfarm
from qfarm._qfarm import Position


class WrongMoves(AssertionError):
    """A generator's moves are not the legal ones. The message draws the position, and says why."""

    position: Position
    """Where they differ."""
    missing: list[str]
    extra: list[str]
    duplicated: list[str]
    reasons: dict[str, str]
    """What the rules say of each of those moves."""


def diff(
    generator: Callable[[Position], Iterable[str | SupportsIndex]],
    position: Position | None = None,
    *,
    depth: int = 1,
    games: int = 100,
    seed: int = 0,
) -> int:
    """Checks a move generator, and returns how many positions it got right, or raises WrongMoves.

    `generator` gets a Position, from which it may take `moves`, `fen()`, or `pawns`, `walls`,
    `walls_in_hand` and `turn`. It returns the legal moves, as strings or actions in any order. It
    is not asked about a finished game.

    All positions within `depth` plies of `position` are tried, and those of so many `games` in
    which the pawns meet among walls. `position` also sets the board and the notation.
    """
    root = Position() if position is None else position
    found = _qfarm.find_fault(generator, root, depth, games, seed)
    if isinstance(found, int):
        return found
    where, text, document = found
    facts = json.loads(document)
    error = WrongMoves(f"the generator differs from the rules\n{text}")
    error.position = where
    error.missing = facts["missing"]
    error.extra = facts["extra"]
    error.duplicated = facts["duplicated"]
    error.reasons = facts["reasons"]
    raise error
