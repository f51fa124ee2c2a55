"""Far too many connections, slow clients, and the largest bodies, all at once."""

import http.client
import resource
import socket
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import costly
import harness
from harness import Server, connect, require, wait_until
from webhook import PASSING

MAX_CONNECTIONS = 512
SECONDS = 30


def post_until(deadline: float, port: int, body: bytes, route: str = "/validate") -> Counter[str]:
    results: Counter[str] = Counter()
    connection = connect(port)
    while time.monotonic() < deadline:
        try:
            connection.request("POST", route, body)
            reply = connection.getresponse()
            reply.read()
            results[str(reply.status)] += 1
        except (OSError, http.client.HTTPException):
            results["closed"] += 1
            connection.close()
            time.sleep(0.2)
    return results


def crowd(stack: ExitStack, server: Server) -> None:
    """Clients that stop halfway through a small body, and then ten times the limit that send nothing."""
    for _ in range(MAX_CONNECTIONS - 100):
        connection = connect(server.port)
        stack.callback(connection.close)
        with suppress(OSError):
            connection.request("POST", "/validate", b" " * 32_000, {"Content-Length": "32001"})
    for _ in range(10 * MAX_CONNECTIONS):
        with suppress(OSError):
            stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))


def run(stack: ExitStack) -> dict[str, float]:
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    server, bodies = harness.fleetgate(stack), [load.body for load in costly.largest()]
    require(all(len(body) <= 8 << 20 for body in bodies), list(map(len, bodies)))
    deadline, probes = time.monotonic() + SECONDS, []
    with ExitStack() as clients, ThreadPoolExecutor(max_workers=70) as pool:
        small = pool.submit(post_until, deadline, server.port, PASSING[0])
        large = [pool.submit(post_until, deadline, server.port, body) for body in (bodies * 16)[:64]]
        time.sleep(2)
        crowding = pool.submit(crowd, clients, server)
        while time.monotonic() < deadline:
            started = time.perf_counter()
            require(server.get("/readyz") and server.get("/healthz"), "a probe failed")
            probes.append(time.perf_counter() - started)
            time.sleep(0.1)
        crowding.result()
    print(f"large reviews: {dict(sum((sender.result() for sender in large), Counter[str]()))}")
    print(f"small reviews on an open connection: {dict(small.result())}")
    print(*(line for line in server.get("/metrics").splitlines() if line.startswith("fleetgate_refused")), sep="\n")
    print(f"{len(probes)} pairs of probes passed, the slowest in {max(probes) * 1000:.0f} ms")
    wait_until(lambda: set(post_until(time.monotonic() + 1, server.port, bodies[0])) == {"200"})
    print(f"recovered; the peak was {server.memory():.0f} MiB, and it now holds {server.memory('VmRSS'):.0f} MiB")
    return {}
