"""--check: what it reads in a manifest, what it cannot tell, and its exit status."""

import base64
import json
import tempfile
import unittest
from pathlib import Path

import yaml

from support.agent import call
from support.recordings import unpack_node
from support.workloads import check, config_map, container, patch_text, variables, warnings, workload

COUNT = "-XX:ActiveProcessorCount"
LIMIT = {"resourceFieldRef": {"resource": "limits.cpu"}}
GO = "golang:1.24.1"


def count(*objects, flags=()):
    """Of the first container; the reason where it is listed as unknown."""
    report = check(*objects, flags=flags)
    return report["unknown"][0]["reason"] if report["unknown"] else report["containers"][0]["runtimes"][0]["cpus"]


def ray_cluster(cpus="2", **group):
    template = workload(container("rayproject/ray:2.54.0-py311", resources={"limits": {"cpu": cpus}}))["spec"]
    return {"apiVersion": "ray.io/v1", "kind": "RayCluster", "metadata": {"name": "ray"},
            "spec": {"headGroupSpec": {"rayStartParams": {"num-cpus": "0"}, **template},
                     "workerGroupSpecs": [{"groupName": "small", **template, **group}]}}


class Predictions(unittest.TestCase):
    def test_a_well_known_image_has_the_count_of_its_manifest(self):
        for image, args, cpus in (("traefik:v3.6.1", [], 16), ("prom/prometheus:v3.1.0", [], 2), ("nginx:1.18", [], 1),
                                  ("prom/node-exporter:v1.11.0", [], 1),
                                  ("prom/prometheus:v3.1.0", ["--no-auto-gomaxprocs"], None)):
            with self.subTest(image):
                done = call("--predict", image, "--limit=2", "-ojson", *(f"--arg={word}" for word in args))
                self.assertEqual(json.loads(done.stdout)["runtime"]["cpus"], cpus)
                checked = count(workload(container(image, args=args, resources={"limits": {"cpu": 2}})),
                                flags=["--node-cpus=16"])
                self.assertEqual(checked if isinstance(checked, int) else None, cpus)


class Kinds(unittest.TestCase):
    def test_every_built_in_workload_is_judged_and_all_but_a_pod_get_a_patch(self):
        kinds = ["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController", "Job", "CronJob"]
        objects = [workload(kind=kind) for kind in [*kinds, "Pod"]]
        self.assertEqual(warnings(check(*objects)), 8 * ["exceeds_limit"])
        text = patch_text(*objects)
        self.assertEqual([(patch["apiVersion"], patch["kind"]) for patch in yaml.safe_load_all(text)],
                         [(one["apiVersion"], one["kind"]) for one in objects[:-1]])
        self.assertIn("A pod cannot be patched", text)

    def test_a_job_that_runs_and_a_custom_resource_get_a_step_by_hand(self):
        job = workload(kind="Job")
        job["metadata"]["uid"] = "1"
        rollout = workload(kind="Rollout") | {"apiVersion": "argoproj.io/v1alpha1"}
        for one in job, rollout:
            self.assertEqual(list(yaml.safe_load_all(patch_text(one))), [])
            edits = check(one)["containers"][0]["findings"][0]["edits"]
            self.assertEqual((edits[-1]["kind"], any(edit["patchable"] for edit in edits)), ("manual", False))

    def test_kuberay_gives_the_count(self):
        def worker(*arguments, flags=(), **group):
            checked = check(ray_cluster(*arguments, **group), flags=flags)["containers"][1]
            return checked["runtimes"][0]["cpus"], [finding["kind"] for finding in checked["findings"]]

        self.assertEqual(worker("1500m"), (2, []))
        self.assertEqual(worker(flags=("--what-if=limit=6",)), (6, []))
        self.assertEqual(worker(rayStartParams={"num-cpus": "16"}), (16, ["exceeds_limit"]))
        self.assertEqual(worker("1", rayStartParams={"resources": r'"{\"TPU\": 4}"'}), (1, ["ray_single_task"]))

    def test_the_advice_for_a_ray_group_is_what_kuberay_takes(self):
        def fix(*arguments, **group):
            return check(ray_cluster(*arguments, **group))["containers"][1]["findings"][0]["fix"]
        self.assertRegex(fix(rayStartParams={"num-cpus": "16"}),
                         r'rayStartParams:\n +num-cpus: "2"\nOr leave num-cpus out')
        self.assertRegex(fix(resources={"CPU": "16"}), r'resources:\n +CPU: "2"\nOr leave CPU out')
        self.assertNotIn("leave", fix("1", resources={"CPU": "16", "TPU": "1"}), "that would bring ray_single_task")
        own = workload(container("rayproject/ray:2.54.0", command=["sh", "-c", "ray start --num-cpus=16"]))["spec"]
        self.assertIn("In its `ray start` command", fix(**own))
        both = ray_cluster(resources={"TPU": "1"}, rayStartParams={"num-cpus": "2"})
        self.assertIn("KubeRay refuses", count(both))

    def test_a_ray_group_can_run_the_generated_command_itself(self):
        def head(script):
            template = workload(container("rayproject/ray:2.54.0", command=["bash", "-c", "--"], args=[script]),
                                annotations={"ray.io/overwrite-container-cmd": "true"})["spec"]
            return count({"apiVersion": "ray.io/v1", "kind": "RayCronJob", "metadata": {"name": "ray"},
                          "spec": {"jobTemplate": {"rayClusterSpec": {"headGroupSpec": template}}}})
        self.assertEqual(head("ulimit -n 65536; $KUBERAY_GEN_RAY_START_CMD"), 2)
        for script in "/scripts/start.sh", "$KUBERAY_GEN_RAY_START_CMD --num-cpus=9":
            self.assertIn("may run something other", head(script))

    def test_any_object_with_an_image_or_a_limit_is_judged_or_listed(self):
        def custom(spec, **metadata):
            return {"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "w", **metadata},
                    "spec": spec}
        for spec in ({"steps": [{"image": "python"}]}, {"resources": {"limits": {"cpu": 2}}},
                     {"taskManager": {"resource": {"cpu": 2}}}, {"dockerImage": "a"}, {"image": {"tag": "1"}},
                     {"driver": {"coreLimit": "1"}},
                     workload()["spec"] | {"helper": {"image": "a"}}):
            self.assertEqual([one["subject"] for one in check(custom(spec))["unknown"]], ["Widget/w"], spec)
            ignored = check(custom(spec, annotations={"cpulens/ignore": "true"}))
            self.assertEqual((ignored["unknown"], len(ignored["skipped"])), ([], 1))
        for spec in {"image": ""}, {"resources": {"limits": {"memory": "1Gi"}}}, {"resource": {"name": "cpu"}}:
            self.assertEqual(check(custom(spec))["unknown"], [], spec)

    def test_what_an_unknown_kind_generated_is_judged_and_gets_no_patch(self):
        owner = {"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "w"}, "spec": {"image": "a"}}
        made = workload()
        made["metadata"]["ownerReferences"] = [{"kind": "Widget", "name": "w", "controller": True}]
        self.assertEqual(warnings(check(owner, made)), ["exceeds_limit"])
        self.assertIn("The controller of Widget/w would undo", patch_text(owner, made))

    def test_a_sandbox_gives_no_count(self):
        def runtime_class(handler):
            return {"kind": "RuntimeClass", "metadata": {"name": "own"}, "handler": handler}
        cloud_run = workload() | {"metadata": {"name": "a", "annotations": {"run.googleapis.com/ingress": "all"}}}
        for objects, cause in [([workload(runtimeClassName="kata")], "Kata"), ([cloud_run], "Cloud Run"),
                               ([workload(runtimeClassName="own"), runtime_class("runsc")], "gVisor"),
                               ([workload(os={"name": "windows"})], "Windows")]:
            self.assertIn(cause, count(*objects))
            self.assertEqual(warnings(check(*objects)), [])
        self.assertEqual(count(workload(runtimeClassName="own"), runtime_class("crun")), 16)
        self.assertEqual(count(workload(runtimeClassName="nvidia")), 16)
        self.assertEqual(check(workload(container("busybox"), runtimeClassName="kata"))["unknown"], [])

    def test_what_a_workload_generated_is_not_judged_again(self):
        made = workload(kind="ReplicaSet", name="search-1")
        made["metadata"]["ownerReferences"] = [{"kind": "Deployment", "name": "search"}]
        self.assertEqual([one["workload"] for one in check(made, workload())["containers"]], ["Deployment/search"])

    def test_findings_and_patches_are_those_of_a_node(self):
        with tempfile.TemporaryDirectory() as work:
            node = unpack_node("node-b", Path(work))
            pods = json.loads((node / "api/pods.json").read_text())
            [pod] = [pod for pod in pods["items"] if pod["metadata"]["name"] == "billing"]
            pod["metadata"]["ownerReferences"] = [{"kind": "StatefulSet", "name": "search", "controller": True}]
            owner = workload(*pod["spec"]["containers"], kind="StatefulSet",
                             annotations={"cpulens/runtime": "jvm@17.0.3"})
            owner["metadata"]["namespace"] = "shop"
            (node / "api/pods.json").write_text(json.dumps(pods) + json.dumps(owner))
            on_node = call("--inspect", "sts/search", "-n=shop", "-o", "patch", "--root", node / "root",
                           "--state-dir", node / "state", "--kube-objects", node / "api")
        in_ci = call("--check=-", "--cgroup=1", "--node-cpus=8", "-opatch", stdin=json.dumps(owner))
        self.assertEqual((on_node.returncode, in_ci.returncode), (1, 1))
        self.assertEqual(yaml.safe_load(on_node.stdout)["metadata"], {"name": "search", "namespace": "shop"})
        self.assertEqual(yaml.safe_load(on_node.stdout), yaml.safe_load(in_ci.stdout))


class Settings(unittest.TestCase):
    def test_the_annotation_of_the_container_then_the_image_then_that_of_the_pod(self):
        notes = {"cpulens/runtime": "jvm@21.0.2", "cpulens/runtime.tool": "go@1.26.0", "cpulens/runtime.logs": "none"}
        names = {"app": "own/app", "tool": "own/tool", "logs": "own/logs", "web": "nginx", "jre": "openjdk:21"}
        report = check(workload(*(container(image, name=name) for name, image in names.items()), annotations=notes))
        self.assertEqual([[(r["name"], r["version"]) for r in one["runtimes"]] for one in report["containers"]],
                         [[("jvm", "21.0.2")], [("go", "1.26.0")], [], [("nginx", None)], [("jvm", "21.0.2")]])

    def test_variables_and_commands_are_what_the_process_would_get(self):
        secret = {"kind": "Secret", "metadata": {"name": "s"}, "data": {"N": base64.b64encode(b"5").decode()}}
        missing = {"name": "PW", "valueFrom": {"secretKeyRef": {"name": "missing", "key": "k"}}}
        rows = [(container(GO, env=[{"name": "GOMAXPROCS", "valueFrom": LIMIT}]), 2),
                (container(GO, env=[{"name": "GOMAXPROCS", "valueFrom": {
                    "resourceFieldRef": {"resource": "limits.cpu", "divisor": "1m"}}}]), 2000),
                (container(GO, envFrom=[{"configMapRef": {"name": "c"}, "prefix": "GO"}]), 3),
                (container(GO, env=[{"name": "GOMAXPROCS", "valueFrom": {
                    "secretKeyRef": {"name": "s", "key": "N"}}}]), 5),
                (container(GO, envFrom=[{"secretRef": {"name": "missing"}}], env=variables(GOMAXPROCS="4")), 4),
                (container(GO, envFrom=[{"secretRef": {"name": "missing"}, "prefix": "APP_"}]), 16),
                (container(env=[missing, *variables(JAVA_TOOL_OPTIONS=f"-Dpassword=$(PW) {COUNT}=3")]), 3),
                (container(env=variables(N="3"), command=["java"], args=[f"{COUNT}=$(N)", "-jar", "a.jar"]), 3),
                (container(env=variables(OPTS=f"-Xmx1g {COUNT}=3"),
                           command=["/bin/sh", "-ec", 'echo "a; b" && exec java ${OPTS} -jar a.jar']), 3),
                (container("envoyproxy/envoy:v1.36.2", args=["--concurrency", 3]), 3)]
        for one, cpus in rows:
            self.assertEqual(count(workload(one), config_map("c", MAXPROCS="3"), secret), cpus, one)

    def test_a_mounted_configuration_counts(self):
        mount = {"name": "v", "mountPath": "/etc/nginx/nginx.conf", "subPath": "main"}
        nginx = workload(container("nginx:1.27", volumeMounts=[mount]),
                         volumes=[{"name": "v", "configMap": {"name": "c"}}])
        self.assertEqual(count(nginx, config_map("c", main="worker_processes 3;")), 3)
        self.assertIn("volume", count(nginx))

    def test_nginx_has_one_worker_unless_its_configuration_says_otherwise(self):
        items = [{"key": "k", "path": "nginx.conf"}]
        nginx = workload(container("nginx:1.27", volumeMounts=[{"name": "v", "mountPath": "/etc/nginx/"}]),
                         volumes=[{"name": "v", "configMap": {"name": "c", "items": items}}])
        for text, cpus in {"events {}\nhttp { include a.conf; }": 1, "# worker_processes auto;\nevents {}": 1,
                           "events {} worker_processes\n '3';": 3, "worker_processes auto;": 16}.items():
            self.assertEqual(count(nginx, config_map("c", k=text)), cpus, text)
        for text in "include main.d/*.conf; events {}", "worker_processes ${WORKERS};":
            self.assertIn("not known", count(nginx, config_map("c", k=text)), text)
        for tag, cpus in {"1.14.2": 1, "1.19": 1, "1.20.0": 16, "1.15-alpine": 1, "1.16-alpine": 16, "1": 16,
                          "stable": 16}.items():
            self.assertEqual(count(workload(container(f"nginx:{tag}"))), cpus, tag)

    def test_a_config_map_serves_its_own_namespace(self):
        def placed(one, namespace):
            return one | {"metadata": one["metadata"] | {"namespace": namespace}}
        app = workload(container(GO, envFrom=[{"configMapRef": {"name": "c"}}]))
        maps = [placed(config_map("c", GOMAXPROCS=value), name) for name, value in {"a": "3", "b": "5"}.items()]
        self.assertEqual([count(placed(app, name), *maps) for name in "ab"], [3, 5])
        self.assertEqual([count(app, *maps, flags=("-n", "b")), count(app, maps[0])], [5, 3])
        self.assertIn("ConfigMap/c", count(app, *maps))
        self.assertIn("ConfigMap/c", count(placed(app, "a"), maps[0], config_map("c", GOMAXPROCS="7")))

    def test_a_limit_range_and_the_pods_own_limit_count(self):
        bare = container("openjdk:21.0.2", resources={})
        ranges = {"kind": "LimitRange", "metadata": {"name": "r"},
                  "spec": {"limits": [{"type": "Container", "default": {"cpu": "3"}}]}}
        self.assertEqual(count(workload(bare), ranges), 3)
        self.assertEqual(warnings(check(workload(bare), ranges)), ["rewritten_on_admission"])
        in_shop = {"metadata": {"name": "r", "namespace": "shop"}}
        for objects in (workload(bare), ranges | in_shop), (workload(bare) | in_shop, ranges):
            self.assertEqual([count(*objects), count(*objects, flags=("-n", "shop"))], [16, 3])
        pod_level = workload(bare, resources={"limits": {"cpu": "5"}})
        self.assertEqual(count(pod_level), 5)
        self.assertEqual(check(pod_level, flags=("--cgroup=v1",))["containers"][0]["cgroup"]["shares"], 5120)

    def test_what_it_cannot_tell_is_listed_with_the_cause(self):
        rows = [(container("own/app"), "cpulens/runtime.app"),
                (container("eclipse-temurin:11-jre"), "which release"),
                (container(envFrom=[{"configMapRef": {"name": "missing"}}]), "ConfigMap/missing"),
                (container(env=variables(JAVA_OPTS=f"{COUNT}=2")), "JAVA_OPTS"),
                (container(command=["sh", "-c", f"java {COUNT}=$(cat /cpus) Main"]), "not in the files"),
                (container(command=["start", f"{COUNT}=2"]), "may not reach"),
                (container(GO, command=["sh", "-c", "su -c 'GOMAXPROCS=2 app'"]), "sets GOMAXPROCS"),
                (container(resources={"limit": {"cpu": 2}}), "other than requests"),
                (container(resources={"limits": {"CPU": 2}}), "misspelt"),
                (container(resources={"limits": {"cpu": "2 cores"}}), "not a quantity"),
                (container(resources={"limits": {"cpu": 1}, "requests": {"cpu": 2}}), "refuses"),
                (container(resources=None, limits={"cpu": 2}), "misplaced"),
                (container(env={"GOMAXPROCS": "2"}), "no list"),
                (container(env=[{"GOMAXPROCS": "2"}]), "name"),
                (container(env=variables(A="x" * 64) + 20 * variables(A="$(A)$(A)")), "longer")]
        for one, cause in rows:
            self.assertIn(cause, str(count(workload(one))), one)
        self.assertIn("jvm@17.0.8", count(workload(annotations={"cpulens/runtime": "jvm@new"})))
        self.assertIn("containers", count(workload() | {"spec": {"containers": [container()]}}))
        self.assertIn("kind", count({"kind": "Spark", "spec": {"driver": container()}}))
        self.assertIn("no kind", count({key: value for key, value in workload().items() if key != "kind"}))


class Calls(unittest.TestCase):
    def test_exit_status(self):
        clean, unknown = workload(container("openjdk:21.0.2")), workload(container("own/app"))
        for objects, flags, status in [([clean], ["--strict"], 0), ([unknown], [], 0), ([unknown], ["--strict"], 3),
                                       ([unknown, workload()], ["--strict"], 1), ([workload()], ["-c", "typo"], 2),
                                       ([workload(), workload(container("node:24", name="web"))], ["-c", "web"], 0),
                                       ([config_map("c")], [], 0), ([{"replicas": 1}], [], 2), ([], [], 2)]:
            done = call(*flags, "--check", "-", stdin=yaml.safe_dump_all(objects))
            self.assertEqual(done.returncode, status, objects)
        self.assertEqual(call("--predict", "jvm@17-jre", "--request=1", "--strict").returncode, 3)

    def test_the_filters(self):
        def placed(namespace, *containers):
            return workload(*containers) | {"metadata": {"name": namespace, "namespace": namespace}}
        widget = {"kind": "Widget", "metadata": {"name": "w", "namespace": "shop"}, "spec": {"image": "a"}}
        objects = placed("shop"), placed("web", container("openjdk:21.0.2")), widget
        for flags, (names, status) in {"--namespace-exclude=shop": (["web"], 0), "-n web": (["web"], 0),
                                       "--namespace-include=s*": (["shop"], 1), "--findings-only": (["shop"], 1),
                                       "--namespace-exclude=*": ([], 0), "-n shpo": (None, 2),
                                       "--namespace-include=shpo": (None, 2)}.items():
            done = call("--check=-", "--strict", "-ojson", *flags.split(), stdin=yaml.safe_dump_all(objects))
            judged = [one["namespace"] for one in json.loads(done.stdout)["containers"]] if done.stdout else None
            self.assertEqual((judged, done.returncode), (names, status), flags)
        self.assertEqual(warnings(check(workload(), flags=("--namespace-include=web",))), ["exceeds_limit"],
                         "a manifest without a namespace may go to any")

    def test_a_bad_file_costs_no_other_its_answer(self):
        with tempfile.TemporaryDirectory() as work:
            folder = Path(work)
            (folder / "a.yaml").write_text("kind: Deployment\nspec:\n  replicas: {{ .Values.replicas }}\n")
            (folder / "b.YML").write_text("# A comment\n" + yaml.safe_dump(workload(), sort_keys=False))
            (folder / "values.yaml").write_text("replicas: 1\n")
            (folder / "README.md").write_text("* [")
            done = call("--check", "--strict", folder, "--cgroup=2", folder / "b.YML")
        self.assertEqual(done.returncode, 2)
        self.assertRegex(done.stderr, r"^cpulens: cannot use \S+a.yaml: .* line 3.*render it first\n$")
        self.assertRegex(done.stdout,
                         r"(?s)^\S+b.YML:12: Deployment/search, container app\n.*values.yaml:1: .*1 container,")

    def test_no_secret_and_no_control_character_is_printed(self):
        secret = {"kind": "Secret", "metadata": {"name": "s"},
                  "stringData": {"ERL_ZFLAGS": "+S 9:9 -setcookie hunter2"}}
        erlang = container("erlang:27.3.4", envFrom=[{"secretRef": {"name": "s"}}], name="a\x1b[2J\n---\nb")
        for output in "text", "json", "patch":
            done = call("--check=-", "-o", output, stdin=yaml.safe_dump_all([secret, workload(erlang, name="on")]))
            self.assertIn("$(ERL_ZFLAGS) +S", done.stdout)
            self.assertNotRegex(done.stdout + done.stderr, "hunter2|\x1b")
        self.assertEqual(yaml.safe_load(done.stdout)["metadata"], {"name": "on"})
