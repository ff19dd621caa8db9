"""An agent that looks one move ahead, in a match against qfarm."""

import qfarm


def choose(position: qfarm.Position) -> str:
    me, other = position.turn, 3 - position.turn

    def lead(move: str) -> float:
        position.push(move)
        steps = position.distance(other) - position.distance(me)
        walls = position.walls_in_hand[me - 1]
        position.pop()
        return steps + 0.6 * walls

    return max(position.legal_moves(), key=lead)


engine = qfarm.Engine()
for side in (1, 2):
    position = qfarm.Position()
    while position.winner is None and position.ply < 300:
        if position.turn == side:
            position.push(choose(position))
        else:
            position.push(engine.best_move(position, nodes=2000))
    print(qfarm.Game(position, title=f"The agent is Player {side}"), end="\n\n")
