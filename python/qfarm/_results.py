"""What searches, solves and lookups find."""

from dataclasses import dataclass
from typing import Any, Literal, Self

Value = Literal["win", "draw", "loss"]

_PLAYERS = {"Player1": 1, "Player2": 2}


@dataclass(frozen=True)
class Line:
    """A move, and what it is worth to the player who makes it."""

    move: str
    score: int
    """By the network, 100 is a 62% chance of winning; by the routes it is a step.
    A win in N plies is 30,000 - N, and one of unknown length 29,000."""
    chance: float | None
    """Of winning, from 0 to 1. The routes give none."""
    proven: Value | None
    """Only what is proven is exact."""
    plies: int | None
    """To the end of a proven win or loss, if that is known."""
    depth: int
    variation: tuple[str, ...]
    """Best play, from the move itself on."""
    at_most: bool = False
    """In a book: the move may be worth less than its score."""

    @classmethod
    def _of(cls, line: dict[str, Any]) -> Self:
        return cls(
            move=line["move"],
            score=line["score"],
            chance=line["chance"],
            proven=line["proven"],
            plies=line["plies"],
            depth=line["depth"],
            variation=tuple(line["pv"]),
            at_most=line.get("at_most", False),
        )


@dataclass(frozen=True)
class Analysis:
    """The best moves of a position."""

    lines: tuple[Line, ...]
    """Best first, and never empty."""
    depth: int
    nodes: int

    @property
    def best(self) -> Line:
        """The first of the lines."""
        return self.lines[0]

    @classmethod
    def _of(cls, analysis: dict[str, Any]) -> Self:
        lines = tuple(Line._of(line) for line in analysis["lines"])
        return cls(lines, analysis["depth"], int(analysis["nodes"] or 0))


@dataclass(frozen=True)
class Solution:
    """The result of a position with best play."""

    value: Value | None
    """For the player to move. None if the time was up first, or a proof found no winner."""
    winner: int | None
    """1 or 2. None for a draw too."""
    move: str | None
    """One that keeps the value."""
    line: tuple[str, ...]
    """A whole game to the win, where the method gives one."""
    plies: int | None
    """Of the shortest win, if a proof has found it."""
    moves: dict[str, Value | None]
    """The value of each legal move, if that was asked for."""
    verified: str | None
    """What has confirmed it: "audit", "proof", "retrograde" or "second-proof"."""

    @classmethod
    def _of(cls, solution: dict[str, Any]) -> Self:
        winner = _PLAYERS.get(solution["winner"])
        value: Value | None = "draw" if solution["winner"] == "Draw" else None
        if winner is not None:
            value = "win" if solution["winner"] == solution["turn"] else "loss"
        return cls(
            value=value,
            winner=winner,
            move=solution["move"],
            line=tuple(solution["line"]),
            plies=solution["depth"],
            moves={
                move["move"]: None if move["value"] == "unknown" else move["value"]
                for move in solution["moves"] or ()
            },
            verified=solution["verified"],
        )


@dataclass(frozen=True)
class Progress:
    """How far a farm's job is."""

    job: int
    """Its number in `qfarm jobs`."""
    fraction: float | None
    """From 0 to 1, where that is known."""
    so_far: str
    """What it has found by now, in words for people. It may be empty."""
