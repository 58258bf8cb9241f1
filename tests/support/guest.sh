# shellcheck shell=bash
# Shared by the tests that boot a guest with guest.py. Source it.

repo=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")

# Usage: exec_guest_driver PYTHON_PACKAGE ARGUMENT...
exec_guest_driver() {
  "$repo/scripts/apt-install" cpio debian-archive-keyring python3 qemu-system-x86
  export CPULENS=${CPULENS:-$repo/build/cpulens}
  export CPULENS_LAB=${CPULENS_LAB:-/var/tmp/cpulens-lab}
  export PYTHONPATH=$repo/tests PYTHONDONTWRITEBYTECODE=1
  # Runs share the downloads and the guests' files, so a second one waits.
  mkdir -p "$CPULENS_LAB"
  exec flock "$CPULENS_LAB/guest.lock" /usr/bin/python3 -u -m "$@"
}
