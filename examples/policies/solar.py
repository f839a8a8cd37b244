"""The solar study's `forward` policy as an outside program: a start for your own.

policies: [forward, {name: mine, command: [python3, policies/solar.py]}]

The messages are described in docs/studies/solar.md. Times are seconds from the
period's start. Standard output carries the answers, so print to standard error.
"""

import fileinput
import json
from typing import Any

Message = dict[str, Any]
ROUNDING_S = 1e-7


class Forward:
    """Admits a task if it and the whole queue would end in time on the forecast."""

    def __init__(self, site: Message) -> None:
        self.site = site
        self.forecast: Message = {}

    def speed(self, watts: float) -> float:
        idle, full = self.site["idle_w"], self.site["max_w"]
        return float(min(1, max(0, (watts - idle) / (full - idle))))

    def forecast_w(self, step: int) -> float:
        watts, cycle = self.forecast["expected_w"], self.forecast["cycle_steps"]
        ahead = step - self.forecast["step"]
        if ahead >= len(watts):  # past the horizon, the last day repeats
            ahead = len(watts) - cycle + (ahead - len(watts)) % cycle
        return float(watts[ahead])

    def admit(self, offer: Message) -> bool:
        self.forecast = offer.get("forecast", self.forecast)
        now, step, speed = offer["now_s"], offer["step"], self.speed(offer["solar_w"])
        spare = 0.0  # the work that the node can do by now, less the work that is due
        tasks = sorted([*offer["queue"], offer["task"]], key=lambda t: t["deadline_s"])
        for task in tasks:
            due = min(task["deadline_s"], self.site["period_s"])
            while now < due:
                step_end = self.site["first_step_s"] + (step + 1) * self.site["step_s"]
                until = min(due, step_end)
                spare += speed * (until - now)
                now = until
                if now == step_end:
                    step += 1
                    speed = self.speed(self.forecast_w(step))
            spare -= task["work_s"]
            if spare < -ROUNDING_S:
                return False
        return True


def main() -> None:
    for line in fileinput.input():
        message = json.loads(line)
        answer: Message
        if message["type"] == "hello":
            answer = {"protocol": 1}
        elif message["type"] == "start":
            policy = Forward(message["data"])
            answer = {"starts_early": True}
        else:
            answer = {"admit": policy.admit(message["data"])}
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
