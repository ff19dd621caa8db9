"""A divide command for OpenSpiel's Quoridor, whose moves are in glendenning notation.

qfarm diff 2 --notation glendenning \\
    --engine 'python3 examples/openspiel_divide.py {width} {walls} {depth} {moves}'
"""

import sys
from typing import Any

import pyspiel


def perft(state: Any, depth: int) -> int:
    if depth == 0:
        return 1
    if depth == 1:
        return len(state.legal_actions())
    return sum(
        perft(state.child(action), depth - 1) for action in state.legal_actions()
    )


def main(arguments: list[str]) -> None:
    size, walls, depth = (int(word) for word in arguments[:3])
    game = pyspiel.load_game("quoridor", {"board_size": size, "wall_count": walls})
    state = game.new_initial_state()
    for move in arguments[3:]:
        state.apply_action(state.string_to_action(move))
    total = 0
    for action in state.legal_actions():
        nodes = perft(state.child(action), depth - 1)
        total += nodes
        print(f"{state.action_to_string(action)}: {nodes}")
    print(f"Nodes searched: {total}")


if __name__ == "__main__":
    main(sys.argv[1:])
