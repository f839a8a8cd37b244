"""The base class alone. The Go tests of internal/outside run it against the studies."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "src"
HELLO = {"type": "hello", "protocol": 1, "study": "s", "seed": 7, "options": {"k": 2}}


def converse(tmp_path, body, *questions, before="", replay=False):
    """Run a policy whose on_ask has some body, and return its answers and its log."""
    program, saved = tmp_path / "mine.py", tmp_path / "saved.jsonl"
    program.write_text(
        f"import copy, os, sys, wattflow\n{before}\n"
        "class Mine(wattflow.Policy):\n    def on_ask(self, view):\n"
        f"{textwrap.indent(body, ' ' * 8)}\nMine().run()\n"
    )
    messages = [HELLO, *({"type": "ask", "data": data} for data in questions)]
    saved.write_text("".join(json.dumps(message) + "\n" for message in messages))
    done = subprocess.run(
        [sys.executable, program, *([saved] if replay else [])],
        input="" if replay else saved.read_text(),
        env={
            **os.environ,
            "PYTHONPATH": str(SOURCE),
            "WATTFLOW_POLICY": "" if replay else "1",
        },
        capture_output=True,
        text=True,
    )
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr


def edit(at, drop, *add):
    return {"at": at, "drop": drop, "add": add}


@pytest.mark.parametrize("replay", [False, True])
def test_the_view_is_whole(tmp_path, replay):
    answers, _ = converse(
        tmp_path,
        "return view",
        {"now": 0, "kept": "a", "edits": {"q": []}},
        {"now": 1, "edits": {"q": [edit(0, 0, 1, 2, 3)]}},
        {"now": 2, "edits": {"q": [edit(0, 1), edit(1, 1, 8, 9)]}},
        replay=replay,
    )
    assert answers == [
        {"protocol": 1, "edits": True},
        {"now": 0, "kept": "a", "q": []},
        {"now": 1, "kept": "a", "q": [1, 2, 3]},
        {"now": 2, "kept": "a", "q": [2, 8, 9]},
    ]


def test_stray_output_goes_to_standard_error(tmp_path):
    body = "print('two', end=''); os.system('echo three'); return {}"
    answers, log = converse(tmp_path, body, {}, before="print('one')")
    assert answers[1:] == [{}]
    assert all(word in log for word in ("one", "two", "three"))


def test_own_numbers_go_with_the_next_answer(tmp_path):
    body = """if view["now"] == 0:
    self.report(k=self.options["k"], seed=self.seed, bad=float("inf"), none=None)
return {"x": array.array("i", [1])}"""
    answers, _ = converse(tmp_path, body, {"now": 0}, {"now": 1}, before="import array")
    own = {"k": 2, "seed": 7, "bad": None, "none": None}
    assert answers[1:] == [{"x": [1], "own": own}, {"x": [1]}]


def test_a_copy_of_a_kept_list_may_change(tmp_path):
    body = "q = copy.deepcopy(view)['q']; q.sort(); return {'q': q}"
    answers, _ = converse(tmp_path, body, {"edits": {"q": [edit(0, 0, 2, 1)]}})
    assert answers[1] == {"q": [1, 2]}


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("view['q'].sort()", "change a copy"),
        ("return True", "on_ask returned True"),
        ("self.report(n='3')", "n is '3'"),
        ("return {'x': {1}}", "cannot hold {1}"),
        ("return {'x': float('nan')}", "not JSON compliant"),
    ],
)
def test_a_mistake_is_named(tmp_path, body, cause):
    answers, log = converse(tmp_path, body, {"edits": {"q": [edit(0, 0, 2, 1)]}})
    assert len(answers) == 1 and cause in log


def test_a_missing_method_is_named(tmp_path):
    before = "class Mine(wattflow.Policy): pass\nMine().run()"
    _, log = converse(tmp_path, "pass", {}, before=before)
    assert "Mine needs a method on_ask" in log


def test_importing_loads_nothing_slow(tmp_path):
    answers, _ = converse(tmp_path, "return {'loaded': list(sys.modules)}", {})
    assert not {"pandas", "numpy", "pyarrow"} & set(answers[1]["loaded"])
