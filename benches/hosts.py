"""`hosts.unique` and the audit, with 10,000 Ingresses in 1,000 namespaces."""

import json
import statistics
import time
import urllib.parse
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import harness
from apiserver import Client, start_cluster
from harness import FLEETGATE, POLICY, Json, compact, costs, review, wait_until, write
from webhook import Load, rates

LEASES = "/apis/coordination.k8s.io/v1/namespaces/default/leases"


def site(number: int) -> Json:
    text = compact(review("create-ingress")["request"]["object"]).decode()
    found: Json = json.loads(text.replace(".example.com", f".site-{number}.example.com"))
    metadata = {"name": f"site-{number}", "annotations": found["metadata"]["annotations"]}
    return {"metadata": metadata, "spec": found["spec"]}


def admit(port: int, numbers: range) -> None:
    def work(share: range) -> None:
        client = Client(port)
        for number in share:
            client.create(f"/apis/networking.k8s.io/v1/namespaces/n-{number % 1000}/ingresses", site(number))

    with ThreadPoolExecutor() as pool:
        list(pool.map(work, [numbers[start::4] for start in range(4)]))


def listing_seconds(client: Client) -> float:
    """The pages that the audit asks for, unparsed."""
    started, token = time.perf_counter(), ""
    while True:
        page = client.send("GET", f"/apis/networking.k8s.io/v1/ingresses?limit=500&continue={token}")[1]
        token = urllib.parse.quote(page[:2000].partition(b'"continue":"')[2].partition(b'"')[0])
        if not token:
            return time.perf_counter() - started


def run(stack: ExitStack) -> dict[str, float]:
    port = start_cluster(stack).port
    policy = write("unique.yaml", POLICY.read_text() + "  - {name: unique, hosts: {unique: true}}\n")
    flags = "--kubeconfig kubeconfig --own-namespace default"
    replica = harness.fleetgate(stack, policy, flags)
    client = Client(port)
    client.register("unique", replica, "/validate", {})
    for number in range(1000):
        client.add_namespace(f"n-{number}")

    probe = review("create-ingress")
    probe["request"]["dryRun"] = True
    for numbers in (range(1000), range(1000, 10_000)):
        started = time.perf_counter()
        admit(port, numbers)
        print(f"{len(numbers)} admissions with a reservation: {len(numbers) / (time.perf_counter() - started):.0f}/s")
        wait_until(lambda: not Client(port).get(f"{LEASES}?limit=1")["items"], seconds=600)
        with ExitStack() as own:
            fresh, plain = (harness.fleetgate(own, path, flags, is_pinned=True) for path in (policy, POLICY))
            loads = {"unique": fresh, "plain": plain}
            probes = {name: Load(on, "/validate", [compact(probe)]).verify(True) for name, on in loads.items()}
            rate = rates(probes, rounds=21)
            print(
                f"{numbers.stop} Ingresses, no Lease left: a lookup adds"
                f" {1e6 / rate['unique'] - 1e6 / rate['plain']:.1f} µs to {1e6 / rate['plain']:.1f} µs;"
                f" a new replica peaks at {fresh.memory():.0f} MiB, the admitting one at {replica.memory():.0f} MiB"
            )
    audit = costs([FLEETGATE, "audit", "--policy", policy, "--kubeconfig", "kubeconfig", "--format", "json"])[0]
    listing = statistics.median(listing_seconds(Client(port)) for _ in range(3))
    print(f"audit: {audit}; the listing alone is {listing * 1000:.0f} ms, or {listing / audit.seconds:.0%}")
    return {}
