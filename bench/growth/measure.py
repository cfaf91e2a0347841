#!/usr/bin/env python3
"""Send modules of awkward shapes through every pass and back end, at two sizes.

Prints each pair of shape and step whose time or memory grows much faster than its input, or that
fails. The status is 1 if there is any. Every step runs on a 2 MB stack.
"""

import argparse
import os
import re
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pass_shapes
import shapes

FACTOR = 10
# Linear work on a graph that has outgrown the caches takes about twice as long for each node.
MOST_GROWTH = 25
NOISE_SECONDS = 0.015
LIMITS = {resource.RLIMIT_CPU: 10, resource.RLIMIT_AS: 4 << 30, resource.RLIMIT_STACK: 2 << 20}
SKIPPED = ("trigger-", "no-op-", "default", "extract-blocks")
POLL = "define void @gc.safepoint_poll() {\ncall void @poll()\nret void\n}\ndeclare void @poll()"
TRIPLES = {
    "x86_64": "x86_64-linux-gnu",
    "aarch64": "aarch64-linux-gnu",
    "windows": "x86_64-w64-windows-gnu",
    "macos": "arm64-apple-macos",
}
WITH_PARAMETERS = ["simplifycfg<hoist-common-insts;sink-common-insts>", "default<O1>", "default<O2>"]


@dataclass
class Cost:
    seconds: float
    kilobytes: int
    status: int


def runnable_text(shape: shapes.Shape, n: int) -> str:
    module = shapes.Module()
    shape(module, n, shapes.SEED)
    return "\n".join(module.lines)


def pass_text(shape: Callable[[int], pass_shapes.Lines], n: int) -> str:
    return "\n".join([pass_shapes.DECLARATIONS, *shape(n)])


def all_shapes() -> Iterator[tuple[str, int, Callable[[int], str]]]:
    for shape, n in shapes.USUAL_N.items():
        yield shape.__name__, n, partial(runnable_text, shape)
    for pass_shape in pass_shapes.SHAPES:
        yield pass_shape.__name__, pass_shapes.USUAL_N, partial(pass_text, pass_shape)


def with_collector(text: str, is_managed: bool) -> bytes:
    if is_managed:
        text = re.sub(r"^(define i64 @run\(.*\)( noinline)?) {", r'\1 gc "statepoint-example" {', text, flags=re.M)
    return f"{text}\n{POLL}".encode()


def all_steps(lindworm: Path, output: str) -> Iterator[tuple[str, list[str]]]:
    listing = subprocess.run([lindworm, "opt", "-print-passes"], check=True, capture_output=True, text=True)
    names = [line.split()[0] for line in listing.stdout.splitlines() if not line.startswith(SKIPPED)]
    for name in names + WITH_PARAMETERS:
        yield name, ["opt", f"-passes={name}", "-disable-output"]
    for system, triple in TRIPLES.items():
        for level in ("-O0", "-O2"):
            flags = [level, f"-mtriple={triple}", "-filetype=obj", "-o", output]
            yield system + level, ["llc", *flags]
    yield "compile-O2", ["compile", "-O2", "-o", output]
    yield "compile-avx2", ["compile", "-O2", "--cpu", "x86-64-v3", "-o", output]


def set_limits() -> None:
    for kind, most in LIMITS.items():
        resource.setrlimit(kind, (most, most))


def cost_of(command: list[str | Path]) -> Cost:
    child = subprocess.Popen(command, preexec_fn=set_limits)
    _, status, usage = os.wait4(child.pid, 0)
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss, status)


def complaint(command: list[str | Path], small: Path, large: Path) -> str | None:
    after = cost_of([*command, large])
    if after.status != 0:
        return f"wait status {after.status} after {after.seconds:.2f} s"
    if after.seconds <= MOST_GROWTH * NOISE_SECONDS:
        return None
    before = cost_of([*command, small])
    if after.seconds > MOST_GROWTH * before.seconds or after.kilobytes > MOST_GROWTH * before.kilobytes:
        return f"{before.seconds:.2f} to {after.seconds:.2f} s, {before.kilobytes} to {after.kilobytes} kB"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lindworm", type=Path, default=Path("target/release/lindworm"))
    parser.add_argument("--shapes", nargs="+", help="only these shapes")
    parser.add_argument("--steps", nargs="+", help="only these passes or back ends")
    parser.add_argument("--managed", action="store_true", help="give each shape a collector")
    arguments = parser.parse_args()
    complaints = 0
    with tempfile.TemporaryDirectory() as folder:
        steps = list(all_steps(arguments.lindworm, f"{folder}/output.o"))
        steps = [step for step in steps if step[0] in (arguments.steps or step)]
        small, large = Path(folder, "small.bc"), Path(folder, "large.bc")
        for shape, n, text in all_shapes():
            if arguments.shapes and shape not in arguments.shapes:
                continue
            for path, size in ((small, n), (large, FACTOR * n)):
                module = with_collector(text(size), arguments.managed)
                subprocess.run([arguments.lindworm, "llvm-as", "-o", path], input=module, check=True)
            for step, words in steps:
                if found := complaint([arguments.lindworm, *words], small, large):
                    complaints += 1
                    print(f"{shape} through {step}: {found}", flush=True)
    print(f"{complaints} complaints")
    return 1 if complaints else 0


if __name__ == "__main__":
    sys.exit(main())
