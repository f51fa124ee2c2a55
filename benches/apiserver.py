"""A real etcd and kube-apiserver on loopback."""

import base64
import json
from contextlib import ExitStack
from pathlib import Path

from harness import PORTS, Json, Server, compact, connect, require, start, tool, wait_until, write


class Client:
    def __init__(self, port: int) -> None:
        self.port = port
        self.connection = connect(port)

    def send(self, method: str, path: str, body: Json | None = None) -> tuple[int, bytes]:
        headers = {"Authorization": "Bearer admin", "Content-Type": "application/json"}
        self.connection.request(method, path, None if body is None else compact(body), headers)
        reply = self.connection.getresponse()
        return reply.status, reply.read()

    def create(self, path: str, body: Json) -> None:
        status, text = self.send("POST", path, body)
        require(status == 201, text)

    def get(self, path: str) -> Json:
        found: Json = json.loads(self.send("GET", path)[1])
        return found

    def add_namespace(self, name: str) -> None:
        self.create("/api/v1/namespaces", {"metadata": {"name": name}})

    def register(self, name: str, server: Server, route: str, namespaces: Json, kind: str = "validating") -> None:
        bundle = base64.b64encode(Path("tls.crt").read_bytes()).decode()
        rule = {"apiGroups": ["networking.k8s.io"], "apiVersions": ["*"], "resources": ["*"], "operations": ["CREATE"]}
        webhook = {
            "name": f"{name}.bench.example.com",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "NoneOnDryRun",
            "clientConfig": {"url": f"https://127.0.0.1:{server.port}{route}", "caBundle": bundle},
            "namespaceSelector": namespaces,
            "rules": [rule],
        }
        path = f"/apis/admissionregistration.k8s.io/v1/{kind}webhookconfigurations"
        self.create(path, {"metadata": {"name": name}, "webhooks": [webhook]})


def start_cluster(stack: ExitStack) -> Client:
    """Also writes `kubeconfig`."""
    api, etcd, peer = next(PORTS), next(PORTS), next(PORTS)
    url = f"http://127.0.0.1:{etcd}"
    flags = f"--data-dir etcd --unsafe-no-fsync --listen-client-urls {url} --advertise-client-urls {url}"
    start(stack, [tool("etcd"), *flags.split(), f"--listen-peer-urls=http://127.0.0.1:{peer}"], etcd)
    write("tokens", "admin,admin,1,system:masters\n")
    flags = f"""--etcd-servers={url} --secure-port={api} --bind-address=127.0.0.1 --advertise-address=127.0.0.1
        --service-cluster-ip-range=127.0.1.0/24 --endpoint-reconciler-type=none --authorization-mode=RBAC
        --token-auth-file=tokens --tls-cert-file=tls.crt --tls-private-key-file=tls.key
        --service-account-key-file=tls.crt --service-account-signing-key-file=tls.key
        --service-account-issuer=https://bench.invalid"""
    start(stack, [tool("kube-apiserver"), *flags.split()], api)
    cluster = {"server": f"https://127.0.0.1:{api}", "certificate-authority": str(Path("tls.crt").resolve())}
    kubeconfig = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "bench",
        "clusters": [{"name": "bench", "cluster": cluster}],
        "users": [{"name": "bench", "user": {"token": "admin"}}],
        "contexts": [{"name": "bench", "context": {"cluster": "bench", "user": "bench"}}],
    }
    write("kubeconfig", kubeconfig)
    client = Client(api)
    wait_until(lambda: client.send("GET", "/readyz")[0] == 200)
    return client
