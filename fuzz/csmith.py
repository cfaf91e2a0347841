#!/usr/bin/env python3
"""Run Csmith's programs through lindworm at -O0 and -O2, against clang -O0.

Needs csmith, its headers and clang-22. Each seed's bitcode and right output are kept in the
cache folder, so a second run takes only lindworm's time. The status is 1 if any seed fails.
"""

import argparse
import subprocess
import sys
from pathlib import Path

Word = str | Path

SIZE = "--max-funcs 5 --max-block-depth 4 --max-expr-complexity 7 --max-array-len-per-dim 5".split()
RAW_IR = ["-O2", "-Xclang", "-disable-llvm-passes", "-emit-llvm"]
REFERENCE_SECONDS = 0.3
LINDWORM_SECONDS = 20


def output_of(*command: Word, folder: Path, seconds: float | None = None) -> bytes:
    done = subprocess.run(command, cwd=folder, timeout=seconds, check=True, capture_output=True)
    return done.stdout


def expected_output(seed: int, cache: Path) -> bytes:
    """What the seed's program prints, or nothing if it runs too long, as many never end."""
    expected = cache / f"{seed}.expected"
    if expected.exists():
        return expected.read_bytes()
    source, module, program = f"{seed}.c", f"{seed}.bc", cache / f"{seed}.exe"
    output_of("csmith", "--seed", str(seed), *SIZE, "-o", source, folder=cache)
    output_of("clang-22", "-w", "-I/usr/include/csmith", *RAW_IR, "-c", source, folder=cache)
    output_of("clang-22", "-O0", module, "-o", program, folder=cache)
    try:
        printed = output_of(program, folder=cache, seconds=REFERENCE_SECONDS)
    except subprocess.TimeoutExpired:
        printed = b""
    program.unlink()
    expected.write_bytes(printed)
    return printed


def agrees(lindworm: Path, level: str, module: Path, expected: bytes) -> bool:
    try:
        printed = output_of(lindworm, "run", level, module, folder=module.parent, seconds=LINDWORM_SECONDS)
    except subprocess.SubprocessError:
        return False
    return printed == expected


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lindworm", type=Path, default=Path("target/release/lindworm"))
    parser.add_argument("--cache", type=Path, default=Path("target/csmith"))
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--count", type=int, default=100, help="how many programs that end")
    arguments = parser.parse_args()
    lindworm, cache = arguments.lindworm.resolve(), arguments.cache.resolve()
    cache.mkdir(parents=True, exist_ok=True)

    seed, checked, failures = arguments.first, 0, 0
    while checked < arguments.count:
        if expected := expected_output(seed, cache):
            checked += 1
            for level in ("-O0", "-O2"):
                if not agrees(lindworm, level, cache / f"{seed}.bc", expected):
                    failures += 1
                    print(f"seed {seed} fails at {level}", flush=True)
        seed += 1
    print(f"{checked} programs from seeds {arguments.first} to {seed - 1}, {failures} failures")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
