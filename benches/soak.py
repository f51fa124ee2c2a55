"""Twenty minutes of mixed reviews, with reloads and new connections. Every reply is checked."""

import base64
import itertools
import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import harness
from harness import connect, require, write
from webhook import DENIED, PASSING, REPAIRING

MINUTES = 20


def send(port: int, deadline: float) -> int:
    """Each connection carries a few hundred reviews."""
    kinds = [("/validate", PASSING, True), ("/validate", DENIED, False), ("/mutate", PASSING, True)]
    cases = [
        (route, body, json.loads(body)["request"]["uid"], is_allowed)
        for route, bodies, is_allowed in kinds
        for body in bodies
    ]
    count = 0
    while time.monotonic() < deadline:
        connection = connect(port)
        for route, body, uid, is_allowed in cases * 20:
            connection.request("POST", route, body)
            response = json.load(connection.getresponse())["response"]
            require((response["uid"], response["allowed"]) == (uid, is_allowed), response)
            require((b"platform" in base64.b64decode(response.get("patch", ""))) == (route == "/mutate"), response)
            require(is_allowed or "(rule " in response["status"]["message"], response)
            count += 1
        connection.close()
    return count


def run(stack: ExitStack) -> dict[str, float]:
    policy = REPAIRING.replace("{name: owner,", "{name: owner, mode: warn,")
    server = harness.fleetgate(stack, write("policy.yaml", policy))
    started, memory, hashes = time.monotonic(), {}, set()
    with ThreadPoolExecutor() as pool:
        senders = [pool.submit(send, server.port, started + MINUTES * 60) for _ in range(4)]
        for number in itertools.takewhile(lambda _: not any(sender.done() for sender in senders), itertools.count()):
            write("policy.yaml", f"{policy}# {number}\n")
            time.sleep(2)
            memory[int(time.monotonic() - started) // 60] = server.memory("VmRSS")
            hashes |= {line for line in server.get("/metrics").splitlines() if "policy_info{" in line}
            # The log would reach gigabytes.
            Path(f"{server.admin}.log").write_bytes(b"")
        count = sum(sender.result() for sender in senders)
    require(server.metric("fleetgate_refused_total") + server.metric("fleetgate_reload_failures_total") == 0, "errors")
    print(f"{count} reviews on {count // 300} connections through {len(hashes)} reloads, with no wrong reply")
    print("MiB at the end of each minute:", " ".join(f"{held:.1f}" for held in memory.values()))
    return {}
