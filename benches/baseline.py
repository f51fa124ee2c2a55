"""Reviews a second against another build of fleetgate, which FLEETGATE_BASELINE names."""

import os
import statistics
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import harness
from webhook import DENIED, PASSING, Load


def run(stack: ExitStack) -> dict[str, float]:
    other = os.environ.get("FLEETGATE_BASELINE")
    if not other:
        print("skipped: set FLEETGATE_BASELINE to the absolute path of another build")
        return {}
    # A second copy of the other build shows how much of a difference is noise.
    programs = (Path(other), harness.FLEETGATE, Path(other))
    servers = [harness.fleetgate(stack, is_pinned=True, program=program) for program in programs]
    pool = stack.enter_context(ThreadPoolExecutor(len(servers)))
    for name, bodies, count in [("allowed", PASSING, 61), ("denied", DENIED, 21)]:
        loads = [Load(server, "/validate", bodies).verify(is_allowed=name == "allowed") for server in servers]
        # All share one core at the same moment, so the machine's drift hits them alike.
        rounds = [list(pool.map(Load.rate_on_cpu, loads)) for _ in range(count)]
        for place, label in [(1, "this build"), (2, "the baseline again")]:
            low, median, high = statistics.quantiles([rates[place] / rates[0] for rates in rounds], n=4)
            print(f"{name}, {label}: {median:.3f} times the baseline (quartiles {low:.3f} and {high:.3f})")
    return {}
