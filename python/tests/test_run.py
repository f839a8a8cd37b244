import datetime
import json
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import wattflow

HOURS = pd.date_range("2025-03-29", periods=72, freq="h", tz="Europe/Berlin")
# The grid is clean from 10:00 to 14:00, local time, on both sides of a clock change.
CARBON = pd.Series(
    np.where((HOURS.hour >= 10) & (HOURS.hour < 14), 100.0, 400.0),
    index=HOURS,
    name="carbon_g_per_kwh",
)
ARRIVAL = pd.Timestamp("2025-03-30 06:00", tz="Europe/Berlin")
TASKS = pd.DataFrame(
    {
        "id": ["à b"],
        "arrival": [ARRIVAL],
        "deadline": [ARRIVAL + pd.Timedelta(hours=12)],
        "duration": [pd.Timedelta(hours=2)],
    },
    index=[17],
)
SHIFT = {
    "study": "carbon",
    "inputs": {"carbon": CARBON, "tasks": {"path": TASKS}},
    "policies": ("immediate", "best-window"),
    "params": {
        "start": datetime.date(2025, 3, 30),
        "days": np.int64(1),
        "step": pd.Timedelta(hours=1),
        "objective": "carbon",
        "site": {"nodes": 10, "idle_w": 0, "max_w": np.float32(1000), "pue": 1},
        "forecast": {"model": "oracle"},
    },
}
GRID = {
    "study": "grid",
    "inputs": {"resources": "builtin:paper-grid", "jobs": {"generate": {"count": 9}}},
}


def emissions(results):
    return list(results.trials["emissions_kg"].round(9))


def test_frames_are_inputs_and_results_are_frames(capsys):
    first = wattflow.run(SHIFT)
    assert "evaluate: 2/2" in capsys.readouterr().err
    assert first.folder == Path("results/carbon").absolute()
    assert os.listdir() == ["results"]

    # The same call is the same experiment, although the frames were saved anew.
    assert wattflow.run(SHIFT).manifest["id"] == first.manifest["id"]
    assert "stored result" in capsys.readouterr().err

    second = wattflow.run(SHIFT, inputs={"carbon": 2 * CARBON}, quiet=True)
    assert capsys.readouterr().err == ""
    # Two hours of 1 kW, at 400 and at 100 g/kWh. The first results have been moved aside.
    assert emissions(second) == [1.6, 0.4]
    assert emissions(first) == [0.8, 0.2]
    assert first.schedule["start"].max() == ARRIVAL + pd.Timedelta(hours=4)

    comparison = wattflow.compare(first, second)
    assert list(comparison.differences["part"]) == ["inputs"]
    moved = comparison.changes.query("metric == 'emissions_kg'")
    assert list(moved["diff"].round(9)) == [0.8, 0.2]
    assert "+100.0%" in repr(comparison)


def test_periods_bins_and_mixed_values_are_read_as_a_file_has_them():
    hours = HOURS.tz_convert(None).to_period("h")
    carbon = pd.DataFrame({"time": hours, CARBON.name: CARBON.to_numpy()})
    tasks = pd.concat([TASKS, TASKS.assign(id=7)]).assign(size=pd.cut([1, 2], 2))
    results = wattflow.run(SHIFT, inputs={"carbon": carbon, "tasks": tasks})
    assert emissions(results) == [1.6, 0.4]


def test_a_frame_replaces_that_of_a_bundle():
    name = wattflow.run(SHIFT).manifest["id"]
    starter = os.environ["WATTFLOW_STARTER"]
    subprocess.run([starter, "bundle", name, "--out", "shift.zip"], check=True)
    doubled = wattflow.run("shift.zip", inputs={"carbon": 2 * CARBON})
    assert emissions(doubled) == [1.6, 0.4]


def test_results_display_as_the_comparison(monkeypatch):
    Path("-specs").mkdir()
    Path("-specs/grid.json").write_text(json.dumps({**GRID, "policies": ["matrix"]}))
    overrides = {"seeds": range(1, 3), "sweep.inputs.jobs.generate.count": [5, 7]}
    wattflow.run(Path("-specs/grid.json"), "a folder", set=overrides, threads=1)

    monkeypatch.setenv("HOME", os.getcwd())
    results = wattflow.load("~/a folder")
    assert results.table("csv", "best,cost") == results.table("csv", ["best", "cost"])
    assert len(results.trials) == 4
    assert results.best == "matrix"
    assert results.verdict.split()[0] in repr(results).split()
    assert "| matrix |" in results._repr_markdown_()
    assert r"\begin{tabular}{llr}" in results.table("latex", ["makespan_s"])
    assert "schedule" in dir(results)
    assert not hasattr(results, "nothing")
    assert pickle.loads(pickle.dumps(results)).summary.equals(results.summary)

    monkeypatch.setenv("WATTFLOW_STARTER", "no-such-starter")
    assert len(wattflow.load("a folder").schedule) == 2 * (5 + 7)
    assert "go install ./starter" in repr(results)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"set": {"params.dayz": 1}}, "params.dayz.*did you mean"),
        ({"set": {"params.days": float("nan")}}, "params.days"),
        ({"set": {"params.days": object()}}, "params.days: a spec cannot hold"),
        ({"inputs": {"carbon": "gone.csv"}}, 'no file at "gone.csv".*looked in \\.'),
        ({"inputs": {"tasks": TASKS[["id"]]}}, "inputs.tasks.parquet.*arrival"),
        ({"inputs": {"tasks": TASKS[["id", "id"]]}}, "inputs.tasks: the"),
        ({"set": {"policies.x.options.y": np.float32("inf")}}, "cannot hold inf"),
        ({"set": {"policies.x.options.y": CARBON}}, "options are JSON"),
        ({"no_such": 1}, "unknown flag: --no-such"),
    ],
)
def test_a_mistake_raises_the_starters_error(arguments, message):
    with pytest.raises(wattflow.InputError, match=message):
        wattflow.run(SHIFT, **arguments)


def test_another_folder_is_not_loaded():
    with pytest.raises(wattflow.InputError, match="is not a results folder"):
        wattflow.load(".")
    Path("manifest.json").write_text('{"product": "wattflow", "format_version": 2}')
    with pytest.raises(wattflow.InputError, match="upgrade"):
        wattflow.load(".")


GATED = """
import os, time
import wattflow

class Gated(wattflow.Policy):
    def setup(self):
        gate = self.options["gate"]
        open(gate + ".reached", "w").close()
        while not os.path.exists(gate):
            time.sleep(0.02)
        raise ValueError("the gate led nowhere")

Gated().run()
"""


def test_an_interrupted_run_continues_and_failed_trials_raise(capsys):
    Path("gated.py").write_text(GATED)
    gate = Path("gate").absolute()
    gated = {
        "name": "gated",
        "command": [sys.executable, "gated.py"],
        "options": {"gate": gate},
        "timeout": datetime.timedelta(hours=1),
    }
    spec = {**GRID, "policies": ["matrix", gated]}
    with pytest.raises(wattflow.InputError, match="--allow-commands"):
        wattflow.run(spec)

    def interrupt():
        while not gate.with_suffix(".reached").exists():
            time.sleep(0.02)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        wattflow.run(spec, allow_commands=True)

    gate.touch()
    with pytest.raises(wattflow.TrialsError, match="(?s)1 of 2.*led nowhere") as caught:
        wattflow.run(spec, allow_commands=True)
    assert "continuing grid-" in capsys.readouterr().err
    assert list(caught.value.results.trials["status"]) == ["ok", "failed"]
    assert wattflow.run(spec, allow_commands=True, check=False).best == "matrix"
