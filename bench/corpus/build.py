#!/usr/bin/env python3
"""Build the benchmark corpus: one whole-program LLVM module per real program.

README.md describes the files written and the two JSON formats.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

Word = str | Path
Entry = dict[str, Any]

LLVM_SUFFIX = os.environ.get("LLVM_SUFFIX", "-22")
FORMS = ("raw", "O0", "O2")
CLANG_FLAGS = {"raw": ["-O2", "-Xclang", "-disable-llvm-passes"], "O0": ["-O0"]}
RUSTC_FLAGS = {"raw": ["-Copt-level=2", "-Cno-prepopulate-passes"], "O0": ["-Copt-level=0"]}


class BuildError(Exception):
    pass


def llvm(tool: str) -> str:
    return tool + LLVM_SUFFIX


def run(command: Sequence[Word], cwd: Path | None = None) -> bytes:
    """Run a command and return its standard output."""
    command = [str(word) for word in command]
    try:
        done = subprocess.run(command, cwd=cwd, capture_output=True)
    except FileNotFoundError:
        raise BuildError(f"{command[0]} is not installed") from None
    if done.returncode != 0:
        stderr = done.stderr.decode(errors="replace")[-4000:]
        raise BuildError(f"{' '.join(command)}\nexit status {done.returncode}\n{stderr}")
    return done.stdout


def crate_directories(set_dir: Path) -> dict[str, Path]:
    """Map each pinned crate to its unpacked sources; cargo downloads what is missing."""
    metadata = json.loads(run(["cargo", "metadata", "--locked", "--format-version=1"], set_dir))
    return {p["name"]: Path(p["manifest_path"]).parent for p in metadata["packages"]}


class Program:
    """One entry of programs.json, and the steps that build it."""

    def __init__(self, spec: Entry, crates: dict[str, Path], options: argparse.Namespace) -> None:
        self.spec, self.options = spec, options
        self.name, self.language = spec["name"], spec["language"]
        self.out, self.set_dir = options.out, options.set_dir
        self.work = self.out / "work" / self.name
        self.root = crates[spec["crate"]] / spec.get("root", "") if "crate" in spec else self.set_dir
        self.driver = self.set_dir / spec["driver"]
        self.work.mkdir(parents=True, exist_ok=True)

    def path(self, suffix: str) -> Path:
        return self.out / f"{self.name}.{suffix}"

    def step(self, output: Path, command: Sequence[Word], inputs: list[Path], cwd: Path | None = None,
             capture: bool = False) -> Path:
        """Make `output`, unless this command has already made it from these inputs."""
        digest = hashlib.sha256(repr(([str(word) for word in command], str(cwd))).encode())
        for path in inputs:
            digest.update(path.read_bytes())
        stamp = self.work / f"{output.name}.stamp"
        if not (output.exists() and stamp.exists() and stamp.read_text() == digest.hexdigest()):
            stamp.unlink(missing_ok=True)
            stdout = run(command, cwd)
            if capture:
                output.write_bytes(stdout)
            stamp.write_text(digest.hexdigest())
        return output

    def unavailable(self) -> str | None:
        """Say why this machine cannot build the program for the target, if it cannot."""
        target = self.options.target
        if target and self.language == "rust" and not self.rust_std():
            return f"no Rust standard library for {self.rust_target()[1]}"
        if target and self.language == "c++":
            try:
                run([llvm("clang++"), f"--target={target}", "-fsyntax-only", self.driver])
            except BuildError:
                return f"no C++ standard library for {target}"
        return None

    # C and C++

    def units(self) -> Iterator[tuple[Path, list[Path]]]:
        """Each translation unit, with the files whose change makes it stale."""
        found = {path for pattern in self.spec.get("sources", []) for path in self.root.glob(pattern)}
        for path in sorted(found):
            if path.name not in self.spec.get("exclude", []):
                yield path.relative_to(self.root), [path]
        inputs = [self.driver, *sorted(self.driver.parent.glob("*.h"))]
        if "script" in self.spec:
            script = self.set_dir / self.spec["script"]
            (self.work / "script.inc").write_text(",".join(map(str, script.read_bytes())) + ",0\n")
            inputs.append(script)
        yield self.driver, inputs

    def compile_units(self, compiler: list[str], suffix: str) -> list[Path]:
        flags = [f"-I{self.work}", f"-ffile-prefix-map={self.set_dir}=.", "-w", *self.spec.get("flags", [])]
        prelude = [self.set_dir / self.spec["prelude"]] if "prelude" in self.spec else []
        flags += [f"-include{path}" for path in prelude]
        outputs = []
        for source, inputs in self.units():
            stem = "driver" if source == self.driver else "-".join(source.with_suffix("").parts)
            output = self.work / f"{stem}.{suffix}"
            command = [*compiler, *flags, "-c", source, "-o", output]
            outputs.append(self.step(output, command, inputs + prelude, self.root))
        return outputs

    def clang_module(self, form: str) -> None:
        clang = [llvm("clang++" if self.language == "c++" else "clang"), "-emit-llvm", *CLANG_FLAGS[form]]
        clang += self.options.debug_flags
        if self.options.target:
            clang.append(f"--target={self.options.target}")
        parts, module = self.compile_units(clang, f"{form}.bc"), self.path(f"{form}.bc")
        self.step(module, [llvm("llvm-link"), *parts, "-o", module], parts)

    def gcc_reference(self) -> None:
        gcc = ["g++" if self.language == "c++" else "gcc", f"-O{self.options.reference_opt}"]
        objects, executable = self.compile_units(gcc, "o"), self.path("ref")
        self.step(executable, [*gcc, *objects, *self.spec.get("link", []), "-o", executable], objects)

    # Rust

    def rust_target(self) -> list[str]:
        target = self.options.target
        return ["--target", target.replace("-linux", "-unknown-linux", 1)] if target else []

    def rust_std(self) -> Path | None:
        """The shared standard library. It also holds the allocator shim and the panic runtime."""
        libdir = run(["rustc", "--print=target-libdir", *self.rust_target()]).decode().strip()
        return next(Path(libdir).glob("libstd-*.so"), None)

    def rustc(self, output: Path, flags: list[str]) -> Path:
        command = ["rustc", "--edition=2021", "-Ccodegen-units=1", *flags, self.spec["driver"], "-o", output]
        version = self.work / "rustc-version"
        version.write_bytes(run(["rustc", "-vV"]))
        return self.step(output, command, [self.driver, version], self.set_dir)

    def rust_module(self, form: str) -> None:
        flags = ["--emit=llvm-ir", "-Cprefer-dynamic", *RUSTC_FLAGS[form], *self.rust_target()]
        flags += self.options.debug_flags
        text, module = self.rustc(self.path(f"{form}.ll"), flags), self.path(f"{form}.bc")
        self.step(module, [llvm("llvm-as"), text.name, "-o", module], [text], self.out)

    # Every language

    def disassemble(self, form: str) -> None:
        module, text = self.path(f"{form}.bc"), self.path(f"{form}.ll")
        self.step(text, [llvm("llvm-dis"), module.name, "-o", text], [module], self.out)

    def build_modules(self) -> None:
        for form in ("raw", "O0"):
            if self.language == "rust":
                self.rust_module(form)
            else:
                self.clang_module(form)
                self.disassemble(form)
        raw, optimized = self.path("raw.bc"), self.path("O2.bc")
        self.step(optimized, [llvm("opt"), "-O2", raw, "-o", optimized], [raw])
        self.disassemble("O2")

    def build_expected(self) -> None:
        executable = self.path("ref")
        if self.language == "rust":
            self.rustc(executable, [f"-Copt-level={self.options.reference_opt}"])
        else:
            self.gcc_reference()
        for suffix, key in (("expected", "args"), ("quick.expected", "quick_args")):
            self.step(self.path(suffix), [executable, *self.spec[key]], [executable], capture=True)

    def manifest_entry(self) -> Entry:
        link = list(self.spec.get("link", []))
        if self.language == "rust" and (std := self.rust_std()):
            link += [f"-L{std.parent}", f"-l:{std.name}", f"-Wl,-rpath,{std.parent}"]
        return {
            "name": self.name,
            "language": self.language,
            "modules": {f: {kind: f"{self.name}.{f}.{kind}" for kind in ("ll", "bc")} for f in FORMS},
            "link": link,
            "args": self.spec["args"],
            "expected": f"{self.name}.expected",
            "quick_args": self.spec["quick_args"],
            "quick_expected": f"{self.name}.quick.expected",
            "reference": f"{self.name}.ref",
        }


def write_manifest(options: argparse.Namespace, order: list[str], built: Iterable[Program]) -> None:
    """List the programs just built, along with those an earlier run built for the same target."""
    path = options.out / "manifest.json"
    target = options.target or run(["gcc", "-dumpmachine"]).decode().strip()
    entries = {}
    if path.exists() and (earlier := json.loads(path.read_text()))["target"] == target:
        entries = {entry["name"]: entry for entry in earlier["programs"]}
    entries.update((program.name, program.manifest_entry()) for program in built)
    programs = [entries[name] for name in order if name in entries]
    path.write_text(json.dumps({"target": target, "programs": programs}, indent=2) + "\n")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", metavar="OUT_DIR", type=Path)
    parser.add_argument("--only", metavar="NAME", action="append", help="build this program (repeatable)")
    parser.add_argument("--target", metavar="TRIPLE", help="for example aarch64-linux-gnu")
    parser.add_argument("--set", metavar="DIR", dest="set_dir", type=Path, default=Path(__file__).parent,
                        help="directory holding programs.json, Cargo.toml, Cargo.lock and the drivers")
    parser.add_argument("--reference-opt", metavar="LEVEL", choices="012", default="2",
                        help="optimization level of the reference build (default 2; 0 builds fastest)")
    parser.add_argument("-g", dest="debug_flags", action="store_const", const=["-g"], default=[],
                        help="give the modules debug information")
    parser.add_argument("--jobs", metavar="N", type=int, default=os.cpu_count())
    options = parser.parse_args()
    options.out, options.set_dir = options.out.resolve(), options.set_dir.resolve()
    return options


def main() -> None:
    options = parse_options()
    specs = json.loads((options.set_dir / "programs.json").read_text())
    names = [spec["name"] for spec in specs]
    if unknown := set(options.only or []) - set(names):
        raise BuildError(f"no program named {', '.join(sorted(unknown))}; there are: {', '.join(names)}")
    crates = crate_directories(options.set_dir)

    def build(spec: Entry) -> Program | None:
        program = Program(spec, crates, options)
        if reason := program.unavailable():
            print(f"{program.name}: skipped, {reason}", flush=True)
            return None
        program.build_expected()
        program.build_modules()
        print(f"{program.name}: ready", flush=True)
        return program

    with ThreadPoolExecutor(options.jobs) as pool:
        built = list(pool.map(build, [spec for spec in specs if spec["name"] in (options.only or names)]))
    write_manifest(options, names, filter(None, built))


if __name__ == "__main__":
    try:
        main()
    except BuildError as error:
        sys.exit(f"error: {error}")
