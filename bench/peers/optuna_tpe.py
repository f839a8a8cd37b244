"""Searches with Optuna's default sampler, for bench/tuning.

Each line of input describes a search. For each of its points, this prints the point and reads its value.
"""

import json
import sys
from typing import Any

import optuna


def distribution(variable: dict[str, Any]) -> optuna.distributions.BaseDistribution:
    low, high, step, log = (
        variable["Low"],
        variable["High"],
        variable["Step"],
        variable["Log"],
    )
    if variable["Unordered"]:
        return optuna.distributions.CategoricalDistribution(range(high + 1))
    if step == 1:
        return optuna.distributions.IntDistribution(low, high, log=log)
    return optuna.distributions.FloatDistribution(low, high, log=log, step=step or None)


def search(problem: dict[str, Any]) -> None:
    space = {
        str(k): distribution(variable) for k, variable in enumerate(problem["Space"])
    }
    default = type(optuna.create_study().sampler)
    study = optuna.create_study(sampler=default(seed=problem["Seed"]))
    if problem["Start"]:
        study.enqueue_trial(dict(zip(space, problem["Start"], strict=True)))
    for _ in range(problem["Budget"]):
        trial = study.ask(space)
        print(json.dumps([trial.params[name] for name in space]), flush=True)
        value = json.loads(sys.stdin.readline())
        study.tell(
            trial, value, state=optuna.trial.TrialState.FAIL if value is None else None
        )


if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    print(
        json.dumps(
            f"Optuna {optuna.__version__}, {type(optuna.create_study().sampler).__name__}"
        ),
        flush=True,
    )
    while line := sys.stdin.readline():
        search(json.loads(line))
