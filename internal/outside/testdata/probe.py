"""Makes simple decisions in any study, and logs the messages or the views that it gets.

probe.py lines FILE   speaks the plain protocol, and logs each line as it came
probe.py plain FILE   speaks the plain protocol, and logs the view that it works out
probe.py class FILE   is a wattflow.Policy, and logs the view that it is given
"""

import json
import sys
from typing import Any

Message = dict[str, Any]
mode, log = sys.argv[1], open(sys.argv[2], "w", buffering=1, newline="")


def decide(study: str, kind: str, view: Message) -> Message:
    if "queue_work_s" in view:
        work_s = sum(task["work_s"] for task in view["queue"])
        assert abs(view.pop("queue_work_s") - work_s) < 1e-6
    if mode != "lines":
        print(json.dumps(view, sort_keys=True), file=log)
    if kind == "start":
        return {"starts_early": True} if study == "solar" else {"outlook_steps": 6}
    if kind == "offer":
        return {"admit": len(view["queue"]) < 20}
    if kind == "tasks":
        starts = [(t, t.get("immediate_start_s")) for t in view["tasks"]]
        runs = [(t["id"], s, s + t["work_s"]) for t, s in starts if s is not None]
        return {"runs": [{"id": i, "start_s": s, "end_s": e} for i, s, e in runs]}
    if kind == "jobs":
        return {"defer": []}
    if kind == "battery":
        return {"charge_w": 0}
    if kind == "dispatch":
        pairs = zip(view["waiting"][::-1], view["idle"], strict=False)
        return {
            "start": [{"job": j["job"], "resource": r["resource"]} for j, r in pairs]
        }
    if kind == "round":
        return {"hosts": [0] * len(view["vms"]), "given_cpu": [0] * len(view["vms"])}
    return {"runs": []}


def speak_plainly() -> None:
    kept: Message = {}
    resources: dict[int, Message] = {}
    waiting: dict[int | str, Message] = {}
    running: dict[str, Message] = {}
    idle: set[int] = set()
    for line in sys.stdin:
        if mode == "lines":
            log.write(line)
        message = json.loads(line)
        kind, view = message["type"], message.get("data")
        if kind == "hello":
            study = message["study"]
            print('{"protocol": 1}')
            continue
        if kind in ("offer", "jobs"):  # which leave out what has not changed
            view = kept = {**kept, **view}
        if kind == "jobs":
            waiting.update((job["id"], job) for job in view["submitted"])
            for job in view["started"]:
                waiting.pop(job["id"], None)  # some already run at the start
                running[job["id"]] = job
            for job in view["finished"]:
                running.pop(job["id"], None)
            view["waiting"], view["running"] = [*waiting.values()], [*running.values()]
        if kind == "dispatch":
            resources.update((r["resource"], r) for r in view["joined"])
            waiting.update((j["job"], j) for j in view["queued"])
            idle.update(ended["resource"] for ended in view["ended"])
            idle.difference_update(view["left"])
            idle.update(r["resource"] for r in view["joined"])
            view["waiting"] = list(waiting.values())
            view["idle"] = [resources[row] for row in sorted(idle)]
        answer = decide(study, kind, view)
        for start in answer.get("start", []):
            del waiting[start["job"]]
            idle.remove(start["resource"])
        print(json.dumps(answer))


if mode == "class":
    from wattflow import Policy

    class Probe(Policy):
        def __getattr__(self, name: str) -> Any:
            return lambda view: decide(self.study, name.removeprefix("on_"), view)

    Probe().run()
else:
    speak_plainly()
