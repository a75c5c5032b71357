"""Run a command, then print its CPU seconds and its peak memory in bytes, children included.

A process inherits its parent's peak, so a small parent like this one must stand in between.
"""

import resource
import subprocess
import sys

if __name__ == "__main__":
    status = subprocess.call(sys.argv[1:], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(used.ru_utime + used.ru_stime, used.ru_maxrss * 1024)
    sys.exit(status)
