import re
import sys

import qfarm
from conftest import COMMAND, ROOT, run


def example(name, *arguments):
    return run(sys.executable, ROOT / "examples" / name, *arguments)


def test_the_agent_plays_a_match():
    games = qfarm.parse_games(example("agent.py"))
    assert [game.result for game in games] == ["0-1", "1-0"]


def test_training_rows_are_loaded(tmp_path):
    run(COMMAND, "selfplay", 20, "--nodes", 100, "--out", tmp_path / "rows.npy")
    printed = example("training_rows.py", tmp_path / "rows.npy")
    assert re.match(
        r"observations \((\d+), 7, 9, 9\), masks \(\1, 209\)\nit names", printed
    )


def test_the_move_generator_is_checked():
    assert re.fullmatch(r"\d{3,} positions agree\n", example("move_generator.py"))


def test_the_manual_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(COMMAND, "selfplay", 2, "--out", "rows.npy")
    (tmp_path / "games.pgn").write_text("1. e2 e8 2. e3v d6h 1-0")
    pages = [
        ROOT / name for name in ("README.md", "python/README.md", "docs/python.md")
    ]
    for page in pages:
        blocks = re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)
        assert blocks, page
        run(sys.executable, "-c", "\n".join(blocks))
