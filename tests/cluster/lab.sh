# shellcheck shell=bash
# Shared by the tests that run a real Kubernetes control plane. Source it.

repo=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
lab=${CPULENS_LAB:-/var/tmp/cpulens-lab}/kubernetes
kubernetes_version=1.34.3

require_root() {
  [ "$(id -u)" = 0 ] || { echo "$0 creates namespaces: run it as root" >&2; exit 2; }
}

install_control_plane() {
  "$repo/scripts/apt-install" etcd-server iproute2 openssl python3 python3-prometheus-client python3-pytest python3-yaml
  "$repo/scripts/conda-install" "$lab/tools/kubernetes" --no-deps kubernetes-{server,node,client}=$kubernetes_version
  "$repo/scripts/conda-install" "$lab/tools/helm" --no-deps 'kubernetes-helm=3'
}

# Runs pytest with loopback as its only network. It is also the first process of a pid namespace, so every server
# ends with it, however it ends. The empty environment keeps the caller's proxies and kubeconfig out.
# Usage: isolated_pytest RUN_DIR [NAME=VALUE...] -- PYTEST_ARG...
isolated_pytest() {
  local run_dir=$1 settings=()
  shift
  while [ "$1" != -- ]; do settings+=("$1"); shift; done
  shift
  rm -rf "$run_dir"
  mkdir -p "$run_dir"
  echo "Logs: $run_dir"
  env -i HOME="$run_dir" RUN_DIR="$run_dir" LAB="$lab" PYTHONPATH="$repo/tests" PYTHONDONTWRITEBYTECODE=1 \
    PATH="$lab/tools/kubernetes/bin:$lab/tools/helm/bin:$repo/deploy:/usr/sbin:/usr/bin:/sbin:/bin" "${settings[@]}" \
    unshare --net --pid --mount-proc --kill-child \
    sh -c 'ip link set lo up && exec /usr/bin/python3 -m pytest -p no:cacheprovider -v --tb=short "$@"' sh "$@"
}
