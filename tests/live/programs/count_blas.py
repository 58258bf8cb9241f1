"""Imports NumPy once the file "go" exists, and prints how many threads its OpenBLAS has."""
import ctypes
import importlib
import os
import signal
import time

while not os.path.exists("go"):
    time.sleep(0.02)
importlib.import_module("numpy")
with open("/proc/self/maps") as maps:
    blas = ctypes.CDLL(next(line.split()[-1] for line in maps if "/libopenblas" in line))
blas.openblas_get_config.restype = ctypes.c_char_p
print("openblas", blas.openblas_get_config().decode().split()[1], blas.openblas_get_num_threads(), flush=True)
signal.pause()
