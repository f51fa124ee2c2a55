"""Starting servers on loopback, talking to them, and measuring processes."""

import http.client
import itertools
import json
import os
import re
import shutil
import socket
import ssl
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

Json = dict[str, Any]
Command = Sequence[str | Path]

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "benches/data"
POLICY = DATA / "policy.yaml"
FLEETGATE = ROOT / "target" / os.environ.get("FLEETGATE_PROFILE", "release") / "fleetgate"
# Below the range that the system hands to clients.
PORTS = itertools.count(10_000 + os.getpid() % 19 * 100)


def tool(name: str) -> str:
    search = os.pathsep.join([str(ROOT / ".tools/bench/bin"), str(ROOT / ".tools/test/bin"), os.environ["PATH"]])
    return shutil.which(name, path=search) or sys.exit(f"{name} is missing; see docs/performance.md")


def require(holds: object, failure: object) -> None:
    if not holds:
        raise RuntimeError(failure)


def wait_until(holds: Callable[[], object], seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not holds():
        require(time.monotonic() < deadline, f"gave up waiting for {holds}")
        time.sleep(0.01)


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def review(name: str) -> Json:
    body: Json = json.loads((DATA / f"reviews/{name}.json").read_text())
    return body


def compact(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def write(name: str, value: object) -> Path:
    """Replaces a file in one step, with text or with a value as JSON."""
    Path(f"{name}.next").write_bytes(value.encode() if isinstance(value, str) else compact(value))
    return Path(f"{name}.next").replace(name)


def make_certificate() -> None:
    flags = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout tls.key -out tls.crt"
    names = "-subj /CN=bench -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    subprocess.run([tool("openssl"), *flags.split(), *names.split()], check=True, capture_output=True)


def connect(port: int) -> http.client.HTTPSConnection:
    return http.client.HTTPSConnection("127.0.0.1", port, context=ssl.create_default_context(cafile="tls.crt"))


class Server(NamedTuple):
    process: subprocess.Popen[bytes]
    port: int
    admin: int = 0

    def memory(self, field: str = "VmHWM") -> float:
        """In MiB: the peak, or with VmRSS what it holds now."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(rf"{field}:\s+(\d+)", status)[0]) / 1024

    def cpu_seconds(self) -> float:
        # The clock of a process's CPU time, which counts the threads that have ended too.
        return time.clock_gettime(~self.process.pid << 3 | 2)

    def ask(self, route: str, body: bytes) -> Json:
        connection = connect(self.port)
        connection.request("POST", route, body)
        response: Json = json.load(connection.getresponse())["response"]
        connection.close()
        return response

    def get(self, route: str) -> str:
        """The body of an admin route, or nothing unless its status is 200."""
        connection = http.client.HTTPConnection("127.0.0.1", self.admin, timeout=10)
        connection.request("GET", route)
        reply = connection.getresponse()
        return reply.read().decode() if reply.status == 200 else ""

    def metric(self, series: str) -> float:
        return sum(float(line.split()[-1]) for line in self.get("/metrics").splitlines() if line.startswith(series))


def start(stack: ExitStack, command: Command, port: int, is_pinned: bool = False) -> Server:
    pin = [tool("taskset"), "-c", "0"] if is_pinned else []
    environment = os.environ | {"KUBECONFIG": os.devnull} | ({"GOMAXPROCS": "1"} if is_pinned else {})
    log = stack.enter_context(Path(f"{port}.log").open("wb"))  # noqa: SIM115
    process = stack.enter_context(subprocess.Popen([*pin, *command], stdout=log, stderr=log, env=environment))
    stack.callback(process.kill)
    wait_until(lambda: process.poll() is not None or is_listening(port))
    require(process.poll() is None, Path(f"{port}.log").read_text())
    return Server(process, port)


def fleetgate(
    stack: ExitStack,
    policy: Path = POLICY,
    flags: str = "",
    is_pinned: bool = False,
    program: Path = FLEETGATE,
    tls: str = "--tls-cert tls.crt --tls-key tls.key",
    memory_cap: int | None = None,
) -> Server:
    """The kernel refuses the server any writable memory past `memory_cap`, even what it would never touch."""
    port, admin = next(PORTS), next(PORTS)
    line = f"--listen 127.0.0.1:{port} --admin-listen 127.0.0.1:{admin} {tls} {flags}"
    cap = [tool("prlimit"), f"--data={memory_cap}"] if memory_cap else []
    server = start(stack, [*cap, program, "serve", "--policy", policy, *line.split()], admin, is_pinned)
    server = Server(server.process, port, admin)
    wait_until(lambda: server.get("/readyz"))
    return server


def opa(stack: ExitStack, is_pinned: bool = False) -> Server:
    port = next(PORTS)
    line = f"run --server --addr 127.0.0.1:{port} --skip-version-check --log-level error"
    line += " --tls-cert-file tls.crt --tls-private-key-file tls.key"
    rego = [DATA / "peer/policy.rego", DATA / "peer/admission.rego"]
    return start(stack, [tool("opa"), *line.split(), *rego], port, is_pinned)


def idle_webhook(stack: ExitStack, is_pinned: bool = False) -> Server:
    port = next(PORTS)
    program = FLEETGATE.with_name("examples") / "idle-webhook"
    return start(stack, [program, f"127.0.0.1:{port}", "tls.crt", "tls.key"], port, is_pinned)


class Cost(NamedTuple):
    seconds: float
    mebibytes: float
    cores: float

    def __str__(self) -> str:
        return f"{self.seconds * 1000:.1f} ms, {self.mebibytes:.0f} MiB, {self.cores:.1f} cores"


def cost_once(command: Command) -> Cost:
    # A child of this process would start from our own peak memory, so GNU time stands between.
    timed = [tool("time"), "--quiet", "--output", "usage", "--format", "%M %U %S", *command]
    started = time.perf_counter()
    result = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
    seconds = time.perf_counter() - started
    require(result.returncode in (0, 1), result)
    peak, user, system = map(float, Path("usage").read_text().split())
    return Cost(seconds, peak / 1024, (user + system) / seconds)


def costs(*commands: Command, rounds: int = 3) -> list[Cost]:
    """The medians for each command, over rounds that alternate between them."""
    runs = [[cost_once(command) for command in commands] for _ in range(rounds)]
    return [Cost(*map(statistics.median, zip(*own, strict=True))) for own in zip(*runs, strict=True)]
