"""Time some calls of the Python API twice over, and print their CPU seconds as JSON.

The Python of the version that is measured runs this file, so it imports nothing of the benchmarks.
Its arguments are expressions in which `m` is a Monitor. One that a version lacks has no figures.
"""

import json
import sys
import time
from datetime import date

from streamterm import Monitor


def seconds(call, monitor):
    began = time.process_time()
    try:
        eval(call, {"m": monitor, "day": date.fromisoformat})
    except AttributeError as error:
        if error.obj is not monitor:
            raise
        return None
    return time.process_time() - began


if __name__ == "__main__":
    with Monitor() as monitor:
        rounds = [[seconds(call, monitor) for call in sys.argv[1:]] for _ in range(2)]
    print(json.dumps(rounds))
