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
        # OpenSpiel calls a draw at its last ply, even if that wins. The rules have no such limit.
        winner = position.winner if position.ply < game.max_game_length() else None
        assert state.returns() == {1: [1, -1], 2: [-1, 1], None: [0, 0]}[winner]
        wins += position.winner is not None
    assert wins > GAMES / 2
