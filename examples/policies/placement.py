"""A policy for the placement study: a copy of first-fit, to start your own from.

policies: [first-fit, {name: mine, command: [python3, policies/placement.py]}]
"""

import math
from collections.abc import Iterator

from wattflow import Message, Policy

ROUNDING = 1e-9


class FirstFit(Policy):
    """Gives each VM its predicted need on the first host with room for it."""

    def on_round(self, question: Message) -> Message:
        cpus: list[float] = []
        memory: list[float] = []
        for group in question["host_groups"]:
            cpus += [group["cpus"]] * group["count"]
            memory += [group["memory_gb"] or math.inf] * group["count"]
        load = [0.0] * len(cpus)

        def room(host: int) -> float:
            return max(0.0, cpus[host] - load[host])

        def able(memory_gb: float) -> Iterator[int]:
            return (h for h, free in enumerate(memory) if memory_gb <= free + ROUNDING)

        hosts, grants = [], []
        for vm in question["vms"]:
            need, memory_gb = vm["predicted_cpu"], vm["memory_gb"]
            host = next((h for h in able(memory_gb) if need <= room(h) + ROUNDING), -1)
            if host < 0:
                host = max(able(memory_gb), key=room)
                need = room(host)
            load[host] += need
            memory[host] -= memory_gb
            hosts.append(host)
            grants.append(need)
        return {"hosts": hosts, "given_cpu": grants}


if __name__ == "__main__":
    FirstFit().run()
