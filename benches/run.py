"""Runs the benchmarks that the arguments name, or all of them. `make bench` builds what they need."""

import contextlib
import sys
import tempfile

import baseline
import costly
import flood
import growth
import hosts
import latency
import offline
import overload
import reach
import render
import scale
import soak
import upgrade
import webhook
from harness import ROOT, make_certificate

MODULES = (
    webhook,
    baseline,
    offline,
    render,
    reach,
    latency,
    scale,
    hosts,
    upgrade,
    costly,
    growth,
    flood,
    overload,
    soak,
)
PARTS = {part.__name__: part.run for part in MODULES}


def chart(ratios: dict[str, float]) -> str:
    parts = ['<rect width="100%" height="100%" fill="#fff"/>']
    for row, (name, ratio) in enumerate(ratios.items()):
        top, width = 12 + 32 * row, 380 * ratio / max(ratios.values())
        parts += [
            f'<text x="250" y="{top + 16}" text-anchor="end">{name}</text>',
            f'<rect x="260" y="{top}" width="{width:.0f}" height="22" fill="#2f6f9f"/>',
            f'<text x="{268 + width:.0f}" y="{top + 16}">{ratio:.1f}×</text>',
        ]
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="710" height="{14 + 32 * len(ratios)}"'
    return "\n".join([f'{head} font-family="sans-serif" font-size="14">', *parts, "</svg>\n"])


def main(names: list[str]) -> None:
    if not set(names) <= set(PARTS):
        sys.exit(f"the parts are: {' '.join(PARTS)}")
    ratios: dict[str, float] = {}
    for name in names:
        print(f"\n== {name}", flush=True)
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), contextlib.ExitStack() as stack:
            make_certificate()
            ratios |= PARTS[name](stack)
    if {"webhook", "offline"} <= set(names):
        (ROOT / "docs/performance.svg").write_text(chart(ratios))


if __name__ == "__main__":
    main(sys.argv[1:] or list(PARTS))
