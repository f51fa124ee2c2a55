"""What each engine adds to a dry-run create in a real API server."""

import random
import statistics
import subprocess
import time
from contextlib import ExitStack

import harness
from apiserver import start_cluster
from harness import DATA, Json, require, review, tool, wait_until

REQUESTS = 3000


def run(stack: ExitStack) -> dict[str, float]:
    client = start_cluster(stack)
    ours = harness.fleetgate(stack)
    webhooks = [
        ("idle", harness.idle_webhook(stack), "/", "validating"),
        ("fleetgate", ours, "/validate", "validating"),
        ("fleetgate-both", ours, "/validate", "validating"),
        ("fleetgate-both", ours, "/mutate", "mutating"),
        ("opa", harness.opa(stack), "/", "validating"),
    ]
    engines = ["none", "vap", *dict.fromkeys(name for name, *_ in webhooks)]
    for name in engines:
        client.add_namespace(name)
    for name, server, route, kind in webhooks:
        client.register(name, server, route, {"matchLabels": {"kubernetes.io/metadata.name": name}}, kind)
    apply = (tool("kubectl"), "--kubeconfig=kubeconfig", "--cache-dir=cache", "create", "-f", DATA / "peer/vap.yaml")
    subprocess.run(apply, check=True, capture_output=True)

    good: Json = review("create-networkpolicy")["request"]["object"]["spec"]
    bad = good | {"egress": [{"to": [{"ipBlock": {"cidr": "8.8.0.0/16"}}], "ports": [{"port": 443}]}]}

    def create(engine: str, spec: Json) -> int:
        path = f"/apis/networking.k8s.io/v1/namespaces/{engine}/networkpolicies?dryRun=All"
        return client.send("POST", path, {"metadata": {"name": "a", "labels": {"bench": engine}}, "spec": spec})[0]

    wait_until(lambda: all((create(engine, bad) == 201) == (engine in ("none", "idle")) for engine in engines))
    times: dict[str, list[float]] = {engine: [] for engine in engines}
    order = random.Random(1)
    for _ in range(REQUESTS):
        for engine in order.sample(engines, len(engines)):
            started = time.perf_counter()
            require(create(engine, good) == 201, engine)
            times[engine].append((time.perf_counter() - started) * 1000)

    medians = {engine: statistics.median(own) for engine, own in times.items()}
    for engine, own in times.items():
        added = medians[engine] - medians["none"]
        ratio = added / (medians["idle"] - medians["none"])
        p99 = statistics.quantiles(own, n=100)[98]
        print(f"{engine}: median {medians[engine]:.2f} ms, adds {added:.2f} ms, {ratio:.2f} times idle; p99 {p99:.1f}")
    return {}
