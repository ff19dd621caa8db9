"""The search, in this process."""

import json
import os
from collections.abc import Iterable
from typing import Literal

from qfarm import _qfarm
from qfarm._qfarm import Position
from qfarm._results import Analysis


def aim(
    depth: int | None,
    nodes: int | None,
    time: float | None,
    lines: int,
    only: Iterable[str | int],
) -> dict[str, object]:
    """What an analysis looks for, as the compiled part takes it."""
    moves = [only] if isinstance(only, str) else list(only)
    return {
        "depth": depth,
        "nodes": nodes,
        "time": time,
        "lines": lines,
        "only": moves,
    }


class Engine:
    """qfarm's search. It keeps its table of `memory` bytes from call to call, and stores nothing.

    `evaluation` is "auto", "routes" (handwritten), "network" (built in, for 9x9), or the file of
    a network. `seed` is for the method "mcts". With one thread and no limit of time, a new engine
    repeats its answers.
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
        mcts_seed = seed if method == "mcts" else None
        self._searcher = _qfarm.Searcher(
            threads, memory, os.fspath(evaluation), mcts_seed
        )

    def analyze(
        self,
        position: Position,
        *,
        depth: int | None = None,
        nodes: int | None = None,
        time: float | None = None,
        lines: int = 1,
        only: Iterable[str | int] = (),
    ) -> Analysis:
        """The best `lines` moves, or the best among `only`.

        It ends at the first limit that it meets, and needs at least one: `depth` in plies,
        `nodes`, or `time` in seconds.
        """
        found = self._searcher.analyze(position, aim(depth, nodes, time, lines, only))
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
