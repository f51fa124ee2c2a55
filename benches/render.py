"""`check --render --all-clusters` on forty clusters, against running their builds one after another."""

import json
import os
import statistics
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import yaml

from harness import FLEETGATE, ROOT, Json, require

CLUSTERS = [f"cluster-{number}" for number in range(40)]
APPS = [f"app-{number}" for number in range(20)]
PLATFORM = ("network", "storage", "monitoring")
SOURCE = {"kind": "GitRepository", "name": "flux-system"}
ENVIRONMENT = os.environ | {"PATH": f"{ROOT}/.tools/test/bin:{os.environ['PATH']}", "KUBECONFIG": os.devnull}
TEMPLATE = """apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ .Release.Name }}
spec:
  rules:
    - host: {{ .Release.Name }}.{{ .Values.zone }}
"""


def save(path: str, *documents: Json | list[Json]) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(yaml.safe_dump_all(documents))


def manifest(version: str, kind: str, name: str, spec: Json) -> Json:
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name, "namespace": "shop"}, "spec": spec}


def workload(name: str) -> list[Json]:
    labels = {"app": name}
    container = {"name": "main", "image": f"registry.example/{name}:1.0", "env": [{"name": "ZONE", "value": "${zone}"}]}
    pod = {"metadata": {"labels": labels}, "spec": {"containers": [container]}}
    egress = [{"to": [{"ipBlock": {"cidr": "10.0.0.0/16"}}], "ports": [{"port": 443}]}]
    return [
        manifest("apps/v1", "Deployment", name, {"selector": {"matchLabels": labels}, "template": pod}),
        manifest("v1", "Service", name, {"selector": labels, "ports": [{"port": 80}]}),
        manifest("networking.k8s.io/v1", "Ingress", name, {"rules": [{"host": name + ".${zone}"}]}),
        manifest("networking.k8s.io/v1", "NetworkPolicy", name, {"podSelector": {}, "egress": egress}),
    ]


def shared_files() -> None:
    for app in APPS:
        save(f"bases/{app}/all.yaml", *workload(app))
        save(f"bases/{app}/kustomization.yaml", {"resources": ["all.yaml"]})
    save("bases/kustomization.yaml", {"resources": APPS})
    for part in PLATFORM:
        for number in range(5):
            save(f"platform/{part}/{number}.yaml", *workload(f"{part}-{number}"))
        save(f"platform/{part}/kustomization.yaml", {"resources": [f"{number}.yaml" for number in range(5)]})
    save("chart/Chart.yaml", {"apiVersion": "v2", "name": "site", "version": "1.0.0"})
    Path("chart/templates").mkdir(exist_ok=True)
    Path("chart/templates/site.yaml").write_text(TEMPLATE)
    clusters = {name: {"manifests": [f"clusters/{name}.yaml"]} for name in CLUSTERS}
    rule = {
        "name": "fleet",
        "hosts": {"allowed": ["*.${cluster}.example.com"], "unique": True},
        "networkPolicy": {"egress": {"allowedCIDRs": ["10.0.0.0/8"]}},
    }
    save("policy.yaml", {"version": 1, "clusters": clusters, "rules": [rule]})


def cluster(name: str, has_overlay: bool, foreign_zone: str | None) -> list[list[str]]:
    """Writes a cluster's files, and gives the commands that would build it. Only with an overlay has it a chart."""
    zone = f"{name}.example.com"
    paths = [f"platform/{part}" for part in PLATFORM] + [f"overlays/{name}" if has_overlay else "bases"]
    patch = [{"op": "replace", "path": "/spec/rules/0/host", "value": f"www.{foreign_zone or zone}"}]
    save(f"overlays/{name}/host.yaml", patch)
    patches = [{"path": "host.yaml", "target": {"kind": "Ingress", "name": APPS[0]}}]
    save(f"overlays/{name}/kustomization.yaml", {"resources": ["../../bases"], "patches": patches})

    common = {"sourceRef": SOURCE, "postBuild": {"substitute": {"zone": zone}}}
    objects = [
        manifest("kustomize.toolkit.fluxcd.io/v1", "Kustomization", Path(path).name, common | {"path": path})
        for path in paths
    ]
    commands = [["kustomize", "build", "--load-restrictor=LoadRestrictionsNone", path] for path in paths]
    if has_overlay:
        spec = {"chart": {"spec": {"chart": "chart", "sourceRef": SOURCE}}, "values": {"zone": foreign_zone or zone}}
        objects.append(manifest("helm.toolkit.fluxcd.io/v2", "HelmRelease", "site", spec))
        commands.append(["helm", "template", "site", "chart", f"--set=zone={foreign_zone or zone}"])
    save(f"clusters/{name}.yaml", *objects)
    return commands


def one_after_another(commands: list[list[str]]) -> float:
    started = time.monotonic()
    for command in commands:
        subprocess.run(command, env=ENVIRONMENT, stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - started


def rendered(finding_count: int) -> tuple[float, float, int]:
    """The seconds that it takes, fleetgate's own share of all CPU time, and the number of objects."""
    command = [str(FLEETGATE), "check", "--render", "--all-clusters", "--policy=policy.yaml", "--format=json"]
    started = time.monotonic()
    with Path("report.json").open("w") as output, subprocess.Popen(command, env=ENVIRONMENT, stdout=output) as process:
        # Until it is reaped, the kernel keeps its own time apart from its children's.
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        seconds = time.monotonic() - started
        ticks = [int(field) for field in Path(f"/proc/{process.pid}/stat").read_text().split()[13:17]]
    report = json.loads(Path("report.json").read_text())
    require(len(report["findings"]) == finding_count and not report["errors"] + report["notices"], report)
    return seconds, sum(ticks[:2]) / sum(ticks), report["summary"]["objects"]


def run(_: ExitStack) -> dict[str, float]:
    shared_files()
    fleets = (
        ("an overlay and a release for each cluster", True, False),
        ("the same, with a finding in each of those", True, True),
        ("nothing but variables differs", False, False),
    )
    for title, has_overlays, has_findings in fleets:
        zones = {name: f"{name}.example.org" if has_findings else None for name in CLUSTERS}
        commands = [command for name in CLUSTERS for command in cluster(name, has_overlays, zones[name])]
        rounds = [(one_after_another(commands), *rendered(2 * len(CLUSTERS) * has_findings)) for _round in range(3)]
        serial, seconds, share, objects = (statistics.median(column) for column in zip(*rounds, strict=True))
        print(
            f"{title}: {objects} objects in {seconds:.2f} s, against {serial:.2f} s for {len(commands)} builds "
            f"({seconds / serial:.2f}); fleetgate's own share of the CPU time is {share:.0%}"
        )
        require(seconds < serial, "it is slower than the tools one after another")
        require(share < 0.2 or not has_overlays, "fleetgate's own share is a fifth or more")
    return {}
