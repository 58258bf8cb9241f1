import os
import sys

version = sys.version.split()[0]
print("OBS", version, "os.cpu_count", os.cpu_count())
print("OBS", version, "os.sched_getaffinity", len(os.sched_getaffinity(0)))
if sys.version_info >= (3, 13):
    print("OBS", version, "os.process_cpu_count", os.process_cpu_count())
