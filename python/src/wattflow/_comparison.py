"""Compares two results."""

import json
import os
from dataclasses import dataclass

import pandas as pd
from wattflow import _starter
from wattflow._results import Results


@dataclass(repr=False, eq=False)
class Comparison:
    """What `starter compare` found. It displays as that command's text."""

    differences: pd.DataFrame
    """What differs in the specs, inputs and builds: `part`, `key`, `a` and `b`."""
    changes: pd.DataFrame
    """The paired change in each metric, by sweep point and policy."""
    text: str

    def __repr__(self) -> str:
        return self.text


def compare(
    a: Results | str | os.PathLike[str],
    b: Results | str | os.PathLike[str],
    **flags: object,
) -> Comparison:
    """Compare two results, folders, bundles or experiments' IDs."""
    names = [os.fspath(x.folder if isinstance(x, Results) else x) for x in (a, b)]
    arguments = [*_starter.flags(flags), "--", *names]
    found = json.loads(_starter.call(["compare", "--json", *arguments]).check())
    differences = [
        {"part": part, **difference}
        for part in ("spec", "inputs", "build")
        for difference in found[part]
    ]
    return Comparison(
        pd.DataFrame(differences, columns=["part", "key", "a", "b"]),
        pd.DataFrame([{**row.pop("point"), **row} for row in found["changes"]]),
        _starter.call(["compare", *arguments]).check(),
    )
