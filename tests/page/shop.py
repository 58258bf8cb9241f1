"""A made-up day of a shop's cluster. The README's screenshot shows it."""

import math
import random

from fleet.made_up import Object, day_recording, replica, with_past


def traffic(steps: int, peak: float, seed: int, first: int = 0) -> list[float]:
    dice = random.Random(seed)
    return [peak * (0.6 + 0.3 * math.sin((first + i) / 46) + 0.1 * dice.random()) for i in range(steps)]


def stalls(usage: list[float], threshold: float) -> list[float]:
    return [max(0.0, 0.8 * (used - threshold)) for used in usage]


def shop() -> str:
    containers: list[Object] = []
    for i in 1, 2:
        busy = traffic(288, 1.7, i)
        containers.append(with_past(replica("checkout", f"checkout-6c8f{i}"), busy, stalls(busy, 1)))
        before = traffic(192, 1.5, i + 2)
        containers.append(with_past(replica("orders", f"orders-7f9c{i}"), before, stalls(before, 1), 8))
        containers.append(with_past(replica("orders", f"orders-5d4b{i}", runtime="go@1.25.1"),
                                    traffic(96, 1.5, i + 4, 192)))
        containers.append(with_past(replica("search", f"search-84d7{i}", runtime="jvm@21.0.9"), traffic(288, 1, i + 6)))
    for run in range(4):
        job = replica("report", f"report-2946{run}-xkcdq", owner="CronJob", limit=0.5, request=0.5)
        containers.append(with_past(job, [0.5] * 3, [0.5 + run / 20] * 3, 1 + 6 * run))
    return day_recording("node-a", *containers[::2]) + day_recording("node-b", *containers[1::2])


def fleet(workloads: int) -> str:
    """Each has a full day, a warning and a patch."""
    def one(number: int) -> Object:
        usage = traffic(288, 1.7, number)
        return with_past(replica(f"service-{number}"), usage, stalls(usage, 1))

    return "".join(day_recording(f"n{first}", *map(one, range(first, min(first + 50, workloads))))
                   for first in range(0, workloads, 50))
