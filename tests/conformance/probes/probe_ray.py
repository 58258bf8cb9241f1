"""Calls the function that sizes a Ray node. It starts no cluster."""
from importlib import import_module

# By name, because Ray is not installed where this file is type-checked.
ray, utils = import_module("ray"), import_module("ray._private.utils")
print("OBS", ray.__version__, "get_num_cpus", utils.get_num_cpus())
