import os
import random

import pyspiel

from qfarm import Position

GAMES = int(os.environ.get("OPENSPIEL_GAMES", "100"))


def test_the_legal_moves_are_openspiels():
    game = pyspiel.load_game("quoridor")
    chance = random.Random(1)
    wins = 0
    for _ in range(GAMES):
        state = game.new_initial_state()
        position = Position(notation="glendenning")
        eagerness = chance.random()
        while not state.is_terminal():
            theirs = {state.action_to_string(a): a for a in state.legal_actions()}
            moves = position.legal_moves()
            assert sorted(theirs) == sorted(moves), position.moves
            # Pawns that head home meet, and jump.
            step = position.route(position.turn)[0]
            is_eager = chance.random() < eagerness and step in theirs
            move = step if is_eager else chance.choice(moves)
            state.apply_action(theirs[move])
            position.push(move)
        # OpenSpiel calls a long game a draw. The rules have no such limit.
        assert (
            state.returns() == {1: [1, -1], 2: [-1, 1], None: [0, 0]}[position.winner]
        )
        wins += position.winner is not None
    assert wins > GAMES / 2
