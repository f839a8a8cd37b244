"""The base class of a policy, which speaks the protocol of docs/own-policies.md."""

import json
import math
import os
import sys
from collections.abc import Iterable
from typing import Any, NoReturn, SupportsFloat, TextIO

Message = dict[str, Any]

_PROTOCOL = 1


class Policy:
    """A policy that is only its decisions.

    Write a method `on_TYPE` for each type of question that the study asks. It is given
    the whole present view, and returns the answer. In the solar study:

        class Patient(Policy):
            def on_start(self, site):
                return {"starts_early": True}

            def on_offer(self, offer):
                return {"admit": len(offer["queue"]) < self.options["most"]}

        Patient().run()

    The attributes are set from `setup` on.
    """

    study: str
    seed: int
    """Draw any random numbers from this, so that results repeat."""
    options: Message
    """The `options` of the policy's entry in the spec."""
    views: dict[str, Message]
    """The latest view of each type of question, such as `views["start"]`."""

    def setup(self) -> None:
        """Prepare for the first question. Override this in place of `__init__`."""

    def report(self, **numbers: SupportsFloat | None) -> None:
        """Give the trial a column `own_NAME` for each number. A name's last value counts."""
        for name, number in numbers.items():
            if number is not None and not hasattr(number, "__float__"):
                raise TypeError(f"{name} is {number!r}, and only numbers are reported")
            value = math.nan if number is None else float(number)
            self.__unsent[name] = value if math.isfinite(value) else None

    def run(self) -> None:
        """Answer wattflow's questions until the trial ends.

        Run by hand with a file `NAME.jsonl` from `starter trial --save-messages` as the
        last argument, it replays that file, and leaves standard input to a debugger.
        """
        if _answers is None and sys.argv[-1].endswith(".jsonl"):
            with open(sys.argv[-1], encoding="utf-8") as saved:
                self.__serve(saved, sys.stdout)
        else:
            self.__serve(sys.stdin, _answers or _reserve_stdout())

    def __serve(self, lines: Iterable[str], answers: TextIO) -> None:
        encode = json.JSONEncoder(allow_nan=False, default=_plain).encode
        self.__unsent: dict[str, float | None] = {}
        self.views = {}
        for line in lines:
            message = json.loads(line)
            if message["type"] == "hello":
                answer = self.__greet(message)
            else:
                answer = self.__decide(message["type"], message["data"])
            if self.__unsent:
                answer, self.__unsent = {**answer, "own": self.__unsent}, {}
            answers.write(encode(answer) + "\n")
            answers.flush()

    def __greet(self, hello: Message) -> Message:
        self.study, self.seed = hello["study"], hello["seed"]
        self.options = hello["options"]
        self.setup()
        return {"protocol": _PROTOCOL, "edits": True}

    def __decide(self, kind: str, data: Message) -> Message:
        view = self.views.setdefault(kind, {})
        for name, edits in data.pop("edits", {}).items():
            if name not in view:
                view[name] = _KeptList()
            for edit in edits:
                place = slice(edit["at"], edit["at"] + edit["drop"])
                list.__setitem__(view[name], place, edit["add"])
        view.update(data)

        method = getattr(self, "on_" + kind, None)
        if method is None:
            raise NotImplementedError(
                f"the {self.study} study asks {kind!r}, "
                f"so {type(self).__name__} needs a method on_{kind}"
            )
        answer = method(view.copy())
        if not isinstance(answer, dict):
            raise TypeError(f"on_{kind} returned {answer!r}, and an answer is a dict")
        return answer


class _KeptList(list[Any]):
    """A list that edits keep up to date by position, which any other change would upset."""

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("wattflow keeps this list up to date; change a copy, list(...)")

    append = extend = insert = pop = remove = clear = sort = reverse = _refuse
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)  # so that a copy is an ordinary list


def _plain(value: Any) -> Any:
    """Let an answer hold the numbers and arrays of NumPy and its like."""
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"an answer cannot hold {value!r}, which has no form in JSON")


def _reserve_stdout() -> TextIO:
    """Return standard output, and send all else that is written there to standard error.

    This works on the descriptors, so it also covers C libraries and child processes.
    """
    answers = open(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    return answers


# Under wattflow, do that at once: a module may print while it is being imported.
_answers = _reserve_stdout() if os.environ.pop("WATTFLOW_POLICY", None) else None
