"""Reviews a second on one core, against OPA."""

import re
import statistics
import subprocess
from contextlib import ExitStack
from typing import NamedTuple

import harness
from harness import DATA, POLICY, ROOT, Server, compact, require, review, tool, write

PASSING = [compact(review(path.stem)) for path in sorted((DATA / "reviews").iterdir())]


def broken(body: bytes) -> bytes:
    """The same review, with a change that the reference policy denies."""
    for good, bad in [(b'"cidr":"10.', b'"cidr":"8.'), (b"example.com", b"example.org"), (b"amd64", b"arm64")]:
        body = body.replace(good, bad)
    # The first is in the new object. A stored one that had it too would make it a warning.
    new, marker, stored = re.sub(rb'"mode":"\w+"', b'"mode":"DISABLE"', body).partition(b'"oldObject"')
    return new + marker + stored.replace(b"example.org", b"example.com")


DENIED = [broken(body) for body in PASSING]
REPAIRING = POLICY.read_text() + "  - {name: owner, mutate: add, labels: {required: {bench/owner: platform}}}\n"


class Load(NamedTuple):
    server: Server
    route: str
    bodies: list[bytes]

    def send(self) -> str:
        """Runs wrk for a second, and gives its report."""
        bodies = write(f"bodies-{self.server.port}", b"\n".join(self.bodies).decode())
        url = f"https://127.0.0.1:{self.server.port}{self.route}"
        flags = ["-t1", "-c16", "-d1s", "-s", str(ROOT / "benches/rotate.lua"), url, "--", str(bodies)]
        output = subprocess.check_output([tool("taskset"), "-c", "1", tool("wrk"), *flags], text=True)
        require("Non-2xx" not in output and "Socket errors" not in output, output)
        return output

    def rate(self) -> float:
        return float(re.findall(r"Requests/sec:\s+([\d.]+)", self.send())[0])

    def rate_on_cpu(self) -> float:
        """Reviews for each second that the server had the core, which it may share."""
        before = self.server.cpu_seconds()
        count = int(re.findall(r"(\d+) requests in", self.send())[0])
        return count / (self.server.cpu_seconds() - before)

    def verify(self, is_allowed: bool, is_patched: bool = False) -> "Load":
        for body in self.bodies:
            response = self.server.ask(self.route, body)
            require((response["allowed"], "patch" in response) == (is_allowed, is_patched), response)
        return self


def rates(loads: dict[str, Load], rounds: int = 11) -> dict[str, float]:
    """Medians of many short rounds, because a shared machine's speed drifts from second to second."""
    runs = [{name: load.rate() for name, load in loads.items()} for _ in range(1 + rounds)][1:]
    return {name: statistics.median(run[name] for run in runs) for name in loads}


def run(stack: ExitStack) -> dict[str, float]:
    ours, opa = harness.fleetgate(stack, is_pinned=True), harness.opa(stack, is_pinned=True)
    denials = {"fleetgate, denials": Load(ours, "/validate", DENIED), "OPA, denials": Load(opa, "/", DENIED)}
    for load in denials.values():
        load.verify(is_allowed=False)
    loads = {
        "fleetgate": Load(ours, "/validate", PASSING),
        "OPA": Load(opa, "/", PASSING),
        "a server that does nothing": Load(harness.idle_webhook(stack, is_pinned=True), "/", PASSING),
    }
    main = rates({name: load.verify(is_allowed=True) for name, load in loads.items()}, rounds=31)
    for name, load in loads.items():
        print(f"{name}: {main[name]:.0f}/s, {main[name] / main['OPA']:.1f} times OPA, {load.server.memory():.1f} MiB")
    ratios = {
        "Reviews a second, against OPA": main["fleetgate"] / main["OPA"],
        "Less server memory than OPA": opa.memory() / ours.memory(),
    }
    repairing = harness.fleetgate(stack, write("repairing.yaml", REPAIRING), is_pinned=True)
    mutations = {
        "/mutate, no repair": Load(ours, "/mutate", PASSING).verify(is_allowed=True),
        "/mutate, a repair": Load(repairing, "/mutate", PASSING).verify(is_allowed=True, is_patched=True),
    }
    for name, rate in rates(denials | mutations).items():
        print(f"{name}: {rate:.0f}/s")
    return ratios
