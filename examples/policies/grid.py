"""The grid study's `matrix` policy: in queue order, the idle resource with the best score.

Unlike the other examples, it speaks the protocol itself, as a program in another
language would. Standard output carries the answers, so print to standard error.
"""

import fileinput
import json
import math
from typing import Any

Message = dict[str, Any]


def fits(job: Message, resource: Message) -> bool:
    if job["run_s"] is not None:
        return job["run_s"][resource["resource"]] is not None
    memory_gb = math.inf if resource["memory_gb"] is None else resource["memory_gb"]
    return bool(job["memory_gb"] <= memory_gb and job["min_trust"] <= resource["trust"])


def merit(job: Message, resource: Message) -> float:
    """Rank as ability * trust * benefit does, less the factors that all resources share."""
    if job["run_s"] is not None:
        return -float(job["run_s"][resource["resource"]])
    if resource["trust"] == 0:
        return 0.0
    speed, price = resource["speed"], resource["price_per_s"]
    benefit = resource["benefit"]
    if benefit is None:
        benefit = speed * speed / price if price > 0 else math.inf
    return float(speed * resource["trust"] * benefit)


class Dispatcher:
    def __init__(self) -> None:
        self.resources: dict[int, Message] = {}
        self.idle: set[int] = set()
        self.queue: list[Message] = []

    def dispatch(self, news: Message) -> Message:
        self.resources.update((joined["resource"], joined) for joined in news["joined"])
        self.idle.update(event["resource"] for event in news["ended"] + news["joined"])
        self.idle.difference_update(news["left"])
        self.queue.extend(news["queued"])

        starts = []
        place = 0
        while self.idle and place < len(self.queue):
            job = self.queue[place]
            able = [row for row in sorted(self.idle) if fits(job, self.resources[row])]
            if not able:
                place += 1
                continue
            best = max(able, key=lambda row: merit(job, self.resources[row]))
            self.idle.remove(best)
            del self.queue[place]
            starts.append({"job": job["job"], "resource": best})
        return {"start": starts}


def main() -> None:
    dispatcher = Dispatcher()
    for line in fileinput.input():
        message = json.loads(line)
        if message["type"] == "hello":
            answer: Message = {"protocol": 1}
        else:
            answer = dispatcher.dispatch(message["data"])
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
