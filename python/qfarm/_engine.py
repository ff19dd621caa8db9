"""The search, in this process."""

import json
import os
from collections.abc import Iterable
from typing import Any, Literal, SupportsIndex

from qfarm import _qfarm
from qfarm._qfarm import Position
from qfarm._results import Analysis

Choices = str | Iterable[str | SupportsIndex] | None


class Engine:
    """qfarm's search. It keeps its table of `memory` bytes from call to call, and stores nothing.

    `evaluation` is "auto", "routes" (handwritten), "network" (built in, for 9x9), or the file of
    a network. `seed` is for the method "mcts". With one thread and no limit of time, a new engine
    repeats its answers. Threads that share an engine take turns, and a pickle lacks the table.
    """

    def __init__(
        self,
        *,
        threads: int = 1,
        memory: int = 64 << 20,
        evaluation: str | os.PathLike[str] = "auto",
        method: Literal["alphabeta", "mcts"] = "alphabeta",
        seed: int = 0,
    ) -> None:
        if method not in ("alphabeta", "mcts"):
            raise ValueError(f'method must be "alphabeta" or "mcts", not {method!r}')
        self.__setstate__(
            (threads, memory, os.fspath(evaluation), method == "mcts", seed)
        )

    def __getstate__(self) -> tuple[Any, ...]:
        return self._settings

    def __setstate__(self, settings: tuple[Any, ...]) -> None:
        self._settings = settings
        self._searcher = _qfarm.Searcher(*settings)

    def analyze(
        self,
        position: Position,
        *,
        depth: int | None = None,
        nodes: int | None = None,
        time: float | None = None,
        lines: int = 1,
        only: Choices = None,
    ) -> Analysis:
        """The best `lines` moves, or the best among `only`.

        It ends at the first limit that it meets, and needs at least one: `depth` in plies,
        `nodes`, or `time` in seconds. It also ends once the best move is proven.
        """
        aim = {"depth": depth, "nodes": nodes, "time": time, "lines": lines}
        found = self._searcher.analyze(position, {**aim, "only": only})
        return Analysis._of(json.loads(found))

    def best_move(
        self,
        position: Position,
        *,
        depth: int | None = None,
        nodes: int | None = None,
        time: float | None = None,
    ) -> str:
        """The move that `analyze` finds best."""
        return self.analyze(position, depth=depth, nodes=nodes, time=time).best.move
