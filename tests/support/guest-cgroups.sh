# shellcheck shell=dash
# Runs in a guest. Mounts the cgroup version in CGROUP, v1 or v2, and makes kubepods in each of $hierarchies.
delegate() { [ "$CGROUP" = v1 ] || echo '+cpu +cpuset +memory +pids' >"$1/cgroup.subtree_control"; }

if [ "$CGROUP" = v2 ]; then
  hierarchies=/sys/fs/cgroup
  mount -t cgroup2 -o nsdelegate,favordynmods cgroup2 /sys/fs/cgroup
else
  hierarchies=
  mount -t tmpfs tmpfs /sys/fs/cgroup
  for controllers in cpu,cpuacct cpuset memory pids; do
    hierarchies="$hierarchies /sys/fs/cgroup/$controllers"
    mkdir /sys/fs/cgroup/$controllers
    mount -t cgroup -o $controllers,clone_children cgroup /sys/fs/cgroup/$controllers
    # As under systemd. A container's bind mount then has "master:N" in mountinfo, which old Erlang needs.
    mount --make-shared /sys/fs/cgroup/$controllers
  done
  for controller in cpu cpuacct; do ln -s cpu,cpuacct /sys/fs/cgroup/$controller; done
fi
for hierarchy in $hierarchies; do
  delegate "$hierarchy"
  mkdir "$hierarchy/kubepods"
  delegate "$hierarchy/kubepods"
done
