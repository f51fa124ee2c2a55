"""`check` against conftest."""

import copy
import itertools
import json
import os
import subprocess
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


def compare_verdicts(texts: list[str]) -> None:
    """The Rego does not know placeholders, and judges fewer fields. Any other difference is a fault."""
    path = write("once.yaml", "---\n".join(texts))
    ours, theirs = (
        json.loads(subprocess.run([*command, path], capture_output=True, check=False).stdout)
        for command in (CHECK, conftest())
    )
    messages = [failure["msg"] for result in theirs for failure in result.get("failures", [])]
    differences = 0
    for number in range(len(texts)):
        findings = [found for found in ours["findings"] if found["name"] == f"object-{number}"]
        failures = [message for message in messages if message.endswith(f"/object-{number})")]
        if bool(findings) != bool(failures):
            differences += 1
            print(f"object-{number}: {[(found['check'], found['message']) for found in findings]} against {failures}")
    print(f"the verdicts agree on {len(texts) - differences} of {len(texts)} objects")
    require(differences == 0, "the verdicts differ")


def run(_: ExitStack) -> dict[str, float]:
    texts = [yaml.safe_dump(found, sort_keys=False) for found in read_objects()]
    compare_verdicts(texts)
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
