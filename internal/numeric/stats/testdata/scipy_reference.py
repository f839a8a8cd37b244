"""Write scipy_reference.json: what SciPy makes of some seeded experiments.

SciPy has no Holm correction, so that comes from statsmodels. Run it in this folder.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import scipy
import statsmodels
from scipy import stats
from statsmodels.stats.multitest import multipletests


def interval(values: np.ndarray) -> list[float]:
    return list(
        stats.t.interval(0.95, len(values) - 1, values.mean(), stats.sem(values))
    )


def describe(values: np.ndarray, baseline: np.ndarray) -> dict[str, float]:
    low, high = interval(values)
    row = {
        "n": len(values),
        "mean": values.mean(),
        "sd": stats.tstd(values),
        "ci_low": low,
        "ci_high": high,
    }
    if values is baseline:
        return row
    test = stats.ttest_rel(values, baseline)
    diff_low, diff_high = test.confidence_interval(0.95)
    return row | {
        "diff": (values - baseline).mean(),
        "diff_ci_low": diff_low,
        "diff_ci_high": diff_high,
        "wins": int((values < baseline).sum()),
        "ties": int((values == baseline).sum()),
        "losses": int((values > baseline).sum()),
        "p_value": test.pvalue,
    }


def experiment(
    seeds: int, level: float, effects: list[float], whole: bool = False
) -> dict[str, Any]:
    """Lower is better, and the first policy is the baseline. Each seed's hardness is shared."""
    rng = np.random.default_rng(seeds)
    hardness = rng.normal(level, 5, seeds)
    values = [
        np.round(hardness + rng.normal(effect, 1, seeds), 0 if whole else 4)
        for effect in [0, *effects]
    ]
    rows = [describe(own, values[0]) for own in values]
    adjusted = multipletests([row["p_value"] for row in rows[1:]], method="holm")[1]
    for row, p_holm in zip(rows[1:], adjusted, strict=True):
        row["p_holm"] = p_holm
    return {"values": [own.tolist() for own in values], "rows": rows}


def main() -> None:
    experiments = [
        experiment(2, 100, [-3]),
        experiment(3, -50, [-4, 0.5, 4]),
        experiment(10, 20, [-1, -1, 0, 0.1, 1], whole=True),
        experiment(30, 1e6, [-0.6, 0.05, -8]),
        experiment(200, 0, [-0.2, 0.01]),
    ]
    made_with = f"SciPy {scipy.__version__}, statsmodels {statsmodels.__version__}"
    Path("scipy_reference.json").write_text(
        json.dumps({"made_with": made_with, "experiments": experiments}) + "\n"
    )


if __name__ == "__main__":
    main()
