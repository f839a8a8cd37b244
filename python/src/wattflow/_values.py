"""Writes Python's values as a spec's, and data frames as its files."""

import datetime
import json
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from wattflow._starter import InputError


class Writer:
    """Saves each data frame in a folder, under a name that comes from its key.

    The name is part of the experiment's ID, so it must be the same at each call.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def json(self, key: str, value: object) -> str:
        """Return a value as one line of JSON."""
        return json.dumps(self._plain(key, value), ensure_ascii=False)

    def _plain(self, key: str, value: Any) -> Any:
        if isinstance(value, pd.DataFrame | pd.Series):
            if ".options." in f"{key}.":
                raise InputError(
                    f"{key}: options are JSON, so give a list or a dict, "
                    "or name a file under files"
                )
            return self._save(key, value)
        if isinstance(value, Mapping):
            prefix = key and key + "."
            return {str(k): self._plain(f"{prefix}{k}", v) for k, v in value.items()}
        if isinstance(value, list | tuple | range | np.ndarray | pd.Index):
            return [self._plain(f"{key}.{i}", item) for i, item in enumerate(value)]
        if isinstance(value, datetime.timedelta | np.timedelta64):
            return f"{pd.Timedelta(value).total_seconds():.15g}s"
        if isinstance(value, np.datetime64):
            value = pd.Timestamp(value)
        if isinstance(value, datetime.date):
            return value.isoformat()
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            raise InputError(f"{key}: a spec cannot hold {value}")
        if value is None or isinstance(value, str | int | float):
            return value
        raise InputError(f"{key}: a spec cannot hold a {type(value).__name__}")

    def _save(self, key: str, data: pd.DataFrame | pd.Series) -> str:
        stem = quote(key.removesuffix(".path"), safe="")
        name = f"data-frames/{stem}.parquet"
        path = self._folder / name
        path.parent.mkdir(exist_ok=True)
        try:
            _table(data).to_parquet(path, index=False)
        except (ValueError, TypeError, NotImplementedError) as error:
            raise InputError(f"{key}: the frame cannot be saved: {error}") from error
        return name


def _table(data: pd.DataFrame | pd.Series) -> pd.DataFrame:
    """Return the columns that a file would have: an index is one, unless it only counts."""
    frame = pd.DataFrame(data)
    if isinstance(data, pd.Series) and data.name is None:
        frame.columns = ["value"]
    timed = isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex)
    if timed and frame.index.name is None:
        frame = frame.rename_axis("timestamp")
    counts = frame.index.names == [None] and frame.index.dtype.kind in "iu"
    repeats = all(name in frame.columns for name in frame.index.names)
    frame = frame.reset_index(drop=counts or repeats).rename(columns=str)
    return pd.concat([_storable(column) for _, column in frame.items()], axis=1)


def _storable(column: pd.Series) -> pd.Series:
    """Give a type of Parquet's to periods, and to bins and mixed values, which become text."""
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    if column.dtype == object and infer_dtype(column).startswith(("mixed", "interval")):
        return column.map(str, na_action="ignore")
    return column
