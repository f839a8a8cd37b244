"""The solar study's `forward` policy as an outside program: a start for your own.

policies: [forward, {name: mine, command: [python3, policies/solar.py]}]

The messages are described in docs/own-policies.md. Times are seconds from the
period's start.
"""

import math
from bisect import bisect_left

from wattflow import Message, Policy

ROUNDING_S = 1e-7


class Forward(Policy):
    """Admits a task if it and the whole queue would end in time on the forecast.

    To walk the queue at every offer would take time that grows with the square of the
    tasks. So it books each task once in a step, as late as its deadline allows, on an
    axis of the work that the node can do. All is in time if nothing is booked before now.
    """

    def on_start(self, site: Message) -> Message:
        self.site, self.step, self.overbooked = site, -1, False
        return {"starts_early": True}

    def on_offer(self, offer: Message) -> Message:
        if offer["step"] != self.step:
            self.plan(offer)
        now = self.work_by(offer["now_s"]) - ROUNDING_S
        self.bookings.shrink_to(offer["queue_work_s"])
        if self.overbooked and self.bookings.begin_after(now):
            self.plan(offer)  # tasks have left for the grid, but which ones?
        self.overbooked = not self.bookings.begin_after(now)
        task = offer["task"]
        due = self.work_by(task["deadline_s"])
        admit = not self.overbooked and self.bookings.add(task["work_s"], due, now)
        return {"admit": admit}

    def plan(self, offer: Message) -> None:
        self.step, self.forecast = offer["step"], offer["forecast"]
        self.speeds = [self.speed(offer["solar_w"])]  # of each step from this one on
        self.work_before = [0.0]  # each of those steps
        self.bookings, self.overbooked = Bookings(), False
        for task in offer["queue"]:
            self.bookings.add(task["work_s"], self.work_by(task["deadline_s"]))

    def work_by(self, time_s: float) -> float:
        """Return the work that the node can do from this step's start to a time."""
        step_s = self.site["step_s"]
        since = min(time_s, self.site["period_s"]) - self.site["first_step_s"]
        steps, rest = divmod(max(0, since - self.step * step_s), step_s)
        while len(self.speeds) <= steps:
            self.work_before.append(self.work_before[-1] + self.speeds[-1] * step_s)
            watts = self.forecast_w(self.step + len(self.speeds))
            self.speeds.append(self.speed(watts))
        return float(self.work_before[int(steps)] + self.speeds[int(steps)] * rest)

    def speed(self, watts: float) -> float:
        idle, full = self.site["idle_w"], self.site["max_w"]
        return float(min(1, max(0, (watts - idle) / (full - idle))))

    def forecast_w(self, step: int) -> float:
        watts, cycle = self.forecast["expected_w"], self.forecast["cycle_steps"]
        ahead = step - self.forecast["step"]
        if ahead >= len(watts):  # past the horizon, the last day repeats
            ahead = len(watts) - cycle + (ahead - len(watts)) % cycle
        return float(watts[ahead])


class Bookings:
    """Stretches (start, end) that do not overlap, in order."""

    def __init__(self) -> None:
        self.stretches: list[tuple[float, float]] = []
        self.total = 0.0

    def begin_after(self, now: float) -> bool:
        return not self.stretches or self.stretches[0][0] >= now

    def add(self, work: float, due: float, now: float = -math.inf) -> bool:
        """Fill the last free room before due, unless that would reach back past now."""
        first = last = bisect_left(self.stretches, (due,))
        start, end = due - work, due
        while first > 0 and self.stretches[first - 1][1] >= start:
            first -= 1
            other_start, other_end = self.stretches[first]
            start -= min(other_end, due) - other_start
            end = max(end, other_end)
        if start < now:
            return False
        self.stretches[first:last] = [(start, end)]
        self.total += work
        return True

    def shrink_to(self, total: float) -> None:
        """Free the earliest bookings, which are those of the work that runs first."""
        done, self.total = self.total - total, total
        while self.stretches and done > 0:
            start, end = self.stretches.pop(0)
            if start + done < end:
                self.stretches.insert(0, (start + done, end))
            done -= end - start


if __name__ == "__main__":
    Forward().run()
