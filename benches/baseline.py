"""Reviews a second against another build of fleetgate, which FLEETGATE_BASELINE names."""

import os
import statistics
from contextlib import ExitStack
from pathlib import Path

import harness
from webhook import DENIED, PASSING, Load


def run(stack: ExitStack) -> dict[str, float]:
    other = os.environ.get("FLEETGATE_BASELINE")
    if not other:
        print("skipped: set FLEETGATE_BASELINE to the absolute path of another build")
        return {}
    servers = [harness.fleetgate(stack, is_pinned=True, program=path) for path in (harness.FLEETGATE, Path(other))]
    for name, bodies, rounds in [("allowed", PASSING, 61), ("denied", DENIED, 21)]:
        ours, theirs = (Load(server, "/validate", bodies).verify(is_allowed=name == "allowed") for server in servers)
        # Each round times both, and they take turns at going first.
        ratios = [ours.rate() / theirs.rate() if at % 2 else 1 / theirs.rate() * ours.rate() for at in range(rounds)]
        low, median, high = statistics.quantiles(ratios, n=4)
        print(f"{name}: {median:.3f} times the baseline (quartiles {low:.3f} and {high:.3f})")
    return {}
