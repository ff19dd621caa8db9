import copy
import doctest
import multiprocessing
import pickle
import re
from xml.etree import ElementTree

import pytest

import qfarm
import qfarm.pettingzoo
from conftest import random_game, start_count, table
from qfarm import IllegalMove, Position

NOTATIONS = ["modern", "barricade", "glendenning", "ishtar", "qtp"]


def test_counts_are_the_reference_ones():
    rows = [row for row in table("perft.tsv") if int(row["nodes"]) < 10**9]
    assert len(rows) > 80
    for row in rows:
        position = Position(row["moves"], board=row["board"], walls=int(row["walls"]))
        depth, nodes = int(row["depth"]), int(row["nodes"])
        assert position.perft(depth) == nodes, row
        if 1 <= depth <= 3:
            lines = position.divide(depth, threads=2)
            assert list(lines) == position.legal_moves()
            assert sum(lines.values()) == nodes


def test_push_and_pop_walk_the_whole_tree():
    def perft(position, depth):
        nodes = int(depth == 0)
        for move in position.legal_moves() if depth else ():
            position.push(move)
            nodes += perft(position, depth - 1)
            assert position.pop() == move
        return nodes

    position = Position()
    assert perft(position, 2) == start_count(2)
    assert position == Position()


def test_it_tells_its_parts():
    position = Position("1. e2 e8 2. e2h d3v")
    assert position.fen() == "e2 / d3 / e2 e8 / 9 9 / 1"
    assert (position.pawns, position.walls) == (("e2", "e8"), ["e2h", "d3v"])
    assert (position.turn, position.winner, position.ply) == (1, None, 4)
    assert (position.board, position.width, position.height) == ("9x9", 9, 9)
    assert position.route(1)[-1].endswith("9")
    assert len(position.route(1)) == position.distance(1) == 8
    assert position.mirrored().moves == ["e2", "e8", "d2h", "e3v"]
    assert Position(board="5x5", walls=(5, 4)).walls_in_hand == (5, 4)

    won = Position("b2 b1", board="3x3", walls=0)
    assert (won.winner, won.legal_moves(), won.perft(1)) == (2, [], 0)


def test_each_notation_names_the_same_game():
    position = Position("e2 e8 e3v")
    written = [position.copy(notation=notation).moves[::2] for notation in NOTATIONS]
    assert written == [
        ["e2", "e3v"],
        ["e2", "ve3"],
        ["e8", "e6v"],
        ["e2", "e4v"],
        ["E8", "E7 vertical"],
    ]


@pytest.mark.parametrize("notation", NOTATIONS)
@pytest.mark.parametrize("board", ["9x9", "2x3", "4x7"])
def test_copies_and_pickles_keep_the_moves(board, notation):
    for seed in range(10):
        game = random_game(seed, 30, board=board).copy(notation=notation)
        for twin in (
            copy.copy(game),
            copy.deepcopy(game),
            pickle.loads(pickle.dumps(game)),
        ):
            assert (twin, twin.moves, twin.notation) == (game, game.moves, notation)
            assert twin.pop() == game.moves[-1]
            assert twin != game
        assert eval(repr(game)) == game


def test_transpositions_are_equal_and_hash_alike():
    one, other = Position("e2 a1h c3v e8"), Position("c3v e8 e2 a1h")
    assert len({one, other, Position()}) == 2
    assert one.stable_hash() == other.stable_hash() != Position().stable_hash()
    assert one != "e2 a1h c3v e8"


def test_pictures():
    position = Position("e2 e8 e3v")
    picture = ElementTree.fromstring(position._repr_svg_())
    classes = [element.get("class", "") for element in picture.iter()]
    assert (classes.count("cell"), classes.count("wall last one")) == (81, 1)
    assert str(position).splitlines()[-1].split() == list("abcdefghi")


@pytest.mark.parametrize(
    ("move", "error", "words"),
    [
        ("e3h", IllegalMove, "e3h crosses e3v"),
        ("e5", IllegalMove, "e5"),
        ("", IllegalMove, "not a move"),
        ("zz9\n", IllegalMove, "not a move"),
        (209, IllegalMove, "from 0 to 208, not 209"),
        (-1, IllegalMove, "from 0 to 208, not -1"),
        (None, TypeError, "a move is a string"),
        (4.0, TypeError, "a move is a string"),
    ],
)
def test_a_refused_move_changes_nothing(move, error, words):
    position = Position("e3v")
    with pytest.raises(error, match=words):
        position.push(move)
    assert position.moves == ["e3v"]
    assert error is TypeError or not position.is_legal(move)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: Position(board="10x10"), "2 to 9"),
        (lambda: Position(walls=21), "walls must be from 0 to 20, not 21"),
        (lambda: Position(walls=(1, -1)), "walls must be from 0 to 20, not -1"),
        (lambda: Position(notation="algebraic"), "modern"),
        (lambda: Position(["e2", "e7"]), "ply 2: e7"),
        (lambda: Position("e8 e2"), 'pass notation="glendenning"'),
        (lambda: Position.from_fen("e1 e9"), "FEN"),
        (lambda: Position().perft(65), "depth must be from 0 to 64"),
        (lambda: Position().perft(64), "past the limit"),
        (lambda: Position().divide(0), "depth must be from 1 to 64"),
        (lambda: Position().perft(1, threads=0), "threads must be from 1"),
        (lambda: Position().distance(0), "player must be 1 or 2"),
        (lambda: Position(board="3x3").action("e2"), "not a move on 3x3"),
    ],
)
def test_bad_arguments_name_their_cause(call, words):
    with pytest.raises(ValueError, match=re.escape(words)):
        call()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: Position(b"e2"), "not bytes"),
        (lambda: Position(walls=2.0), "a whole number or two"),
    ],
)
def test_wrong_types_name_their_cause(call, words):
    with pytest.raises(TypeError, match=words):
        call()


def test_nothing_is_popped_from_the_start():
    with pytest.raises(IndexError):
        Position().pop()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_child_can_count():
    Position().perft(3, threads=2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        counted = pool.apply_async(Position.perft, (Position(), 3), {"threads": 2})
        assert counted.get(timeout=60) == start_count(3)


@pytest.mark.parametrize("module", [qfarm, qfarm.pettingzoo])
def test_the_docstrings_examples(module):
    failed, tried = doctest.testmod(module)
    assert failed == 0 < tried
