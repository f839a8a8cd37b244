"""The solar study's `forward` policy as an outside program: a start for your own.

policies: [forward, {name: mine, command: [python3, policies/solar.py]}]

The messages are described in docs/own-policies.md. Times are seconds from the
period's start.
"""

from wattflow import Message, Policy

ROUNDING_S = 1e-7


class Forward(Policy):
    """Admits a task if it and the whole queue would end in time on the forecast."""

    def on_start(self, site: Message) -> Message:
        self.site = site
        return {"starts_early": True}

    def speed(self, watts: float) -> float:
        idle, full = self.site["idle_w"], self.site["max_w"]
        return float(min(1, max(0, (watts - idle) / (full - idle))))

    def forecast_w(self, step: int) -> float:
        watts, cycle = self.forecast["expected_w"], self.forecast["cycle_steps"]
        ahead = step - self.forecast["step"]
        if ahead >= len(watts):  # past the horizon, the last day repeats
            ahead = len(watts) - cycle + (ahead - len(watts)) % cycle
        return float(watts[ahead])

    def on_offer(self, offer: Message) -> Message:
        self.forecast = offer["forecast"]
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
                return {"admit": False}
        return {"admit": True}


if __name__ == "__main__":
    Forward().run()
