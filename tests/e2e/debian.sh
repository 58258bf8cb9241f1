# shellcheck shell=bash
# Makes Debian trees, from the mirror that this machine's apt uses, and images. Source it.

# shellcheck source=tests/cluster/lab.sh
. "$(dirname "${BASH_SOURCE[0]}")/../cluster/lab.sh"

debian_mirror() {
  # shellcheck disable=SC2016  # apt expands the format
  apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Identifier: Packages' | sed -n 1p
}

# Usage: bootstrap SUITE DIR [DEBOOTSTRAP_OPTION...]
bootstrap() {
  local suite=$1 tree=$2 mirror
  shift 2
  mirror=$(debian_mirror)
  [ -n "$mirror" ] || { echo "apt knows no Debian mirror: run apt-get update" >&2; return 1; }
  echo "Bootstrapping Debian $suite in $tree"
  mkdir -p "$tree"
  # In a mount namespace, so that an interrupted run leaves nothing mounted in the tree.
  unshare --mount debootstrap --variant=minbase "$@" "$suite" "$tree" "$mirror" >"$tree.log"
  rm -f "$tree"/var/cache/apt/archives/*.deb
}

# vfs needs no mount privileges and works on any file system.
builder() { buildah --root "$lab/buildah" --runroot "$lab/buildah-run" --storage-driver vfs "$@"; }
