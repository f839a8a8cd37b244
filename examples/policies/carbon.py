"""The carbon study's `immediate` policy as an outside program: a start for your own.

policies: [immediate, {name: mine, command: [python3, policies/carbon.py]}]

The messages are described in docs/own-policies.md. Times are seconds from the
period's start. Standard output carries the answers, so print to standard error.
"""

import fileinput
import json
from typing import Any

Message = dict[str, Any]


class Immediate:
    """Runs tasks on arrival. The battery stores surplus and covers load."""

    def __init__(self, site: Message) -> None:
        self.site = site

    def book(self, news: Message) -> list[Message]:
        runs = []
        for task in news["tasks"]:
            start = task.get("immediate_start_s")  # absent until the task arrives
            if start is not None:
                end = start + task["work_s"]
                runs.append({"id": task["id"], "start_s": start, "end_s": end})
        return runs

    def charge_w(self, step: Message) -> float:
        battery, hours = self.site["battery"], self.site["step_s"] / 3600
        one_way, floor = battery["one_way_efficiency"], battery["initial_kwh"]
        surplus = step["present"]["solar_w"] - step["load_w"]
        lack_w = 1000 * (floor - step["battery_kwh"]) / hours
        return float(max(surplus, lack_w / one_way if lack_w > 0 else lack_w * one_way))


def main() -> None:
    for line in fileinput.input():
        message = json.loads(line)
        answer: Message
        if message["type"] == "hello":
            answer = {"protocol": 1}
        elif message["type"] == "start":
            policy = Immediate(message["data"])
            answer = {"outlook_steps": 0}  # more brings forecasts and prices
        elif message["type"] == "tasks":
            answer = {"runs": policy.book(message["data"])}
        else:
            answer = {"charge_w": policy.charge_w(message["data"])}
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
