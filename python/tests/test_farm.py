import json
import multiprocessing
import pickle
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from conftest import COMMAND, run, start_count, table
from qfarm import Farm, FarmError, Position

TOKEN = "a-token-for-these-tests"


def published_winner(board, walls):
    (row,) = [row for row in table("solved.tsv") if row["board"] == board]
    return int(row[str(walls)])


def test_counts_share_the_commands_store():
    farm = Farm()
    assert farm.perft(Position(), 4, verify=True) == start_count(4)
    again = json.loads(run(COMMAND, "perft", 4, "--json"))
    assert again["units_reused"] == again["units_checked"] == again["units"] > 0

    position = Position(notation="qtp")
    assert farm.divide(position, 2, method="tree") == position.divide(2)


def test_a_store_is_opened_again_and_again_and_by_threads(tmp_path):
    farm = Farm(store=tmp_path / "farm", threads=1)
    depths = [1, 2, 3] * 8
    with ThreadPoolExecutor(3) as pool:
        counts = list(pool.map(lambda depth: farm.perft(Position(), depth), depths))
    assert counts == [start_count(depth) for depth in depths]


def test_with_no_store_nothing_is_written(tmp_path):
    seen = []
    farm = pickle.loads(pickle.dumps(Farm(store=False)))
    assert farm.perft(Position(), 3, progress=seen.append) == start_count(3)
    assert (seen[-1].fraction, seen[-1].so_far) == (1, str(start_count(3)))
    assert list(tmp_path.iterdir()) == []


def test_a_job_that_is_given_up_carries_on():
    seen = []

    def give_up(progress):
        seen.append(progress)
        raise InterruptedError

    for _ in range(2):
        with pytest.raises(InterruptedError):
            Farm(threads=1).perft(Position(), 12, progress=give_up)
    assert [progress.job for progress in seen] == [1, 1]
    assert all(0 <= (progress.fraction or 0) < 1 for progress in seen)


def test_kept_tables_play_a_solved_board_perfectly():
    farm = Farm()
    position = Position(board="3x5", walls=3)
    solution = farm.solve(position, keep=True, all_moves=True, verify=True)
    assert (solution.winner, solution.value) == (published_winner("3x5", 3), "win")
    assert sorted(solution.moves) == sorted(position.legal_moves())
    assert solution.moves[solution.move] == "win"
    assert Position(solution.line, board="3x5", walls=3).winner == 1
    assert solution.verified is not None

    while position.winner is None:
        best = farm.lookup(position)[0]
        assert best.proven == ("win" if position.turn == 1 else "loss")
        position.push(best.move)
    assert position.winner == 1


def test_a_loss_and_a_draw():
    lost = Farm().solve(Position(board="3x3", walls=1), method="proof")
    assert (lost.winner, lost.value) == (published_winner("3x3", 1), "loss")
    drawn = Farm().solve(Position(board="8x3", walls=3), method="retrograde")
    assert (drawn.winner, drawn.value) == (None, "draw")


def test_analyses_and_growth_fill_the_book():
    farm = Farm()
    position = Position("e2 e8")
    assert farm.lookup(position) == []
    analysis = farm.analyze(position, depth=4, lines=2)
    assert (analysis.depth, len(analysis.lines)) == (4, 2)
    assert farm.lookup(position)[0].move == analysis.best.move
    assert farm.grow_book(Position(), positions=3, nodes=2000) >= 3
    assert Position().is_legal(farm.lookup(Position())[0].move)


@pytest.fixture
def url(tmp_path):
    (tmp_path / "token").write_text(TOKEN)
    access = ["--token-file", tmp_path / "token"]
    serve = [
        COMMAND,
        "coordinator",
        "--listen",
        "127.0.0.1:0",
        "--http",
        "127.0.0.1:0",
        *access,
    ]
    with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as coordinator:
        try:
            found = (
                re.search(r"listening on (\S+)", line) for line in coordinator.stderr
            )
            url = next(filter(None, found))[1]
            work = [COMMAND, "worker", "--coordinator", url, "--threads", "1", *access]
            with subprocess.Popen(work, stderr=subprocess.DEVNULL) as worker:
                yield url
                worker.kill()
        finally:
            coordinator.kill()


def test_a_remote_farm(url, monkeypatch):
    assert Farm(url, token=TOKEN).perft(Position(), 4) == start_count(4)
    with pytest.raises(FarmError, match="needs a token: pass token="):
        Farm(url).perft(Position(), 1)
    monkeypatch.setenv("QFARM_COORDINATOR", url)
    monkeypatch.setenv("QFARM_TOKEN", TOKEN)
    assert Farm().solve(Position(board="3x3", walls=2)).winner == published_winner(
        "3x3", 2
    )


def count_on_a_farm():
    return Farm().perft(Position(), 1)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_child_is_refused_and_does_not_hang():
    count_on_a_farm()
    with (
        multiprocessing.get_context("fork").Pool(1) as pool,
        pytest.raises(FarmError, match="spawn"),
    ):
        pool.apply_async(count_on_a_farm).get(timeout=60)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: Farm("ftp://127.0.0.1").perft(Position(), 1), ValueError, "http://"),
        (lambda: Farm("http://127.0.0.1", token="short"), ValueError, "16 to 1024"),
        (lambda: Farm("http://127.0.0.1", store="here"), ValueError, "its own store"),
        (lambda: Farm(store=__file__).perft(Position(), 1), FarmError, "test_farm"),
        (lambda: Farm().perft(Position(), 1, method="proof"), ValueError, "method"),
        (lambda: Farm().perft("e2", 1), TypeError, "position: "),
        (lambda: Farm("my-farm"), ValueError, "pass store='my-farm'"),
        (lambda: Farm(memory="1G"), TypeError, "^memory: "),
        (lambda: Farm(token=TOKEN), ValueError, "at a url"),
        (lambda: Farm().perft(Position(), 1, progress=True), TypeError, "a function"),
        (lambda: Farm().grow_book(Position()), ValueError, "positions or time"),
        (lambda: Farm(store=False).solve(Position(), keep=True), ValueError, "store"),
        (
            lambda: Farm().perft(Position(), 12, progress=lambda _: count_on_a_farm()),
            FarmError,
            "from within",
        ),
    ],
)
def test_bad_arguments_name_their_cause(call, error, words):
    with pytest.raises(error, match=words):
        call()
