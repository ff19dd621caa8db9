"""Plies a second of random play, beside OpenSpiel's, on one thread.

pip install . open_spiel && python3 python/benches/speed.py
"""

import random
import statistics
import time
from collections.abc import Callable

import numpy as np
import pyspiel
from open_spiel.python.observation import make_observation

import qfarm

PLIES = 200_000
ROUNDS = 5
BATCH = 4096
# Random walks go on for hundreds of plies after the last wall, so two lengths are timed:
# that of a real game, and that at which OpenSpiel calls a draw.
LENGTHS = (40, 324)


def qfarm_loop(length: int) -> int:
    chance = random.Random(1).random
    plies = 0
    while plies < PLIES:
        position = qfarm.Position()
        for _ in range(length):
            moves = position.legal_moves()
            if not moves:
                break
            position.push(moves[int(chance() * len(moves))])
            plies += 1
    return plies


def openspiel_loop(length: int) -> int:
    chance = random.Random(1).random
    game = pyspiel.load_game("quoridor")
    plies = 0
    while plies < PLIES:
        state = game.new_initial_state()
        for _ in range(length):
            actions = state.legal_actions()
            if not actions:
                break
            state.apply_action(actions[int(chance() * len(actions))])
            plies += 1
    return plies


def qfarm_batch(length: int) -> int:
    batch = qfarm.Batch(BATCH, max_plies=length)
    for _ in range(length):
        batch.observations()
        batch.legal_mask()
        batch.step(batch.random_actions())
    return BATCH * length


def openspiel_observed(length: int) -> int:
    """Both arrays are used again, which is quicker than its own lists."""
    chance = random.Random(1).random
    game = pyspiel.load_game("quoridor")
    observation = make_observation(game)
    mask = np.zeros(game.num_distinct_actions(), bool)
    plies = 0
    while plies < PLIES:
        state = game.new_initial_state()
        for _ in range(length):
            actions = state.legal_actions()
            if not actions:
                break
            observation.set_from(state, state.current_player())
            mask.fill(False)
            mask[actions] = True
            state.apply_action(actions[int(chance() * len(actions))])
            plies += 1
    return plies


def rate(play: Callable[[int], int], length: int) -> float:
    started = time.perf_counter()
    return play(length) / (time.perf_counter() - started)


def main() -> None:
    pairs = {
        "a loop of legal moves and push": (qfarm_loop, openspiel_loop),
        "steps with masks and observations": (qfarm_batch, openspiel_observed),
    }
    for name, (ours, theirs) in pairs.items():
        for length in LENGTHS:
            rounds = [(rate(ours, length), rate(theirs, length)) for _ in range(ROUNDS)]
            own, other = (statistics.median(side) for side in zip(*rounds, strict=True))
            print(
                f"{name}, games of {length} plies: "
                f"{own:,.0f} against {other:,.0f} a second, {own / other:.1f} times"
            )


if __name__ == "__main__":
    main()
