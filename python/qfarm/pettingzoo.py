"""Quoridor as a PettingZoo environment. It needs `pip install pettingzoo`.

>>> game = env(board="5x5", walls=3)
>>> game.reset()
>>> observation, reward, terminated, truncated, info = game.last()
>>> int(observation["action_mask"].sum())
35
"""

from typing import Any, ClassVar, TypedDict, Unpack

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv
from pettingzoo.utils import wrappers

from qfarm._qfarm import Position

__all__ = ["env", "raw_env"]

_AGENTS = ("player_1", "player_2")

_Observation = dict[str, NDArray[np.int8]]


class _Options(TypedDict, total=False):
    board: str
    walls: int | tuple[int, int]
    max_plies: int
    relative: bool
    render_mode: str | None


def env(**options: Unpack[_Options]) -> AECEnv[str, _Observation, int]:
    """A `raw_env` with PettingZoo's usual wrappers, under which an illegal move loses."""
    game = wrappers.TerminateIllegalWrapper(raw_env(**options), illegal_reward=-1)
    return wrappers.OrderEnforcingWrapper(wrappers.AssertOutOfBoundsWrapper(game))


# PettingZoo ships no types.
class raw_env(AECEnv[str, _Observation, int]):  # type: ignore[misc]
    """Two agents, "player_1" and "player_2". An illegal action raises IllegalMove.

    An observation has the planes of `Position.observation` as "observation", and an
    "action_mask". With `relative`, each agent sees the board and the actions from its own side.
    The winner gets 1 and the loser -1. A game is truncated at `max_plies`.
    """

    metadata: ClassVar[dict[str, Any]] = {
        "name": "quoridor_v0",
        "render_modes": ["ansi", "human"],
        "is_parallelizable": False,
    }

    position: Position
    """The game so far, to look at or to hand to an Engine."""

    def __init__(
        self,
        *,
        board: str = "9x9",
        walls: int | tuple[int, int] = 10,
        max_plies: int = 400,
        relative: bool = False,
        render_mode: str | None = None,
    ) -> None:
        super().__init__()
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise ValueError(
                f'render_mode must be "ansi" or "human", not {render_mode!r}'
            )
        if max_plies < 1:
            raise ValueError(f"max_plies must be at least 1, not {max_plies}")
        self.render_mode = render_mode
        self.possible_agents = list(_AGENTS)
        self._start = Position(board=board, walls=walls)
        self._max_plies = max_plies
        self._views = dict(zip(_AGENTS, (1, 2 if relative else 1), strict=True))

        actions = self._start.action_count
        shape = self._start.observation().shape
        highest = max(1, *self._start.walls_in_hand)
        self.action_spaces = {agent: spaces.Discrete(actions) for agent in _AGENTS}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(0, highest, shape, np.int8),
                action_mask=spaces.Box(0, 1, (actions,), np.int8),
            )
            for agent in _AGENTS
        }

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> None:
        """Starts a game. Nothing in it is left to chance, so `seed` has no effect."""
        self.position = self._start.copy()
        self.agents = list(_AGENTS)
        self.agent_selection = _AGENTS[0]
        self.rewards = dict.fromkeys(_AGENTS, 0.0)
        self._cumulative_rewards = dict.fromkeys(_AGENTS, 0.0)
        self.terminations = dict.fromkeys(_AGENTS, False)
        self.truncations = dict.fromkeys(_AGENTS, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in _AGENTS}

    def observe(self, agent: str) -> _Observation:
        view = self._views[agent]
        is_to_move = agent == _AGENTS[self.position.turn - 1]
        return {
            "observation": self.position.observation(view).view(np.int8),
            "action_mask": (self.position.legal_mask(view) & is_to_move).view(np.int8),
        }

    def step(self, action: int | None) -> None:
        mover = self.agent_selection
        if self.terminations[mover] or self.truncations[mover]:
            self._was_dead_step(action)
            return
        if action is None:
            raise ValueError(f"{mover} is still playing, and needs an action")
        self.position.push(self.position.move(action, self._views[mover]))
        self.agent_selection = _AGENTS[self.position.turn - 1]
        if self.position.winner is not None:
            self.rewards = {agent: 1.0 if agent == mover else -1.0 for agent in _AGENTS}
            self.terminations = dict.fromkeys(_AGENTS, True)
            self._accumulate_rewards()
        elif self.position.ply >= self._max_plies:
            self.truncations = dict.fromkeys(_AGENTS, True)
        if self.render_mode == "human":
            self.render()

    def render(self) -> str | None:
        if self.render_mode == "human":
            print(self.position)
        return str(self.position) if self.render_mode == "ansi" else None

    def close(self) -> None:
        """It holds nothing open."""
