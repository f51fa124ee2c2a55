"""A replica of this build beside one of the build that FLEETGATE_BASELINE names, as during an upgrade."""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from threading import Barrier

import harness
from apiserver import Client, start_cluster
from harness import FLEETGATE, require, wait_until, write

FLAGS = "--kubeconfig kubeconfig --own-namespace default"
RACES = 100


def race(port: int, number: int) -> str:
    """Two namespaces claim overlapping hosts at once. Gives the one that won."""
    x, y, wildcard = (f"{label}.zone{number}.example.com" for label in "xy*")
    pair = [([x], [x]), ([wildcard], [x]), ([x], [wildcard]), ([x, y], [y, x])][number % 4]
    start = Barrier(2)

    def claim(namespace: str, hosts: list[str]) -> tuple[int, bytes]:
        client, spec = Client(port), {"ingressClassName": "nginx", "rules": [{"host": host} for host in hosts]}
        client.send("GET", "/readyz")
        start.wait()
        path = f"/apis/networking.k8s.io/v1/namespaces/{namespace}/ingresses"
        return client.send("POST", path, {"metadata": {"name": f"race-{number}"}, "spec": spec})

    with ThreadPoolExecutor(2) as pool:
        old, new = pool.map(claim, ("old", "new"), pair)
    require(sorted([old[0], new[0]]) == [201, 403] and b"[host/taken]" in old[1] + new[1], (old, new))
    return "old" if old[0] == 201 else "new"


def share_a_secret(name: str, programs: list[Path], client: Client) -> None:
    """The second program gets ready on the Secret that the first one wrote, and leaves it as it is."""
    versions = set()
    for program in programs:
        with ExitStack() as own:
            tls = f"--tls-secret {name} --service gate --webhook-configuration none"
            harness.fleetgate(own, flags=FLAGS, program=program, tls=tls)
            versions.add(client.get(f"/api/v1/namespaces/default/secrets/{name}")["metadata"]["resourceVersion"])
    require(len(versions) == 1, "the Secret was rewritten")


def run(stack: ExitStack) -> dict[str, float]:
    if not (other := os.environ.get("FLEETGATE_BASELINE")):
        print("skipped: set FLEETGATE_BASELINE to the absolute path of another build")
        return {}
    client = start_cluster(stack)
    policy = write("unique.yaml", {"version": 1, "rules": [{"name": "unique", "hosts": {"unique": True}}]})
    for namespace, program in [("old", Path(other)), ("new", FLEETGATE)]:
        replica = harness.fleetgate(stack, policy, FLAGS, program=program)
        client.add_namespace(namespace)
        client.register(namespace, replica, "/validate", {"matchLabels": {"kubernetes.io/metadata.name": namespace}})
        path = f"/apis/networking.k8s.io/v1/namespaces/{namespace}/ingresses?dryRun=All"
        probe = {"metadata": {"name": "probe"}, "spec": {"rules": [{"host": "probe.example.com"}]}}
        wait_until(lambda: client.send("POST", path, probe) and replica.metric("fleetgate_reviews_total"))  # noqa: B023
    winners = Counter(race(client.port, number) for number in range(RACES))
    print(f"{RACES} of {RACES} races had one winner: {dict(winners)}")
    share_a_secret("upgraded", [Path(other), FLEETGATE], client)
    share_a_secret("rolled-back", [FLEETGATE, Path(other)], client)
    print("each build serves from the other's Secret")
    return {}
