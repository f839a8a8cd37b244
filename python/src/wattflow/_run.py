"""Runs an experiment."""

import json
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from wattflow import _starter
from wattflow._progress import Progress
from wattflow._results import Results, load
from wattflow._values import Writer


class TrialsError(_starter.Error):
    """The run ended, but some trials failed or were infeasible."""

    def __init__(self, message: str, results: Results) -> None:
        super().__init__(message)
        self.results = results


def run(
    spec: Mapping[str, Any] | str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    inputs: Mapping[str, Any] | None = None,
    set: Mapping[str, Any] | None = None,
    allow_commands: bool | None = None,
    check: bool = True,
    quiet: bool = False,
    **flags: object,
) -> Results:
    """Run an experiment to its end, as `starter run` does, and return its results.

    After an interrupt or a crash, the same call continues the same experiment.

    Args:
        spec: A dict, whose paths are relative to the working folder, or the path of
            a spec or a bundle. A data frame may stand wherever a file's path can.
        out: The results folder; by default results/NAME.
        inputs: Inputs that replace the spec's.
        set: Values by dotted key, as `--set` gives them.
        allow_commands: Whether to run the programs that the spec names.
        check: Whether a trial that is not ok raises TrialsError.
        quiet: Whether to show no progress.
        flags: Any other flag of `starter run`, such as fresh=True or threads=4.

    Raises:
        InputError: The spec, an input or a flag is wrong.
        Error: The run failed.
    """
    overrides = {f"inputs.{name}": value for name, value in (inputs or {}).items()}
    overrides.update(set or {})
    out = os.path.expanduser(out) if out else None
    arguments = _starter.flags({"out": out, "allow_commands": allow_commands, **flags})
    with tempfile.TemporaryDirectory(prefix="wattflow-frames-") as folder:
        writer = Writer(Path(folder))
        if isinstance(spec, Mapping):
            name = Path(out).name if out else spec.get("study")
            path, text = "-", writer.json("", {"name": name or None, **spec})
        else:
            path, text = os.path.expanduser(spec), ""
        # These come second, since a frame among them replaces the file of the spec's.
        arguments += [f"--set={k}={writer.json(k, v)}" for k, v in overrides.items()]
        if os.listdir(folder):
            arguments.append(f"--files={folder}")
        outcome = _follow(["run", "--json", *arguments, "--", path], text, quiet)

    status = json.loads(outcome.stdout or "{}")
    if status.get("status") != "completed" or not status["failed"]:
        outcome.check()
    if status["status"] != "completed":
        raise _starter.Error(
            f"{status['id']} is {status['status']}, with no results yet"
        )
    results = load(status["out"])
    if check and status["failed"]:
        causes = results.trials.dropna(subset="error").drop_duplicates("error").head(3)
        lines = [
            f"{t.policy} with seed {t.seed}: {t.error}" for t in causes.itertuples()
        ]
        raise TrialsError("\n".join([outcome.cause(), *lines]), results)
    return results


def _follow(arguments: list[str], spec: str, quiet: bool) -> _starter.Outcome:
    if quiet:
        return _starter.call(arguments, spec)
    progress = Progress()
    try:
        return _starter.call(arguments, spec, progress.show)
    finally:
        progress.close()
