"""Files of games, and of training rows."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from qfarm import _qfarm
from qfarm._qfarm import Game

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# In the order that the compiled part reads them.
_POSITION_FIELDS = (
    "turn",
    "action",
    "pawns",
    "walls_in_hand",
    "horizontal",
    "vertical",
)


def read_games(
    path: str | os.PathLike[str],
    *,
    board: str = "9x9",
    walls: int | tuple[int, int] = 10,
    notation: str = "modern",
) -> list[Game]:
    """The games of a file in any format that `parse_games` reads, however it was saved."""
    data = Path(path).read_bytes()
    try:
        return _qfarm.parse_games(data, board=board, walls=walls, notation=notation)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


@dataclass(frozen=True, eq=False)
class Rows:
    """Positions to learn from. Each array has one entry for each."""

    observations: NDArray[np.uint8]
    """As in `Batch.observations`."""
    legal_mask: NDArray[np.bool_]
    actions: NDArray[np.int64]
    """The move that was played."""
    scores: NDArray[np.float32]
    """The search's, for the player to move. NaN where the move was made by chance."""
    results: NDArray[np.int8]
    """Of the game, for the player to move: 1, -1, or 0 if nobody won."""
    games: NDArray[np.uint32]
    """The number of the game, by which to hold some back for testing."""

    def __len__(self) -> int:
        return len(self.actions)


def read_rows(
    path: str | os.PathLike[str],
    *,
    relative: bool = False,
    start: int = 0,
    stop: int | None = None,
) -> Rows:
    """The rows of `qfarm selfplay --out FILE.npy`, or just those from `start` to before `stop`.

    A row of 9x9 takes some 800 bytes here. `relative` is as for a Batch.
    """
    # Here, so that a program with no arrays starts without it.
    import numpy as np

    try:
        whole = np.lib.format.open_memmap(path, mode="r")
        fields = (*_POSITION_FIELDS, "score", "result", "game")
        if whole.ndim != 1 or not set(fields) <= set(whole.dtype.names or ()):
            raise ValueError("it is no file of `qfarm selfplay`")
        rows = whole[start:stop]
        ranks, files = rows.dtype["horizontal"].shape
        widths = (1, 1, 2, 2, ranks * files, ranks * files)
        columns = [
            rows[name].reshape(len(rows), width).astype(np.uint8)
            for name, width in zip(_POSITION_FIELDS, widths, strict=True)
        ]
        observations, legal_mask, actions = _qfarm.expand_rows(
            f"{files + 1}x{ranks + 1}",
            np.hstack(columns).tobytes(),
            slice(start, stop).indices(len(whole))[0],
            relative,
        )
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return Rows(
        observations,
        legal_mask,
        actions,
        scores=np.array(rows["score"]),
        results=np.array(rows["result"]),
        games=np.array(rows["game"]),
    )
