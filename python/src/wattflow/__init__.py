"""wattflow from Python.

A policy's program imports this once for each trial, so it must load nothing slow,
such as pandas, until that is used.
"""

from wattflow.policy import Message, Policy

__all__ = ["Message", "Policy"]
