"""kubectl and kustomize apply what -o patch prints, and the result is clean and has lost nothing."""

import copy
import json
import random
import tempfile
import unittest
from pathlib import Path

import yaml

import shipped
from fleet.made_up import recording, replica
from support.agent import call
from support.processes import run
from support.workloads import OLD_JVM, check, config_map, container, patch_text, variables, warnings, workload

KUBECTL = shipped.ROOT / "build/tools/kubectl/bin/kubectl"
GO = "golang:1.24.1"
SETTINGS = config_map("settings", GOMAXPROCS="16", ERL_ZFLAGS="+SP 800:800 -setcookie kept")
KEPT = variables(FIRST="kept", SECOND="$(FIRST)")


def go_with(source):
    return container(GO, env=[*KEPT, {"name": "GOMAXPROCS", **source}])


OBJECTS = [
    workload(container(env=KEPT + variables(JAVA_TOOL_OPTIONS="-Dkept=$(FIRST)")), name="second-variable"),
    workload(container(env=KEPT + variables(_JAVA_OPTIONS='-Dkept="é $$x" -XX:ActiveProcessorCount=9')), name="echo",
             kind="StatefulSet"),
    workload(container("erlang:27.3.4", env=KEPT, envFrom=[{"configMapRef": {"name": "settings"}}]), name="reference",
             kind="CronJob"),
    workload(go_with({"value": "16"}), name="value", kind="DaemonSet"),
    workload(go_with({"valueFrom": {"configMapKeyRef": {"name": "settings", "key": "GOMAXPROCS"}}}), name="key",
             kind="Job"),
    workload(go_with({"valueFrom": {"resourceFieldRef": {"resource": "limits.cpu", "divisor": "1m",
                                                         "containerName": "app"}}}), name="divisor"),
    workload(container("busybox", env=KEPT), name="sidecar",
             initContainers=[container(GO, name="proxy", restartPolicy="Always")]),
]


def containers_of(one):
    spec = one["spec"].get("jobTemplate", one)["spec"]["template"]["spec"]
    return spec["containers"] + spec.get("initContainers", [])


class Patches(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.assertEqual(len(warnings(check(SETTINGS, *OBJECTS))), len(OBJECTS))
        self.patches = patch_text(SETTINGS, *OBJECTS)

    def assert_fixed(self, patched):
        report = check(SETTINGS, *patched)
        self.assertEqual((warnings(report), report["unknown"]), ([], []))
        by_name = {one["metadata"]["name"]: one for one in patched}
        for original in OBJECTS:
            for before, after in zip(containers_of(original), containers_of(by_name[original["metadata"]["name"]]),
                                     strict=True):
                self.assertEqual(before | {"env": None}, after | {"env": None})
                values = {entry["name"]: entry.get("value", "") for entry in after["env"]}
                for entry in before.get("env", []):
                    if entry["name"] != "GOMAXPROCS":
                        self.assertTrue(values[entry["name"]].startswith(entry["value"]), after)
                for index, entry in enumerate(after["env"]):
                    # The API server takes one source, and a reference finds only what stands before it.
                    self.assertEqual(len(entry.get("valueFrom", {})) + ("value" in entry), 1, entry)
                    for later in after["env"][index + 1:]:
                        self.assertNotIn(f"$({later['name']})", entry.get("value", ""))

    def test_kubectl_patch_takes_each_document(self):
        patched = []
        for one, document in zip(OBJECTS, self.patches.split("\n---\n"), strict=True):
            (self.folder / "patch.yaml").write_text(document)
            patched.append(json.loads(run(KUBECTL, "patch", "--local", "--filename=-", "--output=json",
                                          "--patch-file", self.folder / "patch.yaml", stdin=json.dumps(one))))
        self.assert_fixed(patched)

    def test_kustomize_takes_them_all_as_one_file(self):
        (self.folder / "all.yaml").write_text(yaml.safe_dump_all(json.loads(json.dumps(OBJECTS))))
        (self.folder / "patches.yaml").write_text(self.patches)
        (self.folder / "kustomization.yaml").write_text("resources: [all.yaml]\npatches: [{path: patches.yaml}]\n")
        self.assert_fixed(list(yaml.safe_load_all(run(KUBECTL, "kustomize", self.folder))))


def random_workload(chance, name):
    """Its containers and variables come in any order. A variable of a runtime has a wrong count."""
    def one(name):
        image, own = chance.choice([("busybox", {}), (GO, {}), (GO, {"GOMAXPROCS": "16"}), (OLD_JVM, {}),
                                    (OLD_JVM, {"_JAVA_OPTIONS": "-XX:ActiveProcessorCount=9 -Dkept=yes"})])
        env = [*variables(**own, A="1", B="$(A)", CPULENS_CPU_LIMIT="7"),
               {"name": "C", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}]
        return container(image, name=name, env=chance.sample(env, chance.randint(1, len(env))))
    names = chance.sample("abcdefg", 7)
    inits = [one(name) | chance.choice([{}, {"restartPolicy": "Always"}]) for name in names[:chance.randint(1, 3)]]
    return workload(*map(one, names[3:chance.randint(4, 7)]), name=name, initContainers=inits,
                    kind=chance.choice(["Deployment", "CronJob"]))


def with_edits(original, report):
    """What the findings' edits say, done without either tool. New variables come last."""
    expected = copy.deepcopy(original)
    for one in containers_of(expected):
        [checked] = [checked for checked in report["containers"] if checked["container"] == one["name"]
                     and checked["workload"] == f"{original['kind']}/{original['metadata']['name']}"]
        env = {entry["name"]: entry for entry in one["env"]}
        for edit in (edit for finding in checked["findings"] for edit in finding["edits"] if edit["patchable"]):
            if edit["kind"] == "append_to_env":
                env[edit["name"]]["value"] += " " + edit["words"]
            else:
                env[edit["name"]] = {key: edit[key] for key in ("name", "value", "valueFrom") if key in edit}
        one["env"] = list(env.values())
    return expected


def with_new_variables_last(patched, original):
    for one, before in zip(containers_of(patched), containers_of(original)):
        known = [entry["name"] for entry in before["env"]]
        one["env"].sort(key=lambda entry: "" if entry["name"] in known else entry["name"])
    return patched


class Applying(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def by_kubectl(self, objects, text):
        documents = {yaml.safe_load(document)["metadata"]["name"]: document for document in text.split("\n---\n")}
        return [json.loads(run(KUBECTL, "patch", "--local", "--filename=-", "--output=json", "--patch",
                               documents.get(one["metadata"]["name"], "{}"), stdin=json.dumps(one))) for one in objects]

    def by_kustomize(self, objects, text, settings="patches: [{path: patch.yaml}]"):
        (self.folder / "all.yaml").write_text("\n---\n".join(map(json.dumps, objects)))
        (self.folder / "patch.yaml").write_text(text)
        (self.folder / "kustomization.yaml").write_text(f"resources: [all.yaml]\n{settings}\n")
        built = {one["metadata"]["name"]: one for one in yaml.safe_load_all(run(KUBECTL, "kustomize", self.folder))}
        return [built[one["metadata"]["name"]] for one in objects]

    def test_a_patch_changes_nothing_but_what_it_says(self):
        chance = random.Random(24)
        objects = [random_workload(chance, f"app-{number}") for number in range(16)]
        report, text = check(*objects), patch_text(*objects)
        self.assertGreater(len(warnings(report)), 40)
        for apply in self.by_kubectl, self.by_kustomize:
            patched = apply(objects, text)
            after = check(*patched)
            self.assertEqual((warnings(after), after["unknown"]), ([], []))
            for original, one in zip(objects, patched, strict=True):
                self.assertEqual(with_new_variables_last(one, original),
                                 with_new_variables_last(with_edits(original, report), original), apply.__name__)

    def test_the_patch_of_a_fleet_keeps_the_order_whichever_container_is_worst(self):
        order = ["wait", "vault", "logs", "agent", "last"]
        original = workload(name="a", initContainers=[container(name=name) for name in order])
        original["metadata"]["namespace"] = "shop"
        for worst in "vault", "agent":
            facts = recording("n1", *(replica("a", container=name, kind="sidecar", throttled=name == worst,
                                              earlier_containers=order[:order.index(name)])
                                      for name in ("vault", "agent")))
            for apply in self.by_kubectl, self.by_kustomize:
                [patched] = apply([original], call("--audit", "-", "-opatch", stdin=facts).stdout)
                self.assertEqual([(one["name"], "env" in one) for one in containers_of(patched)[1:]],
                                 [(name, name in ("vault", "agent")) for name in order])

    def test_its_advice_works_where_the_kustomization_sets_the_namespace(self):
        sources = [workload(name="a"), workload(name="b")]
        text = patch_text(*self.by_kustomize(sources, "", "namespace: shop"))
        advice = "transformers:" + text.split("#   transformers:")[1].replace("#   ", "")
        patched = self.by_kustomize(sources, text, f"namespace: shop\n{advice}")
        self.assertEqual((len(warnings(check(*sources))), warnings(check(*patched))), (2, []))
