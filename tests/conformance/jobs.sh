# shellcheck shell=dash
# Runs in the guest, after guest-cgroups.sh and before the calls of `job`. LAB is the host's path of the shared directory.
# shellcheck disable=SC2154
export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 COMPlus_EnableDiagnostics=0 DOTNET_EnableWriteXorExecute=0
export RAY_USAGE_STATS_ENABLED=0

# The lab keeps its path, because conda packages embed their prefix.
mkdir -p "$LAB" /host/sys/fs/cgroup
mount --move /shared "$LAB"

# Usage: run_in_pod FILE=VALUE... -- VIEW COMMAND...
run_in_pod() {
  for hierarchy in $hierarchies; do
    mkdir "$hierarchy/kubepods/pod" "$hierarchy/kubepods/pod/container" && delegate "$hierarchy/kubepods/pod" || return
  done
  while [ "$1" != -- ]; do
    # A row must name the settings that the kernel held, so read each back.
    echo "${1#*=}" >"/sys/fs/cgroup/${1%%=*}" && read -r held <"/sys/fs/cgroup/${1%%=*}" || return
    [ "$held" = "${1#*=}" ] || { echo "wrote $1, read $held" && return 1; }
    shift
  done
  view=${2%+sys} again=
  [ "$view" = "$2" ] || again=/host/sys/fs/cgroup
  shift 2
  runc --view="$view" ${again:+--again=$again} --time-limit=600 /kubepods/pod/container "$@"
}

# Usage: job NUMBER FILE=VALUE... -- VIEW COMMAND...
job() {
  number=$1 status=0
  shift
  # The pipe ends when the probe's helper processes have, too.
  { run_in_pod "$@" </dev/null 2>&1 || status=$?; printf '\nEXIT %s\n' $status; } | sed "/^$/d; s/^/$number /"
  for hierarchy in $hierarchies; do
    until rmdir "$hierarchy/kubepods/pod/container" 2>/dev/null; do
      [ -e "$hierarchy/kubepods/pod/container" ] || break
      xargs -r kill -9 <"$hierarchy/kubepods/pod/container/cgroup.procs" || true
    done
    rmdir "$hierarchy/kubepods/pod"
  done
}

# Runs a command while a controller is mounted as v1. Containers do not see that mount.
# Usage: with_v1 CONTROLLER COMMAND...
with_v1() {
  mkdir /sys/fs/cgroup/v1
  mount -t cgroup -o "$1" cgroup /sys/fs/cgroup/v1
  controller=$1
  shift
  "$@"
  umount /sys/fs/cgroup/v1
  rmdir /sys/fs/cgroup/v1
  until grep -q "^${controller}[[:space:]]0" /proc/cgroups; do sleep 1; done
}
