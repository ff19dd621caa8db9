import pickle
import re

import pytest

import qfarm
from conftest import ROOT, random_game, table
from qfarm import Game, Position

SAMPLES = ROOT / "testdata/records"


@pytest.mark.parametrize(
    "row", table("records/expected.tsv"), ids=lambda row: row["file"]
)
def test_every_sample_reads_as_its_table_says(row):
    name, notation, expected = row.values()
    if expected.startswith("refused: "):
        place = re.search(r"(ply|line) \d+", expected)[0]
        with pytest.raises(ValueError, match=f"{name}: .*{place}"):
            qfarm.read_games(SAMPLES / name, notation=notation)
    else:
        game = qfarm.read_games(SAMPLES / name, notation=notation)[0]
        assert game.position().fen() == expected.split("ends at ")[-1]
        assert pickle.loads(pickle.dumps(game)) == game


@pytest.mark.parametrize(
    "to", ["pgn", "json", "qf", "modern", "glendenning", "ishtar", "qtp"]
)
def test_what_is_written_is_read_back(to):
    ends = [random_game(seed, 40) for seed in range(5)]
    text = qfarm.format_games(map(Game, ends), to)
    notation = "modern" if to in ("pgn", "json", "qf") else to
    assert [
        game.position() for game in qfarm.parse_games(text, notation=notation)
    ] == ends


def test_a_game_keeps_what_is_said_of_it():
    position = Position("b2 b1", board="3x3", walls=(2, 1))
    made = Game(
        position, title="Åse's", tags={"Player1": 'A "B"', "Round": 3, "Date": "?"}
    )
    (game,) = qfarm.parse_games(str(made).encode("utf-16"))
    assert (game.title, game.result, game.moves) == ("Åse's", "0-1", ["b2", "b1"])
    assert game.tags == {"Player1": 'A "B"', "Round": "3"}
    assert game.position(0) == Position(board="3x3", walls=(2, 1))

    (game,) = qfarm.parse_games("1. e2 {fast} e8 (1... d9) *")
    assert game.notes == [
        {"ply": 1, "comment": "fast"},
        {"ply": 2, "moves": ["d9"], "notes": []},
    ]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: Game(Position(), title="a\nb"), "one line"),
        (lambda: Game(Position(), tags={"a b": "c"}), "letters, digits"),
        (lambda: Game(Position("e2"), tags={"Result": "1-0"}), "the tag Result"),
        (lambda: Game(Position("b2 b1", board="3x3"), result="1-0"), "has won"),
        (lambda: Game(Position(), result="won"), "result must be"),
        (lambda: Game(Position("e2")).position(2), "ply must be from 0 to 1"),
        (lambda: qfarm.parse_games(""), "no move"),
        (lambda: qfarm.format_games([], "sgf"), "to must be"),
        (lambda: qfarm.format_games([Game(Position(board="3x3"))], "qf"), "game 1: "),
    ],
)
def test_bad_arguments_name_their_cause(call, words):
    with pytest.raises(ValueError, match=words):
        call()
