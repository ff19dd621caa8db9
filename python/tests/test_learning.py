import pickle

import numpy as np
import pytest
from pettingzoo.test import api_test, render_test, seed_test

import qfarm
from conftest import COMMAND, random_game, run
from qfarm import Batch, IllegalMove, Position
from qfarm.pettingzoo import env, raw_env

BOARDS = ["9x9", "2x3", "5x4", "3x9", "8x8"]


def plain_place(position, name, view):
    """The rank and the file of a cell or a slot, from the docs' words."""
    rank, file = int(name[1]) - 1, ord(name[0]) - ord("a")
    last = 1 if len(name) == 2 else 2
    if view == 2:
        return position.height - last - rank, position.width - last - file
    return rank, file


def plain_action(position, move, view):
    rank, file = plain_place(position, move, view)
    width, height = position.width, position.height
    if len(move) == 2:
        return rank * width + file
    before = width * height + "hv".index(move[2]) * (width - 1) * (height - 1)
    return before + rank * (width - 1) + file


def plain_observation(position, view):
    planes = np.zeros((7, position.height, position.width), np.uint8)
    for plane, player in enumerate([view, 3 - view]):
        planes[plane][plain_place(position, position.pawns[player - 1], view)] = 1
        planes[4 + plane] = position.walls_in_hand[player - 1]
    for wall in position.walls:
        planes[2 + "hv".index(wall[2])][plain_place(position, wall, view)] = 1
    planes[6] = position.turn != view
    return planes


def plain_legal(position, view):
    return sorted(plain_action(position, move, view) for move in position.legal_moves())


@pytest.mark.parametrize("view", [1, 2])
@pytest.mark.parametrize("board", BOARDS)
def test_a_position_as_arrays(board, view):
    for seed in range(30):
        position = random_game(seed, seed, board=board, walls=(10, 7))
        assert np.array_equal(
            position.observation(view), plain_observation(position, view)
        )
        assert list(np.flatnonzero(position.legal_mask(view))) == plain_legal(
            position, view
        )
        assert position.legal_actions() == plain_legal(position, 1)
        for move in position.legal_moves():
            assert position.action(move, view) == plain_action(position, move, view)
            assert position.move(position.action(move, view), view) == move


@pytest.mark.parametrize("relative", [False, True])
@pytest.mark.parametrize("board", BOARDS)
def test_a_batch_plays_as_single_games_do(board, relative):
    batch = Batch(8, board=board, walls=3, max_plies=25, relative=relative)
    games = [Position(board=board, walls=3) for _ in range(len(batch))]
    endings = 0
    for _ in range(60):
        assert list(batch) == games
        assert list(batch.turns()) == [game.turn for game in games]
        observations, masks = batch.observations(), batch.legal_mask()
        actions = batch.random_actions()
        rewards, terminated, truncated = batch.step(actions)
        ends = batch.observations(before_restart=True)
        batch = pickle.loads(pickle.dumps(batch))
        for at, game in enumerate(games):
            view = game.turn if relative else 1
            assert np.array_equal(observations[at], plain_observation(game, view))
            assert list(np.flatnonzero(masks[at])) == plain_legal(game, view)
            game.push(game.move(actions[at], view))
            end = plain_observation(game, game.turn if relative else 1)
            assert np.array_equal(ends[at], end)
            assert (
                list(rewards[at]) == {None: [0, 0], 1: [1, -1], 2: [-1, 1]}[game.winner]
            )
            assert terminated[at] == (game.winner is not None)
            assert truncated[at] == (game.winner is None and game.ply == 25)
            if terminated[at] or truncated[at]:
                games[at] = Position(board=board, walls=3)
                endings += 1
    assert endings >= 16


def test_random_actions_follow_the_seed_and_reach_every_move():
    actions = Batch(4096, seed=5).random_actions()
    assert np.array_equal(actions, Batch(4096, seed=5).random_actions())
    assert not np.array_equal(actions, Batch(4096, seed=6).random_actions())
    assert list(np.unique(actions)) == Position().legal_actions()


def test_a_game_of_a_batch_can_be_set():
    batch = Batch(3)
    batch[-1] = Position("e2")
    assert list(batch) == [Position(), Position(), Position("e2")]
    with pytest.raises(ValueError, match="the batch is on 9x9"):
        batch[0] = Position(board="3x3")
    batch.reset()
    assert batch[2] == Position()


@pytest.mark.parametrize(
    ("actions", "error", "words"),
    [
        ([13, 40], IllegalMove, "game 1: action 40: e5"),
        ([13, -1], IllegalMove, "game 1: an action must be from 0 to 208"),
        (np.array([13, 2**63], np.uint64), IllegalMove, "game 1: an action must be"),
        ([13], ValueError, r"the shape \(2,\), not \(1,\)"),
        ([13.0, 13.0], TypeError, "whole numbers, not float64"),
    ],
)
def test_a_refused_step_plays_nothing(actions, error, words):
    batch = Batch(2)
    with pytest.raises(error, match=words):
        batch.step(actions)
    assert list(batch) == [Position()] * 2


def test_actions_may_be_of_any_whole_type_and_stride():
    batch = Batch(2)
    batch.step(np.array([13, 0, 3, 0], ">i2")[::2])
    assert list(batch) == [Position("e2"), Position("d1")]


@pytest.mark.parametrize("relative", [False, True])
def test_rows_of_self_play_are_its_games(tmp_path, relative):
    for name in "rows.npy", "games.tsv":
        run(
            COMMAND,
            "selfplay",
            4,
            "--board",
            "5x4",
            "--walls",
            3,
            "--out",
            tmp_path / name,
        )
    rows = qfarm.read_rows(tmp_path / "rows.npy", relative=relative)
    header, *lines = (tmp_path / "games.tsv").read_text().splitlines()
    at = 0
    for number, line in enumerate(lines):
        moves = line.split("\t")[header.split("\t").index("moves")].split()
        winner = Position(moves, board="5x4", walls=3).winner
        for ply, move in enumerate(moves):
            position = Position(moves[:ply], board="5x4", walls=3)
            view = position.turn if relative else 1
            assert np.array_equal(
                rows.observations[at], plain_observation(position, view)
            )
            assert list(np.flatnonzero(rows.legal_mask[at])) == plain_legal(
                position, view
            )
            assert rows.actions[at] == plain_action(position, move, view)
            assert rows.results[at] == {None: 0, position.turn: 1}.get(winner, -1)
            assert rows.games[at] == number
            at += 1
    assert len(rows) == at > 10
    part = qfarm.read_rows(tmp_path / "rows.npy", relative=relative, start=3, stop=7)
    assert np.array_equal(part.observations, rows.observations[3:7])

    damaged = np.load(tmp_path / "rows.npy")
    damaged["pawns"][5] = 2
    np.save(tmp_path / "damaged.npy", damaged)
    np.save(tmp_path / "other.npy", np.zeros(3))
    for name, words in [
        ("damaged.npy", "row 5: "),
        ("other.npy", "it is no file of"),
        ("games.tsv", ""),
    ]:
        with pytest.raises(ValueError, match=f"{name}: {words}"):
            qfarm.read_rows(tmp_path / name, start=2)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "options", [{}, {"board": "3x5", "walls": 0, "relative": True}]
)
def test_pettingzoo_accepts_the_environment(options):
    api_test(env(**options), num_cycles=1000)
    seed_test(lambda: env(**options))
    render_test(lambda **more: env(**options, **more))


def test_the_environment_rewards_the_winner():
    game = raw_env(board="3x3", walls=0, relative=True)
    game.reset()
    assert not game.observe("player_2")["action_mask"].any()
    # A step to the middle, and a jump over it to the far side.
    game.step(4)
    game.step(7)
    assert game.position.moves == ["b2", "b1"]
    assert game.last(observe=False)[1:3] == (-1, True)
    game.step(None)
    assert game.last(observe=False)[1:3] == (1, True)
