import signal

import pytest

import qfarm
from move_generator import legal_moves
from qfarm import Position, WrongMoves

SMALL = Position(board="5x5", walls=4)


def fault_of(generator, position=SMALL, **coverage):
    with pytest.raises(WrongMoves) as caught:
        qfarm.diff(generator, position, **coverage)
    return caught.value


@pytest.mark.parametrize("board", ["2x3", "4x3", "5x5", "3x7"])
def test_a_plain_generator_agrees(board):
    assert qfarm.diff(legal_moves, Position(board=board, walls=4), games=20) > 20


def test_each_position_within_the_depth_is_tried():
    assert qfarm.diff(Position.legal_actions, depth=1, games=0) == 132
    # Both pawns are short of their goals and apart, and each move changes the turn.
    bare = Position(board="2x3", walls=0)
    assert (
        4
        < qfarm.diff(Position.legal_actions, bare, depth=64, games=0)
        <= 2 * (4 * 4 - 2)
    )


def test_a_signal_stops_a_check_that_finds_nothing_new():
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    with pytest.raises(KeyboardInterrupt):
        qfarm.diff(legal_moves, Position(board="2x3", walls=0), games=10**12)


def test_a_rare_fault_comes_with_a_short_line_and_its_reason():
    def without_side_jumps(position):
        own = position.pawns[position.turn - 1]
        moves = position.legal_moves()
        return [m for m in moves if len(m) > 2 or own[0] == m[0] or own[1] == m[1]]

    fault = fault_of(without_side_jumps, Position())
    assert fault.missing
    assert set(fault.missing) <= set(legal_moves(fault.position))
    assert (fault.extra, fault.duplicated) == ([], [])
    assert len(fault.position.walls) <= 1
    assert f"Moves: {' '.join(fault.position.moves)}\nFEN:" in str(fault)
    assert f"missing {fault.missing[0]}: " in str(fault)
    assert "jump" in fault.reasons[fault.missing[0]]


def test_extra_duplicated_and_no_moves():
    fault = fault_of(lambda position: [*legal_moves(position), "c2", "a1", "k12"])
    assert (fault.extra, fault.duplicated, fault.position) == (
        ["a1", "k12"],
        ["c2"],
        SMALL,
    )
    assert fault_of(lambda position: []).missing == SMALL.legal_moves()


def test_another_notation_is_recognised():
    def flipped(position):
        return position.copy(notation="glendenning").legal_moves()

    assert 'Position(notation="glendenning")' in str(fault_of(flipped))
    assert qfarm.diff(flipped, SMALL.copy(notation="glendenning"), games=2) > 36


def test_what_the_generator_raises_says_where():
    with pytest.raises(ZeroDivisionError) as caught:
        qfarm.diff(lambda position: 1 / (1 - position.ply) and position.legal_moves())
    assert '"d1"' in caught.value.__notes__[0]
    with pytest.raises(ValueError, match="'north', which is no move"):
        qfarm.diff(lambda position: ["north"])
    with pytest.raises(TypeError, match=r"not \(4, 1\)"):
        qfarm.diff(lambda position: [(4, 1)])
