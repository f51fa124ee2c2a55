"""`reach` against Network Config Analyzer, against `check`, and against itself on larger clusters."""

import itertools
import json
import os
import random
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import yaml

from harness import FLEETGATE, ROOT, Command, Json, costs, require, tool, write

ANALYZER = "network-config-analyzer==2.1.0"
SIZES = (500, 5000, 50_000)
QUESTIONS = ("--to 172.20.3.4 --port 443", "--from team-1/app-11", "--to team-1/*")


def call(side: str, peer: int, own: int, server: int) -> Json:
    """One side of a call to `server`, in the policy of `own`."""
    selected: Json = {"podSelector": {"matchLabels": {"app": f"app-{peer}"}}}
    if peer // 10 != own // 10:
        selected["namespaceSelector"] = {"matchLabels": {"team": f"team-{peer // 10}"}}
    return {side: [selected], "ports": [{"protocol": "TCP", "port": 8000 + server % 10}]}


def namespace(number: int) -> list[tuple[str, str, Json, Json]]:
    """One in ten has no default deny."""
    name = f"team-{number}"
    dns = {"to": [{"ipBlock": {"cidr": "10.0.0.2/32"}}], "ports": [{"protocol": p, "port": 53} for p in ("UDP", "TCP")]}
    deny = {"podSelector": {}, "policyTypes": ["Ingress", "Egress"], "egress": [dns]}
    objects: list[tuple[str, str, Json, Json]] = [
        ("v1", "Namespace", {"name": name, "labels": {"team": name}}, {}),
        ("networking.k8s.io/v1", "NetworkPolicy", {"name": "default-deny", "namespace": name}, deny),
    ]
    return objects[: 1 if number % 10 == 9 else 2]


def cluster(count: int) -> Path:
    """Ten workloads to a namespace. Each has a policy, a caller beside it and one elsewhere."""
    chance = random.Random(1)
    rules: list[dict[str, list[Json]]] = [{"ingress": [], "egress": []} for _ in range(count)]
    for app in range(count):
        first = app - app % 10
        for caller in (first + (app + chance.randrange(1, 10)) % 10, (first + chance.randrange(10, count)) % count):
            rules[app]["ingress"].append(call("from", caller, app, app))
            rules[caller]["egress"].append(call("to", app, caller, app))
        if app % 5 == 0:
            prefix = f"172.{chance.randrange(16, 32)}"
            block = {"cidr": f"{prefix}.0.0/16", "except": [f"{prefix}.{chance.randrange(256)}.0/24"]}
            rules[app]["egress"].append({"to": [{"ipBlock": block}], "ports": [{"protocol": "TCP", "port": 443}]})
    objects = []
    for app in range(count):
        name = f"app-{app}"
        ports = [{"name": "http", "containerPort": 8000 + app % 10}]
        container = {"name": "main", "image": f"registry.example/{name}:1.0", "ports": ports}
        pod = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [container]}}
        metadata = {"name": name, "namespace": f"team-{app // 10}"}
        used = {side: own for side, own in rules[app].items() if own}
        allow = {"podSelector": {"matchLabels": {"app": name}}, "policyTypes": [side.title() for side in used], **used}
        objects += namespace(app // 10) if app % 10 == 0 else []
        objects += [
            ("apps/v1", "Deployment", metadata, {"selector": {"matchLabels": {"app": name}}, "template": pod}),
            ("networking.k8s.io/v1", "NetworkPolicy", metadata, allow),
        ]
    documents = (dict(zip(("apiVersion", "kind", "metadata", "spec"), own, strict=True)) for own in objects)
    texts = ("---\n" + yaml.dump(own, Dumper=yaml.CSafeDumper, sort_keys=False) for own in documents)
    return write(f"cluster-{count}.yaml", "".join(texts))


def analyzer(path: Path) -> Command:
    """It would ask a cluster if it found kubectl, so it gets no PATH."""
    home = ROOT / ".tools/analyzer"
    if not (home / "bin/nca").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([home / "bin/pip", "install", "--quiet", ANALYZER], check=True)
    flags = ["--connectivity", "--resource_list", str(path), "--output_format", "txt_no_fw_rules"]
    return [tool("env"), "PATH=", f"KUBECONFIG={os.devnull}", home / "bin/nca", *flags]


def compare_answers(ours: Command, theirs: Command) -> None:
    """Both must connect the same pairs of workloads."""
    own, other = (subprocess.run(line, capture_output=True, text=True, check=True).stdout for line in (ours, theirs))
    named = {(found["from"].get("name"), found["to"].get("name")) for found in json.loads(own)["connections"]}
    pairs = {pair for pair in named if all(pair)}
    their_pairs = set(re.findall(r"(?m)^team-\d+/(app-\d+)\S* => team-\d+/(app-\d+)", other))
    require(pairs and pairs == their_pairs, f"the answers differ in {sorted(pairs ^ their_pairs)[:5]}")
    print(f"both connect the same {len(pairs)} pairs of workloads")


def run(_: ExitStack) -> dict[str, float]:
    reach: list[str | Path] = [FLEETGATE, "reach", "--format", "json"]
    small = cluster(200)
    compare_answers([*reach, small], analyzer(small))
    ours, theirs = costs([*reach, small], analyzer(small))
    speed = theirs.seconds / ours.seconds
    print(f"all connections of 200 workloads: {ours}; the analyzer {theirs}; {speed:.0f} times as fast")
    require(speed >= 200, "reach is less than 200 times as fast as the analyzer")

    seconds = []
    for count in SIZES:
        path = cluster(count)
        questions: list[Command] = [[*reach, *question.split(), path] for question in QUESTIONS]
        check, *answers = costs([FLEETGATE, "check", "--format", "json", path], *questions, [*reach, path], rounds=5)
        print(f"{count} workloads: check {check}")
        for question, cost in zip([*QUESTIONS, "all connections"], answers, strict=True):
            print(f"  {question}: {cost}; {cost.seconds / check.seconds:.1f} times a check")
        require(all(cost.seconds < 3 * check.seconds for cost in answers[:-1]), "a question costs three checks")
        seconds.append([cost.seconds for cost in answers])
    for smaller, larger in itertools.pairwise(seconds):
        growth = [after / before for before, after in zip(smaller, larger, strict=True)]
        print("ten times the workloads take", ", ".join(f"{own:.1f}" for own in growth), "times as long")
        require(max(growth) < 15, "the cost grows too fast")
    return {}
