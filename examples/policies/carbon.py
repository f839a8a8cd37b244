"""The carbon study's `immediate` policy as an outside program: a start for your own.

policies: [immediate, {name: mine, command: [python3, policies/carbon.py]}]

The messages are described in docs/own-policies.md. Times are seconds from the
period's start.
"""

from wattflow import Message, Policy


class Immediate(Policy):
    """Runs tasks on arrival. The battery stores surplus and covers load."""

    def on_start(self, site: Message) -> Message:
        self.site = site
        return {"outlook_steps": 0}  # more brings forecasts and prices

    def on_tasks(self, news: Message) -> Message:
        runs = []
        for task in news["tasks"]:
            start = task.get("immediate_start_s")  # absent until the task arrives
            if start is not None:
                end = start + task["work_s"]
                runs.append({"id": task["id"], "start_s": start, "end_s": end})
        return {"runs": runs}

    def on_battery(self, step: Message) -> Message:
        battery, hours = self.site["battery"], self.site["step_s"] / 3600
        one_way, floor = battery["one_way_efficiency"], battery["initial_kwh"]
        surplus = step["present"]["solar_w"] - step["load_w"]
        lack_w = 1000 * (floor - step["battery_kwh"]) / hours
        least_w = lack_w / one_way if lack_w > 0 else lack_w * one_way
        return {"charge_w": max(surplus, least_w)}


if __name__ == "__main__":
    Immediate().run()
