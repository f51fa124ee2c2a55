"""Reviews a second on one core, against OPA."""

import os
import re
import statistics
import subprocess
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import harness
from harness import DATA, FLEETGATE, POLICY, ROOT, Server, compact, require, review, tool, write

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


def drop_from_cache(program: str | Path) -> None:
    """The next start reads it from disk. How a file got into the page cache decides how much of it a process maps."""
    with Path(program).open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def run(stack: ExitStack) -> dict[str, float]:
    drop_from_cache(FLEETGATE)
    drop_from_cache(tool("opa"))
    ours, opa = harness.fleetgate(stack, is_pinned=True), harness.opa(stack, is_pinned=True)
    repairing = harness.fleetgate(stack, write("repairing.yaml", REPAIRING), is_pinned=True)
    idle = harness.idle_webhook(stack, is_pinned=True)
    loads = {
        "allowed": Load(ours, "/validate", PASSING).verify(is_allowed=True),
        "OPA, allowed": Load(opa, "/", PASSING).verify(is_allowed=True),
        "denied and logged": Load(ours, "/validate", DENIED).verify(is_allowed=False),
        "OPA, denied": Load(opa, "/", DENIED).verify(is_allowed=False),
        "repaired": Load(repairing, "/mutate", PASSING).verify(is_allowed=True, is_patched=True),
        "/mutate with no repair": Load(ours, "/mutate", PASSING).verify(is_allowed=True),
        "a server that does nothing": Load(idle, "/", PASSING).verify(is_allowed=True),
    }
    rate = rates(loads, rounds=21)
    for name, load in loads.items():
        peer = rate["OPA, denied" if "denied" in name else "OPA, allowed"]
        print(f"{name}: {rate[name]:.0f}/s, {rate[name] / peer:.1f} times OPA, {load.server.memory():.1f} MiB")
    for server in (ours, repairing):
        require_whole_log(server)
    return {
        "Allowed reviews a second, against OPA": rate["allowed"] / rate["OPA, allowed"],
        "Denied reviews a second, against OPA": rate["denied and logged"] / rate["OPA, denied"],
        "Less server memory than OPA": opa.memory() / ours.memory(),
    }


def require_whole_log(server: Server) -> None:
    """Its log file has a line for each finding that its metrics count."""
    with Path(f"{server.admin}.log").open("rb") as log:
        lines = sum(b'"message":"finding"' in line for line in log)
    findings, dropped = server.metric("fleetgate_findings_total"), server.metric("fleetgate_log_dropped_lines_total")
    print(f"{findings:.0f} findings, {lines} lines in the log, {dropped:.0f} dropped")
    require(lines == findings and not dropped, "the log lost lines")
