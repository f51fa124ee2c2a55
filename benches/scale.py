"""Large policies, and large updates."""

import statistics
import time
from contextlib import ExitStack

import yaml

import harness
from harness import FLEETGATE, POLICY, Json, compact, costs, require, review, write
from webhook import DENIED, PASSING, Load, rates


def block(number: int) -> str:
    """No two are neighbours, so none merge."""
    return f"11.{number >> 15}.{number >> 7 & 255}.{number << 1 & 255}/32"


def fleet(clusters: int, rules: int, exceptions: int) -> str:
    """The reference policy, with a rule for each team that uses its cluster's vars and networks."""
    policy: Json = yaml.safe_load(POLICY.read_text())
    policy["clusters"] = {
        f"c{n}": {"vars": {"zone": f"c{n}.example.com"}, "networks": {"own": [block(n)]}} for n in range(clusters)
    }
    teams = rules - len(policy["rules"])
    policy["rules"] += [
        {
            "name": f"team-{n}",
            "match": {"namespaces": [f"team-{n}-*"]},
            "hosts": {"allowed": [f"*.team-{n}.${{zone}}"]},
            "networkPolicy": {"egress": {"allowedCIDRs": ["vpc", "own"]}},
        }
        for n in range(teams)
    ]
    policy["exceptions"] = [
        {
            "name": f"exception-{n}",
            "reason": "A partner's address.",
            "rules": ["egress", f"team-{n % teams}"],
            "match": {"namespaces": [f"team-{n % teams}-partner"]},
            "values": {"cidrs": [block(n)], "ports": [443]},
        }
        for n in range(exceptions)
    ]
    return yaml.safe_dump(policy)


def update_of(rules: int) -> bytes:
    """Every rule breaks the policy, and all but one were already stored."""
    body = review("create-networkpolicy")
    request = body["request"]
    egress = [{"to": [{"ipBlock": {"cidr": block(n)}}], "ports": [{"port": 443}]} for n in range(rules)]
    request["operation"] = "UPDATE"
    for key, listed in [("object", egress[::-1]), ("oldObject", egress[1:])]:
        request[key] = request["object"] | {"spec": {"podSelector": {}, "egress": listed}}
    return compact(body)


def run(stack: ExitStack) -> dict[str, float]:
    sizes = [(200, 50, 200), (200, 500, 2000)]
    loads = costs(*((FLEETGATE, "render", write(f"fleet-{size[1]}.yaml", fleet(*size))) for size in sizes))
    for size, cost in zip(sizes, loads, strict=True):
        print("loading {} clusters, {} rules and {} exceptions: {}".format(*size, cost))

    servers = {
        "the reference policy": harness.fleetgate(stack, is_pinned=True),
        "the fleet's policy": harness.fleetgate(stack, write("fleet.yaml", fleet(*sizes[1])), "--cluster c7", True),
    }
    for count in (10_000, 100_000):
        listed = ", ".join(map(block, range(count)))
        path = write(f"cidrs-{count}.yaml", POLICY.read_text().replace("vpc: [", f"vpc: [{listed}, "))
        print(f"loading {count} CIDRs: {costs([FLEETGATE, 'render', path])[0]}")
        servers[f"{count} CIDRs"] = harness.fleetgate(stack, path, is_pinned=True)
    for server in servers.values():
        Load(server, "/validate", DENIED).verify(is_allowed=False)
    measured = rates({name: Load(server, "/validate", PASSING).verify(True) for name, server in servers.items()})
    for name, rate in measured.items():
        ratio = measured["the reference policy"] / rate
        print(f"a review under {name}: {ratio:.2f} times the cost; {servers[name].memory():.0f} MiB at most")

    def seconds(body: bytes) -> float:
        started = time.perf_counter()
        response = servers["the reference policy"].ask("/validate", body)
        require(not response["allowed"] and response["warnings"], response)
        return time.perf_counter() - started

    # The memory budget ends at about 17,000, which `costly` covers.
    updates = [update_of(1500), update_of(15_000)]
    few, many = map(statistics.median, zip(*(list(map(seconds, updates)) for _ in range(11)), strict=True))
    print(f"an update of 1,500 and of 15,000 rules: {few * 1000:.0f} and {many * 1000:.0f} ms, {many / few:.1f} times")
    return {}
