"""Forks as many workers as its argument says, prints the count, and sleeps."""
import os
import platform
import signal
import sys

for _ in range(int(sys.argv[1])):
    if os.fork() == 0:
        signal.pause()
# One write, since another runtime may share the output.
os.write(1, f"python {platform.python_version()} {os.cpu_count()}\n".encode())
signal.pause()
