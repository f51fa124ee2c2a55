"""`check` against conftest."""

import copy
import itertools
import json
import os
import subprocess
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import yaml

from harness import DATA, FLEETGATE, POLICY, ROOT, Json, costs, require, tool, write

KINDS = ("NetworkPolicy", "Ingress", "NodePool", "DestinationRule")
CHECK: list[str | Path] = [FLEETGATE, "check", "--policy", POLICY, "--format", "json"]


def conftest() -> list[str | Path]:
    rego = [DATA / "peer/policy.rego", DATA / "peer/conftest.rego"]
    return [tool("conftest"), "test", "--output", "json", "-p", rego[0], "-p", rego[1]]


def read_objects() -> list[Json]:
    """From FLEETGATE_CORPUS, or else from our own examples. Each is named by its place in the list."""
    corpus = os.environ.get("FLEETGATE_CORPUS")
    paths = (ROOT / corpus / "plain").rglob("*.y*ml") if corpus else ROOT.glob("policies/*/[gb]*d.yaml")
    documents = [found for path in sorted(paths) for found in yaml.safe_load_all(path.read_text()) if found]
    objects = [found for document in documents for found in document.get("items", [document])]
    objects = [copy.deepcopy(found) for found in objects if found.get("kind") in KINDS]
    for number, found in enumerate(objects):
        found["metadata"]["name"] = f"object-{number}"
    return objects


def unknown_to_rego(found: Json, check: str, is_ours: bool) -> str | None:
    """Why only one side may report this check on this object."""
    annotations = found["metadata"].get("annotations") or {}
    if is_ours and found["kind"] == "Ingress" and found["apiVersion"] != "networking.k8s.io/v1":
        return "the Rego skips older versions of Ingress"
    if is_ours and check == "issuer/missing" and "kubernetes.io/tls-acme" in annotations:
        return "the Rego does not know that tls-acme asks for the default issuer"
    is_redirected = "alb.ingress.kubernetes.io/ssl-redirect" in annotations
    is_https_only = '"HTTP"' not in annotations.get("alb.ingress.kubernetes.io/listen-ports", '"HTTP"')
    if not is_ours and check == "ingress/tls-missing" and (is_redirected or is_https_only):
        return "an ALB that serves only HTTPS needs no spec.tls"
    return None


def compare_verdicts(objects: list[Json], texts: list[str]) -> None:
    """Both sides must report the same check ids on each object, or differ for a known reason."""
    path = write("once.yaml", "---\n".join(texts))
    ours, theirs = (
        json.loads(subprocess.run([*command, path], capture_output=True, check=False).stdout)
        for command in (CHECK, conftest())
    )
    messages = [failure["msg"] for result in theirs for failure in result.get("failures", [])]
    tally: Counter[str] = Counter()
    for found in objects:
        name = found["metadata"]["name"]
        own = {finding["check"] for finding in ours["findings"] if finding["name"] == name}
        other = {message.partition(":")[0] for message in messages if message.endswith(f"/{name})")}
        reasons = {unknown_to_rego(found, check, check in own) for check in own ^ other}
        require(None not in reasons, f"{sorted(own)} against conftest's {sorted(other)} on {found}")
        tally.update(filter(None, reasons or {"the same check ids"}))
    print(f"of {len(objects)} objects:", "; ".join(f"{count}, {reason}" for reason, count in tally.most_common()))


def run(_: ExitStack) -> dict[str, float]:
    objects = read_objects()
    texts = [yaml.safe_dump(found, sort_keys=False) for found in objects]
    compare_verdicts(objects, texts)
    repeated = list(itertools.islice(itertools.cycle(texts), 10_000))
    large = write("large.yaml", "---\n".join(repeated))
    larger = write("larger.yaml", "---\n".join(repeated * 10))
    for number, text in enumerate(repeated):
        Path(f"small/{number // 100}").mkdir(parents=True, exist_ok=True)
        Path(f"small/{number // 100}/{number}.yaml").write_text(text)

    ratios = {}
    inputs = [(f"one file of {large.stat().st_size / 1e6:.1f} MB", large), ("10,000 files", Path("small"))]
    for name, path in [*inputs, ("one object", Path("small/0/0.yaml"))]:
        ours, theirs = costs([*CHECK, path], [*conftest(), path])
        speed, memory = theirs.seconds / ours.seconds, theirs.mebibytes / ours.mebibytes
        print(f"{name}: {ours}; conftest {theirs}; {speed:.1f} times as fast, in 1/{memory:.1f} of the memory")
        if path == large:
            ratios = {"check's speed, against conftest": speed, "Less memory than conftest": memory}
    print("10,000 and 100,000 objects: {}; {}".format(*costs([*CHECK, large], [*CHECK, larger])))
    return ratios
