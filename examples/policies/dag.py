"""A policy for the dag study: a copy of the built-in `traditional`.

policies: [traditional, {name: mine, command: [python3, policies/dag.py]}]
"""

from graphlib import TopologicalSorter

from wattflow import Message, Policy

Links = list[dict[int, float]]  # for each task, the transfer time by neighbour


def longest_path(
    left: list[int], work: list[float], parents: Links, children: Links
) -> list[int]:
    """Return the longest path through tasks that are in topological order."""
    length: dict[int, float] = {}
    after: dict[int, int | None] = {}
    for task in reversed(left):
        ways = {c: s + length[c] for c, s in children[task].items() if c in length}
        after[task] = max(sorted(ways), key=ways.__getitem__, default=None)
        length[task] = work[task] + max(ways.values(), default=0.0)
    heads = [t for t in sorted(left) if not any(p in length for p in parents[t])]
    path = [max(heads, key=length.__getitem__)]
    while (following := after[path[-1]]) is not None:
        path.append(following)
    return path


def schedule(question: Message) -> Message:
    """Give each longest path a processor, and start every task as early as it can."""
    tasks = question["tasks"]
    work = [task["work_s"] for task in tasks]
    parents: Links = [{} for _ in tasks]
    children: Links = [{} for _ in tasks]
    for edge in question["edges"]:
        parents[edge["to"]][edge["from"]] = edge["transfer_s"]
        children[edge["from"]][edge["to"]] = edge["transfer_s"]
    order = list(TopologicalSorter(dict(enumerate(parents))).static_order())

    dags: dict[str, list[int]] = {task["dag"]: [] for task in tasks}
    for task in order:
        dags[tasks[task]["dag"]].append(task)
    home: dict[int, int] = {}
    processor = 0
    for left in dags.values():
        while left:
            for task in longest_path(left, work, parents, children):
                home[task] = processor
            left = [task for task in left if task not in home]
            processor += 1

    runs = []
    end: dict[int, float] = {}
    for task in order:
        arrivals = (
            end[parent] + (0.0 if home[parent] == home[task] else transfer_s)
            for parent, transfer_s in parents[task].items()
        )
        start = max(arrivals, default=0.0)
        end[task] = start + work[task]
        runs.append(
            {"task": task, "processor": home[task], "start_s": start, "speed": 1.0}
        )
    return {"runs": runs}


class Traditional(Policy):
    def on_schedule(self, question: Message) -> Message:
        return schedule(question)


if __name__ == "__main__":
    Traditional().run()
