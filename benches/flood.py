"""Costly reviews on 64 connections, with the chart's memory limit enforced, while small ones are timed."""

import itertools
import statistics
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack

import yaml

import costly
import harness
from harness import ROOT, connect, require
from overload import SECONDS, post_until
from webhook import PASSING

CONNECTIONS = 64
MAX_P99_SECONDS = 0.1


def small_review_times(deadline: float, port: int) -> list[float]:
    """A review is due every 10 ms, and its time counts from then, so that a stall counts for all that it holds up."""
    times: list[float] = []
    connection, due = connect(port), time.monotonic()
    while due < deadline:
        time.sleep(max(0, due - time.monotonic()))
        connection.request("POST", "/validate", PASSING[len(times) % len(PASSING)])
        reply = connection.getresponse()
        require(reply.read() and reply.status == 200, f"a small review got {reply.status}")
        times.append(time.monotonic() - due)
        due += 0.01
    return times


def run(stack: ExitStack) -> dict[str, float]:
    limit = yaml.safe_load((ROOT / "charts/fleetgate/values.yaml").read_text())["resources"]["limits"]["memory"]
    loads = costly.loads()
    # Each load keeps its own rules, by a namespace of its own.
    rules = [
        rule | {"match": rule.get("match", {}) | {"namespaces": [f"tenant-{n}"]}}
        for n, load in enumerate(loads)
        for rule in load.rules
    ]
    bodies = [(load.route, costly.in_namespace(load.body, f"tenant-{n}")) for n, load in enumerate(loads)]
    policy = costly.policy_of(yaml.safe_load(harness.POLICY.read_text())["rules"][1:] + rules)
    server = harness.fleetgate(stack, policy, memory_cap=int(limit.removesuffix("Mi")) << 20)
    # The timed client has a process of its own, so that it does not wait for the other clients' threads.
    with ProcessPoolExecutor(1) as timer, ThreadPoolExecutor(CONNECTIONS) as pool:
        deadline = time.monotonic() + SECONDS
        small = timer.submit(small_review_times, deadline, server.port)
        chosen = itertools.islice(itertools.cycle(bodies), CONNECTIONS)
        senders = [pool.submit(post_until, deadline, server.port, body, route) for route, body in chosen]
    print(f"costly reviews: {dict(sum((sender.result() for sender in senders), Counter[str]()))}")
    require(server.process.poll() is None and server.get("/readyz"), "the server did not live")
    cuts = statistics.quantiles(times := small.result(), n=100)
    print(f"{len(times)} small reviews: median {cuts[49] * 1000:.1f} ms, p99 {cuts[98] * 1000:.1f} ms")
    print(f"the peak was {server.memory():.0f} MiB under a cap of {limit}")
    require(cuts[98] < MAX_P99_SECONDS, "small reviews were held up")
    return {}
