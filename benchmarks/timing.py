"""What the speed benchmarks share."""

import os
import subprocess
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
PEERS = ROOT / "benchmarks" / "peers"


@dataclass(frozen=True)
class Timing:
    work: str
    seconds: float
    peer: str = ""
    peer_seconds: float = 0.0


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def public_data() -> Path:
    if not os.environ.get("PANELSMITH_DATA"):
        raise SystemExit("Set PANELSMITH_DATA to the folder of public cohorts.")
    return Path(os.environ["PANELSMITH_DATA"]).resolve()


def show(timings: Iterable[Timing]) -> None:
    print("| Work | Seconds | Peer | Its seconds | Ratio |\n|---|--:|---|--:|--:|")
    for row in timings:
        peer = f"{rounded(row.peer_seconds)} | {rounded(row.peer_seconds / row.seconds)}×" if row.peer else "|"
        print(f"| {row.work} | {rounded(row.seconds)} | {row.peer} | {peer} |", flush=True)


def rounded(value: float, digits: int = 3) -> str:
    return f"{float(f'{value:.{digits}g}'):,g}"
