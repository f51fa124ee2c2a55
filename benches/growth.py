"""The growth search of src/properties/growth at full size, against a real server."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack
from typing import NamedTuple

import harness
from costly import is_within_promise
from harness import ROOT, require

# What the two dimensions add to an object. An update holds two objects, and must stay under 8 MiB.
SIZES = os.environ.get("FLEETGATE_GROWTH_BYTES", "2000000,4000000")


class Result(NamedTuple):
    seconds: float
    mebibytes: float
    name: str
    is_out_of_budget: bool


def reviews(stack: ExitStack) -> Iterator[tuple[str, bytes]]:
    command = ["cargo", "test", "--quiet", "--locked", "--lib", "--", "--ignored", "--nocapture", "at_full_size"]
    environment = os.environ | {"FLEETGATE_GROWTH_BYTES": SIZES}
    writer = stack.enter_context(subprocess.Popen(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE))
    for line in writer.stdout or []:
        if line.startswith(b"shape\t"):
            _, name, body = line.split(b"\t", 2)
            yield name.decode(), body
    require(writer.wait() == 0, "the generator failed")


def run(stack: ExitStack) -> dict[str, float]:
    results, failures = [], []
    for name, body in reviews(stack):
        for route in ("/validate", "/mutate"):
            with ExitStack() as own:
                server = harness.fleetgate(own, ROOT / "fuzz/policy.yaml")
                server.ask(route, body)
                label, is_out = f"{route} {name}, {len(body) >> 10} KiB", server.metric("fleetgate_budget_exceeded") > 0
                results.append(Result(server.cpu_seconds(), server.memory(), label, is_out))
                if not is_within_promise(results[-1].seconds, server):
                    failures.append(results[-1])
    print(f"{len(results)} reviews, of which {sum(result.is_out_of_budget for result in results)} ran out of budget")
    for result in sorted(results)[-5:] + sorted(results, key=lambda result: result.mebibytes)[-5:]:
        print(f"{result.seconds:.2f} s, {result.mebibytes:.0f} MiB: {result.name}")
    require(results and not failures, "past the promise:\n" + "\n".join(map(str, failures)))
    return {}
