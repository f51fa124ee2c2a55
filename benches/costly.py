"""Objects that an API server accepts and that are costly to judge, each against the promise of docs/limits.md."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import harness
from harness import POLICY, Json, Server, compact, require, review, write
from scale import block, update_of

MAX_SECONDS, MAX_MEBIBYTES = 1.0, 128


class Costly(NamedTuple):
    name: str
    rules: list[Json]
    body: bytes
    route: str = "/validate"
    # None where either answer is right.
    is_allowed: bool | None = None


def made(kind: str, spec: Json, stored: Json | None = None, **metadata: Json) -> bytes:
    """A review of an object, which is an update if `stored` replaces some of its parts."""
    body = review(f"create-{kind}")
    request = body["request"]
    request["object"] |= {"spec": spec, "metadata": {"name": "costly"} | metadata}
    if stored is not None:
        request |= {"operation": "UPDATE", "oldObject": request["object"] | stored}
    return compact(body)


def in_namespace(body: bytes, namespace: str) -> bytes:
    return re.sub(rb'"namespace":"[^"]*"', f'"namespace":"{namespace}"'.encode(), body, count=1)


def egress(peers: list[Json], ports: int, rules: int = 1) -> Json:
    return {"egress": [{"to": peers, "ports": [{"port": 22}] * ports}] * rules}


def hosts(count: int) -> Json:
    return {"rules": [{"host": f"h{n}.x.org"} for n in range(count)]}


def selectors(**more: str) -> Json:
    return egress([{"podSelector": {"matchLabels": {"a": f"v{n}"} | more}} for n in range(4000)], 16)


def labels(count: int) -> Json:
    return {f"bad/{n}": "" for n in range(count)} | {f"k{n}": "" for n in range(20)}


def cel(*expressions: str) -> Json:
    named = [{"name": f"e{n}", "expression": text} for n, text in enumerate(expressions)]
    return {"match": {"kinds": ["Ingress"]}, "expressions": named}


PRIVATE: Json = {"networkPolicy": {"egress": {"allowedCIDRs": ["10.0.0.0/16"], "forbiddenPorts": [22]}}}
STRIP: Json = {"mutate": "overwrite", "labels": {"forbidden": ["bad/*"]}}


def products() -> Iterator[Costly]:
    """Two dimensions that would multiply."""
    holes = [{"ipBlock": {"cidr": "11.0.0.0/16", "except": [block(n) for n in range(4200)]}}]
    yield Costly("excepts times ports", [PRIVATE], made("networkpolicy", egress(holes, 4200)), is_allowed=False)
    rules = egress([{"ipBlock": {"cidr": block(n)}} for n in range(256)], 256, rules=120)
    yield Costly("rules times peers times ports", [PRIVATE], made("networkpolicy", rules), is_allowed=False)
    skipping = {"tls": {"mode": "SIMPLE", "insecureSkipVerify": True}}
    subsets = {"host": "a" * 125_000, "subsets": [{"name": f"s{n}", "trafficPolicy": skipping} for n in range(2500)]}
    verified = {"destinationRule": {"forbidInsecureSkipVerify": True}}
    yield Costly("a long host times subsets", [verified], made("destinationrule", subsets), is_allowed=False)
    for pattern in ("*.example.com", "*.x.org"):
        many, body = [{"hosts": {"allowed": [pattern]}}] * 10, made("ingress", hosts(60_000))
        yield Costly(f"hosts times rules for {pattern}", many, body, is_allowed=pattern == "*.x.org")
    narrower = made("networkpolicy", selectors(b="c"), {"spec": selectors()})
    yield Costly("an update of 4,000 selectors", [PRIVATE], narrower, is_allowed=True)
    yield Costly("40,000 repairs", [STRIP], made("ingress", hosts(1), labels=labels(40_000)), "/mutate", True)
    blocked = made("ingress", hosts(1), {"metadata": {"labels": labels(0)}}, labels=labels(1000))
    blocker = cel("object.metadata.labels.size() < 20")
    yield Costly("repairs that an expression blocks", [STRIP, blocker], blocked, "/mutate", True)


def expressions() -> Iterator[Costly]:
    pattern = cel(r"object.spec.rules.all(r, r.host.matches('^[\\w-]{1,63}(\\.[\\w-]{1,63})+$'))")
    yield Costly("a regular expression in a loop", [pattern], made("ingress", hosts(200)), is_allowed=True)
    distinct = cel("object.spec.rules.map(r, r.host).distinct().size() > 0")
    yield Costly("distinct", [distinct], made("ingress", hosts(20_000)), is_allowed=True)
    notes = {"a": "a" * 30_000, "b": "b" * 30_000}
    replace = cel("object.metadata.annotations.a.replace('a', object.metadata.annotations.b).size() > 0")
    yield Costly("replace", [replace], made("ingress", hosts(1), annotations=notes), is_allowed=False)
    loop = "object.spec.rules.all(a, object.spec.rules.all(b, a.host != b.host + 'x'))"
    yield Costly("twenty loops in loops", [cel(*[loop] * 20)], made("ingress", hosts(250)), is_allowed=False)
    each = cel(*["object.spec.rules.all(r, has(r.host))"] * 20)
    yield Costly("twenty loops over 100,000 hosts", [each], made("ingress", hosts(100_000)), is_allowed=False)


def largest() -> Iterator[Costly]:
    """The most text, stored violations, values and new violations that one review can hold."""
    padded = made("networkpolicy", {}, annotations={"padding": "x" * 8_300_000})
    yield Costly("8 MiB of text", [PRIVATE], padded, is_allowed=True)
    yield Costly("an update of 55,000 violating rules", [PRIVATE], update_of(55_000), is_allowed=False)
    yield Costly("4 million values", [PRIVATE], made("networkpolicy", {"list": [0] * 4_100_000}), is_allowed=False)
    empty: Json = {"egress": [{}] * 490_000}
    yield Costly("490,000 empty rules", [PRIVATE], made("networkpolicy", empty), is_allowed=False)
    twice = made("networkpolicy", empty | {"padding": "x" * 2_500_000}, {"metadata": {}})
    yield Costly("the same as an update, with padding", [PRIVATE], twice, is_allowed=False)


def loads() -> list[Costly]:
    return [*products(), *expressions(), *largest()]


def policy_of(rules: list[Json]) -> Path:
    return write(POLICY.name, {"version": 1, "rules": [{"name": f"r{n}"} | rule for n, rule in enumerate(rules)]})


def is_within_promise(seconds: float, server: Server) -> bool:
    return seconds <= MAX_SECONDS and server.memory() <= MAX_MEBIBYTES


def run(_: ExitStack) -> dict[str, float]:
    failures = []
    for load in loads():
        with ExitStack() as own:
            server = harness.fleetgate(own, policy_of(load.rules))
            is_allowed, seconds = server.ask(load.route, load.body)["allowed"], server.cpu_seconds()
            spent = ", out of budget" if server.metric("fleetgate_budget_exceeded_total") else ""
            print(f"{load.name}: {len(load.body) >> 10} KiB, {seconds:.2f} s, {server.memory():.0f} MiB{spent}")
            if load.is_allowed not in (None, is_allowed) or not is_within_promise(seconds, server):
                failures.append(load.name)
    require(not failures, f"past the promise, or with the wrong answer: {failures}")
    return {}
