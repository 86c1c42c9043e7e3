"""`make bench`: us and each peer, side by side. To run some only: `python -m benchmarks.speed sketches`."""

import sys
from importlib import import_module

MODULES = ("sketches", "mae", "images", "solids", "checking")

if __name__ == "__main__":
    print("| Work | Input | Peer | Ours | Ours a second | Peer's | Ratio | Target | Agreement | Outcome |")
    print("|---" * 10 + "|")
    missed = 0
    for module in sys.argv[1:] or MODULES:
        for row in import_module(f"benchmarks.{module}").rows():
            met = row.agrees and row.ratio >= row.target
            missed += not met
            rate = f"{row.items / row.ours_seconds:,.0f}" if row.items else ""
            figures = (
                f"{row.ours_seconds:.3g} s | {rate} | {row.peer_seconds:.3g} s | {row.ratio:,.1f}x | {row.target:g}x"
            )
            outcome = "met" if met else "MISSED"
            print(
                f"| {row.work} | {row.inputs} | {row.peer} | {figures} | {row.agreement} | {outcome} |",
                flush=True,
            )
    sys.exit(1 if missed else 0)
