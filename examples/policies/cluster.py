"""A simple rule for the cluster study as an outside program: a start for your own.

policies: [backfill, {name: mine, command: [python3, policies/cluster.py]}]

The messages are described in docs/studies/cluster.md. Times are seconds from the
period's start.
"""

from wattflow import Message, Policy

LEAST_GAIN = 0.1  # share of the present cost of a kWh


class BestStep(Policy):
    """Defers a job to the best step that it may wait for, if that is clearly better."""

    def on_start(self, site: Message) -> Message:
        self.site = site
        return {"outlook_steps": int(site["max_delay_s"] / site["step_s"]) + 1}

    def rate(self, step: Message) -> float:
        kg = step["carbon_g_per_kwh"] / 1000
        per_kg, per_cost = (
            self.site["objective_per_kg"],
            self.site["objective_per_cost"],
        )
        return float(per_kg * kg + per_cost * step["price"])

    def on_jobs(self, news: Message) -> Message:
        if not news["submitted"]:
            return {}
        rates = [self.rate(step) for step in news["outlook"]]
        best = min(range(len(rates)), key=rates.__getitem__)
        if rates[0] - rates[best] <= LEAST_GAIN * abs(rates[0]):
            return {}
        earliest = (news["step"] + best) * self.site["step_s"]
        jobs = [
            j for j in news["submitted"] if j["ready_s"] < earliest <= j["latest_s"]
        ]
        return {"defer": [{"id": job["id"], "earliest_s": earliest} for job in jobs]}


if __name__ == "__main__":
    BestStep().run()
