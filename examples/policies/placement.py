"""A policy for the placement study: a copy of first-fit, to start your own from.

    policies: [first-fit, {name: mine, command: [python3, policies/placement.py]}]

Standard output carries the answers, so print anything else to standard error.
"""

import fileinput
import json
import math
from typing import Any

ROUNDING = 1e-9


def place(question: dict[str, Any]) -> dict[str, Any]:
    """Give each VM its predicted need on the first host with room for it."""
    cpus: list[float] = []
    memory: list[float] = []
    for group in question["host_groups"]:
        cpus += [group["cpus"]] * group["count"]
        memory += [group["memory_gb"] or math.inf] * group["count"]
    load = [0.0] * len(cpus)

    def room(host: int) -> float:
        return max(0.0, cpus[host] - load[host])

    hosts, grants = [], []
    for vm in question["vms"]:
        need = vm["predicted_cpu"]
        able = [h for h, gb in enumerate(memory) if vm["memory_gb"] <= gb + ROUNDING]
        host = next((h for h in able if need <= room(h) + ROUNDING), None)
        if host is None:
            host = max(able, key=room)
            need = room(host)
        load[host] += need
        memory[host] -= vm["memory_gb"]
        hosts.append(host)
        grants.append(need)
    return {"hosts": hosts, "given_cpu": grants}


def main() -> None:
    for line in fileinput.input():
        message = json.loads(line)
        if message["type"] == "hello":
            print(json.dumps({"protocol": 1}), flush=True)
        else:
            print(json.dumps(place(message["data"])), flush=True)


if __name__ == "__main__":
    main()
