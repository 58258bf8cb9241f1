"""What --check puts into a patch, and what it leaves to a person. tests/deploy applies patches."""

import json
import unittest

import yaml

from support.agent import call
from support.workloads import check, container, patch_text, variables, workload

GO = "golang:1.24.1"
PINNED = variables(GOMAXPROCS="16")
SECRET = variables(_JAVA_OPTIONS="-Dpassword=hunter2 -XX:ActiveProcessorCount=16")


def patches(*objects):
    return list(yaml.safe_load_all(patch_text(*objects)))


def fix(*objects):
    return " ".join(check(*objects)["containers"][0]["findings"][0]["fix"].split())


class Patches(unittest.TestCase):
    def test_only_a_patch_repeats_a_value_and_only_where_it_must(self):
        def outputs(one):
            return [form for form in ("text", "json", "markdown", "patch")
                    if "hunter2" in call("--check=-", "-o", form, stdin=json.dumps(one)).stdout]
        self.assertEqual(outputs(workload(container(env=SECRET))), ["patch"])
        self.assertEqual(outputs(workload(container(env=SECRET), kind="Pod")), [])
        self.assertEqual(outputs(workload(container(env=variables(JAVA_TOOL_OPTIONS="-Dpassword=hunter2")))), [])
        self.assertIn("Append to the container's _JAVA_OPTIONS", fix(workload(container(env=SECRET))))

    def test_a_name_that_stands_twice_gets_no_patch(self):
        for env in variables(GOMAXPROCS="8") + PINNED, variables(A="1", B="$(A)") + variables(A="2"):
            self.assertEqual(patches(workload(container(GO, env=env))), [])
            self.assertIn("A name stands twice", fix(workload(container(GO, env=env))))

    def test_the_tool_that_deploys_it_is_named(self):
        helm = {"app.kubernetes.io/managed-by": "Helm", "app.kubernetes.io/instance": "finder"}
        rows = [({"labels": helm}, "the Helm release finder"),
                ({"annotations": {"meta.helm.sh/release-name": "finder"}}, "the Helm release finder"),
                ({"labels": helm | {"app.kubernetes.io/instance": "a b"}}, "its Helm release:"),
                ({"labels": helm, "annotations": {"argocd.argoproj.io/tracking-id": "shop:apps/Deployment:a/b"}},
                 "the Argo CD application shop"),
                ({"labels": helm | {"helm.toolkit.fluxcd.io/name": "web"}}, "the Flux HelmRelease web")]
        for marks, words in rows:
            rendered = workload(container(GO, env=PINNED)) | {"metadata": {"name": "a", **marks}}
            self.assertIn(words, fix(rendered))
            self.assertEqual(len(patches(rendered)), 1)
            live = rendered | {"metadata": rendered["metadata"] | {"uid": "1"}}
            self.assertEqual(patches(live), [], "the next upgrade would put a value beside the valueFrom")
        self.assertNotIn("belongs", fix(workload()))

    def test_a_patch_has_the_namespace_that_its_manifest_states(self):
        for metadata in {"name": "a"}, {"name": "a", "namespace": "shop"}:
            done = call("--check=-", "-n=shop", "-opatch", stdin=json.dumps(workload() | {"metadata": metadata}))
            self.assertEqual(yaml.safe_load(done.stdout)["metadata"], metadata)

    def test_an_ignored_finding_sets_no_status_and_gets_no_patch(self):
        for note, status in {"true": 0, "app": 0, "app/exceeds_limit": 0, "undersized": 1, "other": 1}.items():
            one = workload(annotations={"cpulens/ignore": note})
            self.assertEqual((call("--check=-", stdin=json.dumps(one)).returncode, len(patches(one))), (status, status))
            self.assertEqual(check(one)["containers"][0]["findings"][0]["ignored"], not status)
