"""The live tests in a guest with cgroup v2."""
