"""Jobs that are stored, resumed and cross-checked."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from qfarm import _qfarm
from qfarm._engine import Choices
from qfarm._qfarm import Position
from qfarm._results import Analysis, Line, Progress, Solution

_Path = str | os.PathLike[str]
_Watcher = Callable[[Progress], object] | None


def _order(position: Position, verify: bool, progress: _Watcher) -> dict[str, object]:
    """What every job takes, as the compiled part takes it."""
    order: dict[str, object] = {
        "position": position,
        "verify": verify,
        "progress": None,
    }
    if callable(progress):
        order["progress"] = lambda document: progress(Progress(**json.loads(document)))
    elif progress is not None:
        raise TypeError(f"progress must be a function, such as print, not {progress!r}")
    return order


class Farm:
    """The farm at `url`, such as "http://127.0.0.1:7410", or else one inside this process.

    One inside computes with `threads` and `memory` bytes, and keeps its answers in the folder
    `store`. By default that is the command's own, and False keeps nothing. With neither `url` nor `store`,
    QFARM_COORDINATOR names a farm if it is set.

    A remote one may need a `token`, which by default comes from QFARM_TOKEN_FILE or QFARM_TOKEN.
    `tls_ca` is a PEM authority to trust, and `tls_identity` a client's certificate and key.

    Each job takes `verify`, to have all of it checked a second way, and a function for
    `progress`, which is called some times a second and at the end. After Ctrl-C, an exception from that
    function or a kill, the same call carries on. Between calls a Farm holds nothing open.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        store: _Path | Literal[False] | None = None,
        threads: int | None = None,
        memory: int | None = None,
        token: str | None = None,
        tls_ca: _Path | None = None,
        tls_identity: tuple[_Path, _Path] | None = None,
    ) -> None:
        if url is None and store is None:
            url = os.environ.get("QFARM_COORDINATOR") or None
        elif url is not None and (store, threads) != (None, None):
            raise ValueError("a farm at a url has its own store and threads")
        if url is None and (token, tls_ca, tls_identity) != (None, None, None):
            raise ValueError("a token and certificates are for a farm at a url")
        if url is not None and "://" not in str(url):
            raise ValueError(
                f"a url is like http://127.0.0.1:7410; for a folder, pass store={url!r}"
            )
        if store == "":
            raise ValueError("store must name a folder")
        self.__setstate__(
            {
                "url": url,
                "has_store": store is not False,
                "store": Path(store).expanduser().absolute() if store else None,
                "token": token,
                "token_file": os.environ.get("QFARM_TOKEN_FILE") or None,
                "tls_ca": tls_ca or os.environ.get("QFARM_TLS_CA") or None,
                "tls_identity": tls_identity,
                "threads": threads,
                "memory": memory,
            }
        )

    def __getstate__(self) -> dict[str, object]:
        return self._settings

    def __setstate__(self, settings: dict[str, object]) -> None:
        self._settings = settings
        self._client = _qfarm.Client(settings)

    def perft(
        self,
        position: Position,
        depth: int,
        *,
        method: Literal["auto", "tree", "sets"] = "auto",
        verify: bool = False,
        progress: _Watcher = None,
    ) -> int:
        """The number of legal lines of `depth` plies."""
        order = _order(position, verify, progress)
        return int(json.loads(self._client.perft(order, depth, method, False))["nodes"])

    def divide(
        self,
        position: Position,
        depth: int,
        *,
        method: Literal["auto", "tree", "sets"] = "auto",
        verify: bool = False,
        progress: _Watcher = None,
    ) -> dict[str, int]:
        """That number under each legal move."""
        order = _order(position, verify, progress)
        lines = json.loads(self._client.perft(order, depth, method, True))["lines"]
        return {move: int(nodes) for move, nodes in lines}

    def analyze(
        self,
        position: Position,
        *,
        depth: int | None = None,
        nodes: int | None = None,
        time: float | None = None,
        lines: int = 1,
        only: Choices = None,
        evaluation: _Path = "auto",
        verify: bool = False,
        progress: _Watcher = None,
    ) -> Analysis:
        """As `Engine.analyze`, by all workers together. What it finds goes into the book."""
        order = _order(position, verify, progress)
        aim = {"depth": depth, "nodes": nodes, "time": time, "lines": lines}
        found = self._client.analyze(
            order, {**aim, "only": only}, os.fspath(evaluation)
        )
        return Analysis._of(json.loads(found))

    def solve(
        self,
        position: Position,
        *,
        method: Literal["auto", "retrograde", "proof"] = "auto",
        all_moves: bool = False,
        keep: bool = False,
        time: float | None = None,
        verify: bool = False,
        progress: _Watcher = None,
    ) -> Solution:
        """Who wins with best play, or what is proved after `time` seconds.

        `all_moves` gives the value of every move. `keep` keeps tables, from which `lookup` then
        knows every position that can follow.
        """
        order = _order(position, verify, progress)
        found = self._client.solve(order, method, all_moves, keep, time)
        return Solution._of(json.loads(found))

    def grow_book(
        self,
        position: Position,
        *,
        positions: int | None = None,
        time: float | None = None,
        nodes: int = 200_000,
        evaluation: _Path = "auto",
        verify: bool = False,
        progress: _Watcher = None,
    ) -> int:
        """Adds the positions that matter most under one to the book, and says how many.

        It ends after so many `positions`, or `time` seconds. Each is searched for `nodes`.
        """
        order = _order(position, verify, progress)
        guide = os.fspath(evaluation)
        return self._client.grow_book(order, positions, time, nodes, guide)

    def lookup(self, position: Position, *, evaluation: _Path = "auto") -> list[Line]:
        """The moves that kept tables or the book know, best first. It may be empty."""
        known = json.loads(self._client.lookup(position, os.fspath(evaluation)))
        return [Line._of(line) for line in known]
