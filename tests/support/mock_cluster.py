"""A stand-in for a whole cluster behind its API server: objects, the agents' /facts through the pod proxy, and reports.

It serves enough discovery for kubectl. tests/apiserver holds the same calls against a real server.
"""
import itertools
import json
import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple, Self
from urllib.parse import parse_qsl, urlsplit

Object = dict[str, Any]
AGENT_NAMESPACE = "sre"
API_VERSIONS = {"Pod": "v1", "Node": "v1", "Deployment": "apps/v1", "ReplicaSet": "apps/v1", "StatefulSet": "apps/v1",
                "DaemonSet": "apps/v1", "Job": "batch/v1", "CronJob": "batch/v1", "CpuReport": "cpulens.io/v1",
                "RayCluster": "ray.io/v1"}
SHORT_NAMES = {"Deployment": ["deploy"], "CronJob": ["cj"], "RayCluster": ["rayc"]}
KINDS = {f"{kind.lower()}s": kind for kind in API_VERSIONS}


class Answer(NamedTuple):
    code: int
    body: str | bytes
    headers: dict[str, str] = {}


class Call(NamedTuple):
    verb: str  # As in RBAC.
    resource: str  # "pods", "pods/proxy".
    namespace: str
    name: str
    query: dict[str, str]
    moment: float


def refusal(code: int, reason: str, message: str = "", **headers: str) -> Answer:
    status = {"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": code, "reason": reason,
              "message": message or reason.lower()}
    return Answer(code, json.dumps(status), {name.replace("_", "-"): value for name, value in headers.items()})


FORBIDDEN = refusal(403, "Forbidden")
Facts = str | Answer | Callable[[], str | Answer]


def matches(selector: str, value_of: Callable[[str], str | None]) -> bool:
    def holds(term: str) -> bool:
        key, is_equality, value = term.partition("=")
        if key.endswith("!"):
            return (value_of(key[:-1]) or "") != value
        return value_of(key) == value if is_equality else value_of(key) is not None

    return all(holds(term) for term in selector.split(",") if term)


def field_of(item: Object, path: str) -> str | None:
    part, key = path.split(".")
    value: str | None = item.get(part, {}).get(key)
    return value


def discovery(steps: list[str]) -> Object:
    if steps == ["api"]:
        return {"kind": "APIVersions", "versions": ["v1"]}
    if steps == ["apis"]:
        return {"kind": "APIGroupList", "groups": [
            {"name": version.split("/")[0], "versions": [{"groupVersion": version, "version": "v1"}]}
            for version in sorted(set(API_VERSIONS.values()) - {"v1"})]}
    return {"kind": "APIResourceList", "groupVersion": "/".join(steps[1:]), "resources": [
        {"name": plural, "singularName": kind.lower(), "kind": kind, "namespaced": kind != "Node", "verbs": ["get"],
         "shortNames": SHORT_NAMES.get(kind, [])}
        for plural, kind in KINDS.items() if API_VERSIONS[kind] == "/".join(steps[1:])]}


class ClusterHandler(BaseHTTPRequestHandler):
    server: "MockCluster"
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        code, text, headers = self.server.answer(self.command, self.path, body)
        data = text.encode() if isinstance(text, str) else text
        self.send_response(code)
        for name, value in ({"Content-Type": "application/json", "Content-Length": str(len(data))} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_DELETE = respond

    def log_message(self, format: str, *args: Any) -> None:
        pass


class MockCluster(ThreadingHTTPServer):
    """Serves for the length of a `with`. `intercept` can answer any call in its place."""

    request_queue_size = 256

    def __init__(self, prefix: str = "") -> None:
        super().__init__(("127.0.0.1", 0), ClusterHandler)
        self.prefix = prefix
        self.url = f"http://127.0.0.1:{self.server_port}{prefix}"
        self.objects: dict[str, dict[tuple[str, str], Object]] = {plural: {} for plural in KINDS}
        self.facts: dict[str, Facts] = {}  # By agent.
        self.calls: list[Call] = []
        self.intercept: Callable[[Call], Answer | None] = lambda call: None
        self.page_size = 500
        self.versions = itertools.count(1)

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A client may hang up at any time."""

    def add(self, kind: str, namespace: str, name: str, metadata: Object | None = None, **parts: Object) -> Object:
        version = str(next(self.versions))
        names = {"name": name, "uid": f"uid-{version}"} | ({"namespace": namespace} if namespace else {})
        item = {"apiVersion": API_VERSIONS[kind], "kind": kind, **parts,
                "metadata": names | (metadata or {}) | {"resourceVersion": version}}
        self.objects[f"{kind.lower()}s"][namespace, name] = item
        return item

    def add_pod(self, namespace: str, name: str, node: str, phase: str = "Running", owner: str = "",
                **metadata: Any) -> Object:
        if owner:
            kind, owner_name = owner.split("/")
            metadata["ownerReferences"] = [{"kind": kind, "name": owner_name, "controller": True}]
        return self.add("Pod", namespace, name, metadata, spec={"nodeName": node, "containers": [{"name": "app"}]},
                        status={"phase": phase, "conditions": [{"type": "Ready", "status": "True"}]})

    def add_agent(self, node: str, facts: Facts, name: str = "", namespace: str = AGENT_NAMESPACE,
                  **pod: Any) -> Object:
        """With its node. By default it is named "agent-NODE"."""
        name = name or f"agent-{node}"
        self.add("Node", "", node)
        self.facts[name] = facts
        agent = self.add_pod(namespace, name, node, labels={"app.kubernetes.io/name": "cpulens"}, **pod)
        agent["spec"]["containers"] = [{"name": "cpulens", "args": ["--interval=10s"]}]
        return agent

    def write_kubeconfig(self, file: Path) -> Path:
        file.write_text(json.dumps({
            "current-context": "c", "contexts": [{"name": "c", "context": {"cluster": "c", "namespace": "shop"}}],
            "clusters": [{"name": "c", "cluster": {"server": self.url}}]}))
        return file

    def asked(self) -> list[str]:
        """The agents that were asked through the proxy."""
        return sorted(call.name for call in self.calls if call.resource == "pods/proxy")

    def writes(self) -> list[Call]:
        return [call for call in self.calls if call.verb not in ("get", "list")]

    def answer(self, method: str, url: str, body: bytes) -> Answer:
        parts = urlsplit(url)
        if not parts.path.startswith(self.prefix):
            return refusal(404, "NotFound")
        steps = parts.path.removeprefix(self.prefix).strip("/").split("/")
        rest = steps[2 if steps[0] == "api" else 3:]
        if not rest:
            return Answer(200, json.dumps(discovery(steps)))
        namespace, rest = (rest[1], rest[2:]) if rest[0] == "namespaces" and len(rest) > 2 else ("", rest)
        plural, name, subresource = (rest + ["", ""])[:3]
        if plural == "selfsubjectaccessreviews":
            return self.review(body)
        verb = {"POST": "create", "PUT": "update", "DELETE": "delete"}.get(method, "get" if name else "list")
        sent = json.loads(body or "{}")
        call = Call(verb, f"{plural}/{subresource}".rstrip("/"), namespace,
                    name.removesuffix(":9977") or sent.get("metadata", {}).get("name", ""),
                    dict(parse_qsl(parts.query)), time.monotonic())
        self.calls.append(call)
        return self.intercept(call) or self.serve(call, sent)

    def review(self, body: bytes) -> Answer:
        """`kubectl auth can-i`, which may send protobuf, about one of the two ways to an agent."""
        verb, resource = ("create", "pods/exec") if b"exec" in body else ("get", "pods/proxy")
        allowed = self.intercept(Call(verb, resource, AGENT_NAMESPACE, "", {}, 0)) != FORBIDDEN
        return Answer(201, json.dumps({"apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectAccessReview",
                                       "status": {"allowed": allowed}}))

    def serve(self, call: Call, sent: Object) -> Answer:
        if call.resource == "pods/proxy":
            facts = self.facts[call.name]
            facts = facts() if callable(facts) else facts
            return facts if isinstance(facts, Answer) else Answer(200, facts)
        if call.resource not in self.objects:
            return Answer(404, "404 page not found\n", {"Content-Type": "text/plain"})
        if call.verb == "list":
            return Answer(200, json.dumps(self.page(call)))
        store, key = self.objects[call.resource], (call.namespace, call.name)
        if (key in store) == (call.verb == "create"):
            return refusal(409, "AlreadyExists") if key in store else refusal(404, "NotFound", f'"{key[1]}" not found')
        if call.verb == "get":
            return Answer(200, json.dumps(store[key]))
        expected = sent.get("preconditions") or sent["metadata"]
        if key in store and expected["resourceVersion"] != store[key]["metadata"]["resourceVersion"]:
            return refusal(409, "Conflict")
        item = store.pop(key) if call.verb == "delete" else self.add(
            KINDS[call.resource], *key, sent["metadata"], report=sent["report"])
        return Answer(201 if call.verb == "create" else 200, json.dumps(item))

    def page(self, call: Call) -> Object:
        store, query = self.objects[call.resource], call.query
        after = tuple(query.get("continue", "/").split("/"))
        keys = list(itertools.islice((
            key for key in sorted(store) if key > after and call.namespace in ("", key[0])
            and matches(query.get("labelSelector", ""), store[key]["metadata"].get("labels", {}).get)
            and matches(query.get("fieldSelector", ""), lambda path: field_of(store[key], path))), self.page_size + 1))
        limit = min(self.page_size, int(query.get("limit", self.page_size)))
        kind = KINDS[call.resource]
        return {"apiVersion": API_VERSIONS[kind], "kind": f"{kind}List", "items": [store[key] for key in keys[:limit]],
                "metadata": {"continue": "/".join(keys[limit - 1])} if len(keys) > limit else {}}
