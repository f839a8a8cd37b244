"""Run wattflow's experiments, read their results, and write policies.

A policy's program imports this once for each trial, so the parts that need pandas
are loaded only when they are first used.
"""

import importlib
from typing import TYPE_CHECKING, Any

from wattflow.policy import Message, Policy

if TYPE_CHECKING:
    from wattflow._comparison import Comparison, compare
    from wattflow._results import Results, load
    from wattflow._run import TrialsError, run
    from wattflow._starter import Error, InputError
else:
    _MODULES = {
        "Comparison": "_comparison",
        "compare": "_comparison",
        "Results": "_results",
        "load": "_results",
        "TrialsError": "_run",
        "run": "_run",
        "Error": "_starter",
        "InputError": "_starter",
    }

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'wattflow' has no attribute {name!r}")
        return getattr(importlib.import_module(f"wattflow.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Comparison",
    "Error",
    "InputError",
    "Message",
    "Policy",
    "Results",
    "TrialsError",
    "compare",
    "load",
    "run",
]
