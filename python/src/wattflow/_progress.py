"""Shows the starter's messages: in place in a notebook, and line by line elsewhere."""

import re
import sys
from typing import Any

_COUNTS = re.compile(r"(\w+): \d+(/\d+| cached)")


class Progress:
    """Keeps the messages, and of each stage only its latest count."""

    def __init__(self) -> None:
        self._lines: dict[str, str] = {}
        self._display = _notebook_display()

    def show(self, line: str) -> None:
        if self._display is None:
            print(line, file=sys.stderr, flush=True)
            return
        counts = _COUNTS.match(line)
        self._lines[counts[1] if counts else line] = line
        self._draw()

    def close(self) -> None:
        """Take away the Web UI's link, since a notebook is saved with its token."""
        if self._display is not None:
            self._lines = {k: v for k, v in self._lines.items() if "token=" not in v}
            self._draw()

    def _draw(self) -> None:
        self._display.update({"text/plain": "\n".join(self._lines.values())}, raw=True)


def _notebook_display() -> Any:
    """Return an output that can be updated, or None outside a Jupyter kernel."""
    ipython = sys.modules.get("IPython")
    if ipython is None or not hasattr(ipython.get_ipython(), "kernel"):
        return None
    return ipython.display.display({"text/plain": ""}, raw=True, display_id=True)
