"""Read the public reference files with pandas, and print figures that identify each series.

Usage: python public_figures.py DATA_FOLDER > public_figures.json

Each file is read by hand, from what its source says about it. The Go test
gives the intake only the options listed here, and expects the same figures.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd  # type: ignore[import-untyped,unused-ignore]

Case = tuple[str, str, dict[str, Any], Any]


def indexed(values: Any, times: Any, zone: str = "UTC", shift: str = "0min") -> Any:
    """Return values by the UTC start of their steps. Stamps in a skipped hour are dropped."""
    index = pd.DatetimeIndex(times) - pd.Timedelta(shift)
    if index.tz is None:
        first_pass = ~index.duplicated()
        index = index.tz_localize(zone, ambiguous=first_pass, nonexistent="NaT")
    series = pd.Series(np.asarray(values, dtype=float), index.tz_convert("UTC"))
    return series[series.index.notna()].sort_index()


def hours_of_2025() -> Any:
    return pd.date_range("2025-01-01", periods=8760, freq="h")


def measured(root: Path) -> Iterator[Case]:
    for plant in "AB":
        name = f"solar/measured/aew_{plant}.csv"
        f = pd.read_csv(root / name)
        for kind, column in [
            ("solar", "Generation_kW"),
            ("load", "Overall_Consumption_Calc_kW"),
        ]:
            watts = indexed(f[column] * 1000, f.Timestamp, "Europe/Zurich", "15min")
            yield name, kind, {"timezone": "Europe/Zurich"}, watts
    name = "solar/measured/ausgrid_customer12_2011-2012.csv"
    f = pd.read_csv(root / name, index_col=0)
    for kind, column in [("solar", "GG"), ("load", "GC")]:
        options = {"column": column, "unit": "kW", "timezone": "Australia/Sydney"}
        yield (
            name,
            kind,
            options,
            indexed(f[column] * 1000, f.index, "Australia/Sydney"),
        )
    name = "solar/measured/serf_east_15min_ac_power.csv"
    f = pd.read_csv(root / name)
    yield name, "solar", {}, indexed(f.ac_power.clip(lower=0), f.measured_on)


def providers(root: Path) -> Iterator[Case]:
    panel = {"capacity_w": 1000}
    name = "solar/providers/nsrdb_psm4_2023.csv"
    f = pd.read_csv(root / name, skiprows=2)
    times = pd.to_datetime(f[["Year", "Month", "Day", "Hour", "Minute"]])
    yield name, "solar", panel, indexed(f.GHI, times, "Etc/GMT+7", "15min")
    name = "solar/providers/pvgis_hourly_45.000_8.000.csv"
    f = pd.read_csv(root / name, skiprows=8, nrows=14)
    times = pd.to_datetime(f.time, format="%Y%m%d:%H%M")
    parts = f["Gb(i)"] + f["Gd(i)"] + f["Gr(i)"]
    yield name, "solar", panel, indexed(parts, times, shift="30min")
    name = "solar/providers/pvgis_hourly_45.000_8.000_10kWp.json"
    f = pd.DataFrame(json.loads((root / name).read_text())["outputs"]["hourly"])
    times = pd.to_datetime(f.time, format="%Y%m%d:%H%M")
    yield name, "solar", {}, indexed(f.P, times, shift="30min")
    name = "solar/providers/pvgis_tmy_45.000_8.000.csv"
    f = pd.read_csv(root / name, skiprows=17, nrows=8760)
    yield name, "solar", panel, indexed(f["G(h)"], hours_of_2025(), shift="19min")
    name = "solar/providers/pvwatts_8760_rackmount.csv"
    f = pd.read_csv(root / name, skiprows=17, nrows=8760)
    watts = indexed(f["AC System Output (W)"], hours_of_2025(), "Etc/GMT+7")
    yield name, "solar", {"timezone": "America/Denver"}, watts
    name = "solar/providers/solcast_estimated_actuals.csv"
    f = pd.read_csv(root / name)
    times = pd.to_datetime(f.period_end, format="ISO8601", utc=True)
    yield name, "solar", panel, indexed(f.ghi, times, shift="30min")
    name = "solar/providers/tmy3_723170_greensboro.csv"
    f = pd.read_csv(root / name, skiprows=1)
    yield name, "solar", panel, indexed(f["GHI (W/m^2)"], hours_of_2025(), "Etc/GMT+5")
    for area, city in [("germany", "Düsseldorf"), ("global", "São Paulo")]:
        name = f"solar/satellite/solcast2022_{area}.csv"
        f = pd.read_csv(root / name)
        watts = indexed(f[city] * 1000, f.datetime, shift="5min")
        yield name, "solar", {"column": city, **panel}, watts


def grids(root: Path) -> Iterator[Case]:
    for path in sorted(root.glob("carbon/*/*.csv")):
        name, f = path.relative_to(root).as_posix(), pd.read_csv(path)
        if "entsoe" in name:
            starts = pd.to_datetime(f.iloc[:, 0].str[:16], format="%d.%m.%Y %H:%M")
            yield name, "price", {}, indexed(f.iloc[:, 1] / 1000, starts, "CET")
        elif "hourly" in name:
            yield name, "carbon", {"column": "LCA"}, indexed(f.iloc[:, 5], f.iloc[:, 0])
        else:
            series = indexed(f.iloc[:, 1], f.iloc[:, 0])
            if "gb_ci" in name:  # half hours, and later some quarters
                end = series.index[-1] + pd.Timedelta("15min")
                quarters = pd.date_range(series.index[0], end, freq="15min")
                series = series.reindex(quarters).ffill(limit=1)
            yield name, "carbon", {}, series


def figures(case: Case) -> dict[str, Any]:
    name, kind, options, series = case
    step = series.index.to_series().diff().min()
    values = series.asfreq(step).to_numpy()
    return {
        "file": name,
        "kind": kind,
        "options": options,
        "start": series.index[0].isoformat(),
        "step_s": step.total_seconds(),
        "steps": len(values),
        "missing": int(np.isnan(values).sum()),
        "sum": float(np.nansum(values)),
        # Changes if any value moves to another step.
        "weighted_sum": float(np.nansum(values * (np.arange(len(values)) % 97))),
    }


def main() -> None:
    root = Path(sys.argv[1])
    cases = [*measured(root), *providers(root), *grids(root)]
    lines = [json.dumps(figures(case), ensure_ascii=False) for case in cases]
    print("[\n" + ",\n".join(lines) + "\n]")


if __name__ == "__main__":
    main()
