"""Reads a results folder."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from pyarrow.parquet import ParquetFile
from wattflow import _starter

_FORMAT = 1
_MANIFEST = "manifest.json"
_MOST_ROWS_SHOWN = 40


class Results:
    """A results folder. Each table is a data frame: `trials`, `summary`, `schedule`...

    A table is read when it is first used. It displays as the comparison of the policies.
    """

    def __init__(self, folder: Path, manifest: dict[str, Any]) -> None:
        self._opened_at = folder
        self._frames: dict[str, pd.DataFrame] = {}
        self.manifest = manifest

    @property
    def folder(self) -> Path:
        """Where the results are now: a later run may have moved them to `.replaced`."""
        moved = sorted(self._opened_at.glob(f".replaced/*/{_MANIFEST}"), reverse=True)
        for folder in [self._opened_at, *(path.parent for path in moved)]:
            if (folder / _MANIFEST).exists():
                if _identity(_read_manifest(folder)) == _identity(self.manifest):
                    return folder
        raise _starter.Error(f"{self._opened_at} no longer holds {self.manifest['id']}")

    @property
    def tables(self) -> list[str]:
        """The names of the tables."""
        return [table["name"] for table in self.manifest["tables"]]

    @property
    def trials(self) -> pd.DataFrame:
        """A row per trial. Detail tables join it on `trial_id`."""
        return self["trials"]

    @property
    def summary(self) -> pd.DataFrame:
        """A row per sweep point, policy and metric."""
        return self["summary"]

    @property
    def best(self) -> str | None:
        """The winner's name, if there is one."""
        best: str | None = json.loads(self._report("--json"))["best"]
        return best

    @property
    def verdict(self) -> str:
        """The sentences below the comparison."""
        return str(json.loads(self._report("--json")).get("verdict", ""))

    def table(self, format: str = "markdown", columns: Sequence[str] = ()) -> str:
        """Return the comparison as text, markdown, latex or csv."""
        names = [columns] if isinstance(columns, str) else columns
        return self._report(f"--format={format}", *(f"--columns={c}" for c in names))

    def _report(self, *flags: str) -> str:
        return _starter.call(["report", *flags, str(self.folder)]).check()

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self.tables:
            raise KeyError(f"no table {name!r}; there are {', '.join(self.tables)}")
        if name not in self._frames:
            # Through a Python file, as pandas reads, Arrow can abort the interpreter's exit.
            with ParquetFile(self._parquet_file(name)) as file:
                self._frames[name] = file.read().to_pandas()
        return self._frames[name]

    def _parquet_file(self, name: str) -> Path:
        path = self.folder / f"{name}.parquet"
        if not path.exists():
            raise _starter.InputError(
                f"{path} is missing; `starter results {self.manifest['id']} "
                "--out DIR` writes the tables in Parquet"
            )
        return path

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name.startswith("_") or name == "manifest" or name not in self.tables:
            raise AttributeError(f"the results have no table or attribute {name!r}")
        return self[name]

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self.tables})

    def __repr__(self) -> str:
        try:
            return self.table("text")
        except _starter.Error as error:
            return f"{self.manifest['id']}, with {', '.join(self.tables)} ({error})"

    def _repr_markdown_(self) -> str | None:
        """Leave a long sweep to the text, which sums it up."""
        manifest = self.manifest
        runs = manifest["seeds"] * manifest.get("repeat_points", 1)
        try:
            return (
                self.table() if manifest["trials"] <= _MOST_ROWS_SHOWN * runs else None
            )
        except _starter.Error:
            return None


def load(folder: str | os.PathLike[str]) -> Results:
    """Open a results folder. Its tables need no starter."""
    path = Path(folder).expanduser().absolute()
    return Results(path, _read_manifest(path))


def _read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / _MANIFEST).read_bytes())
    except (OSError, ValueError) as error:
        raise _starter.InputError(
            f"{folder} is not a results folder: {error}"
        ) from error
    if not isinstance(manifest, dict) or manifest.get("product") != "wattflow":
        raise _starter.InputError(f"{folder / _MANIFEST} is not wattflow's")
    if manifest["format_version"] > _FORMAT:
        raise _starter.InputError(
            f"{folder} is in results format {manifest['format_version']}, and this "
            f"package reads up to format {_FORMAT}; upgrade it"
        )
    return manifest


def _identity(manifest: dict[str, Any]) -> list[str]:
    """Timings are left out, since they differ between runs of the same experiment."""
    tables = manifest["tables"]
    return [
        manifest["id"],
        *(t["rows_sha256"] for t in tables if t["name"] != "timings"),
    ]
