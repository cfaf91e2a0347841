#!/usr/bin/env python3
"""Run Csmith's programs through lindworm at -O0 and -O2, against clang -O0.

Needs csmith, its headers and clang-22. Each seed's bitcode and right output are kept in the
cache folder, so a second run takes only lindworm's time. The status is 1 if any seed fails.
With --target, the programs are built for Windows, macOS or AArch64 Linux, and run under wine or qemu.
"""

import argparse
import subprocess
import sys
from pathlib import Path

Word = str | Path

SIZE = "--max-funcs 5 --max-block-depth 4 --max-expr-complexity 7 --max-array-len-per-dim 5".split()
RAW_IR = ["-O2", "-Xclang", "-disable-llvm-passes", "-emit-llvm"]
# Microsoft's `volatile` is atomic, which in a packed struct needs a library.
CROSS = ["-nostdlibinc", "-idirafter", ".", "-U_MSC_VER", "-fno-ms-volatile"]
# All that the programs need of the headers that another system would have.
HEADERS = {
    "assert.h": "#define assert(holds)",
    "inttypes.h": "#include <stdint.h>",
    "math.h": "double fabs(double); float fabsf(float); double ldexp(double, int); float ldexpf(float, int);",
    "stdio.h": "int printf(const char *, ...);",
    "string.h": "int strcmp(const char *, const char *);",
}
REFERENCE_SECONDS = 0.3
EMULATED_SECONDS = 1.5
LINDWORM_SECONDS = 20
PLATFORMS = Path(__file__).resolve().parent.parent / "tests/platforms"


def output_of(*command: Word, folder: Path, seconds: float | None = None) -> bytes:
    done = subprocess.run(command, cwd=folder, timeout=seconds, check=True, capture_output=True)
    return done.stdout


def emulated_output(target: str, compiled: Path, seconds: float) -> bytes:
    """Links an object for another system, and runs it. `timeout` also stops the emulator."""
    folder, program = compiled.parent, compiled.with_name("program.exe")
    output_of(PLATFORMS / "link", target, program, compiled, folder=folder)
    try:
        return output_of("timeout", str(seconds), PLATFORMS / "run", target, program, folder=folder)
    except subprocess.CalledProcessError:
        return b""


def reference_output(module: Path, target: str | None) -> bytes:
    folder, built = module.parent, module.with_name("reference.o" if target else "reference")
    if target:
        output_of("clang-22", f"--target={target}", "-O0", "-c", module, "-o", built, folder=folder)
        return emulated_output(target, built, EMULATED_SECONDS)
    output_of("clang-22", "-O0", module, "-o", built, folder=folder)
    try:
        return output_of(built, folder=folder, seconds=REFERENCE_SECONDS)
    except subprocess.TimeoutExpired:
        return b""


def expected_output(seed: int, cache: Path, target: str | None, cpu: str | None) -> bytes:
    """What the seed's program prints, or nothing if it runs too long, as many never end."""
    expected = cache / f"{seed}.expected"
    if expected.exists():
        return expected.read_bytes()
    source = f"{seed}.c"
    flags = [f"--target={target}", *CROSS] if target else []
    flags += [f"-march={cpu}"] if cpu else []
    output_of("csmith", "--seed", str(seed), *SIZE, "-o", source, folder=cache)
    output_of("clang-22", "-w", "-I/usr/include/csmith", *flags, *RAW_IR, "-c", source, folder=cache)
    printed = reference_output(cache / f"{seed}.bc", target)
    expected.write_bytes(printed)
    return printed


def agrees(lindworm: Path, level: str, module: Path, expected: bytes, target: str | None) -> bool:
    folder, compiled = module.parent, module.with_name("ours.o")
    try:
        if not target:
            return output_of(lindworm, "run", level, module, folder=folder, seconds=LINDWORM_SECONDS) == expected
        output_of(lindworm, "compile", level, module, "-o", compiled, folder=folder, seconds=LINDWORM_SECONDS)
        return emulated_output(target, compiled, LINDWORM_SECONDS) == expected
    except subprocess.SubprocessError:
        return False


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lindworm", type=Path, default=Path("target/release/lindworm"))
    parser.add_argument("--cache", type=Path, default=Path("target/csmith"))
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--count", type=int, default=100, help="how many programs that end")
    parser.add_argument("--target", help="a triple for Windows or macOS, or aarch64-linux-gnu")
    parser.add_argument("--cpu", help="what clang's -march takes, such as x86-64-v3")
    arguments = parser.parse_args()
    lindworm = arguments.lindworm.resolve()
    cache = arguments.cache.resolve() / (arguments.target or "") / (arguments.cpu or "")
    cache.mkdir(parents=True, exist_ok=True)
    for name, text in HEADERS.items() if arguments.target else ():
        (cache / name).write_text(text + "\n")

    seed, checked, failures = arguments.first, 0, 0
    while checked < arguments.count:
        if expected := expected_output(seed, cache, arguments.target, arguments.cpu):
            checked += 1
            for level in ("-O0", "-O2"):
                if not agrees(lindworm, level, cache / f"{seed}.bc", expected, arguments.target):
                    failures += 1
                    print(f"seed {seed} fails at {level}", flush=True)
        seed += 1
    print(f"{checked} programs from seeds {arguments.first} to {seed - 1}, {failures} failures")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
