"""Calls the starter, and turns its exit codes into exceptions."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

_WRONG_INPUT = 2
_INTERRUPTED = 130


class Error(Exception):
    """The starter failed, or was not found."""


class InputError(Error, ValueError):
    """A spec, an input or an argument is wrong: the starter's exit code 2."""


@dataclass
class Outcome:
    """What a command left."""

    code: int
    stdout: str
    messages: list[str]

    def check(self) -> str:
        """Return the standard output, or raise the command's error."""
        if self.code == 0:
            return self.stdout
        if self.code == _INTERRUPTED:
            raise KeyboardInterrupt
        raise (InputError if self.code == _WRONG_INPUT else Error)(self.cause())

    def cause(self) -> str:
        """Return the starter's last error, which may take several lines."""
        _, found, cause = "\n".join(["", *self.messages]).rpartition("\nerror: ")
        return cause if found else f"the starter ended with exit code {self.code}"


def find() -> str:
    """Return the program that WATTFLOW_STARTER names, or `starter` on the PATH."""
    name = os.environ.get("WATTFLOW_STARTER") or "starter"
    path = shutil.which(name)
    if path is None:
        raise Error(
            f"found no program {name!r}. Build it with `go install ./starter` in "
            "wattflow's checkout, and put it on the PATH or name it in WATTFLOW_STARTER."
        )
    return path


def flags(values: Mapping[str, object]) -> list[str]:
    """Turn keyword arguments into flags: ui_port=0 into --ui-port=0."""
    return [
        f"--{name.replace('_', '-')}={value}"
        for name, value in values.items()
        if value is not None
    ]


def call(
    arguments: Sequence[str],
    stdin: str = "",
    show: Callable[[str], None] = lambda line: None,
) -> Outcome:
    """Run a command to its end, and pass each line of its standard error to show."""
    messages: list[str] = []
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8") as given,
        tempfile.TemporaryFile("w+", encoding="utf-8") as printed,
    ):
        given.write(stdin)
        given.seek(0)
        with subprocess.Popen(
            [find(), *arguments],
            stdin=given,
            stdout=printed,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        ) as process:
            try:
                for line in process.stderr or ():
                    messages.append(line.rstrip("\n"))
                    show(messages[-1])
            except BaseException:
                # Wait until the run stands still, so that the next call continues it.
                process.terminate()
                process.communicate()
                raise
        printed.seek(0)
        return Outcome(process.returncode, printed.read(), messages)
