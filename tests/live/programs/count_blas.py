"""Imports NumPy once the FIFO "gate" gives it a byte, and prints how many threads its OpenBLAS has."""
import ctypes
import importlib
import os
import signal

os.read(os.open("gate", os.O_RDONLY), 1)
importlib.import_module("numpy")
with open("/proc/self/maps") as maps:
    blas = ctypes.CDLL(next(line.split()[-1] for line in maps if "/libopenblas" in line))
blas.openblas_get_config.restype = ctypes.c_char_p
print("openblas", blas.openblas_get_config().decode().split()[1], blas.openblas_get_num_threads(), flush=True)
signal.pause()
