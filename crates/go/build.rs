//! Lists our Go files for embedding, and compiles the runtime to one object, which `lindworm-go build`
//! links into executables.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

fn rustc(source: &str, name: &str, out: &Path) -> Command {
    let mut command = Command::new(env::var_os("RUSTC").expect("cargo sets it"));
    command.args([
        source,
        "--crate-name",
        name,
        "--edition=2024",
        "--cap-lints=allow",
    ]);
    command.args([
        "-Copt-level=3",
        "-Cpanic=abort",
        "-Ccodegen-units=1",
        "-Cstrip=debuginfo",
    ]);
    command
        .arg("--target")
        .arg(env::var_os("TARGET").expect("cargo sets it"));
    command.arg("--out-dir").arg(out).arg("-L").arg(out);
    command
}

/// Writes a slice of the path and the text of each file in `packages`.
fn list_packages(out: &Path) -> std::io::Result<()> {
    let root = fs::canonicalize("packages")?;
    let (mut folders, mut entries) = (vec![root.clone()], Vec::new());
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            match path.strip_prefix(&root) {
                Ok(name) if path.is_file() => {
                    entries.push(format!("({name:?}, include_str!({path:?}))"))
                }
                _ => folders.push(path),
            }
        }
    }
    entries.sort();
    fs::write(
        out.join("packages.rs"),
        format!("&[{}]", entries.join(", ")),
    )
}

fn main() {
    let out = env::var_os("OUT_DIR").expect("cargo sets it");
    list_packages(out.as_ref()).expect("the packages can be listed");
    println!("cargo::rerun-if-changed=packages");
    let source = env::var("DEP_LINDWORM_GC_RUNTIME_SOURCE").expect("its build script sets it");
    let mut library = rustc(
        &format!("{source}/lib.rs"),
        "lindworm_gc_runtime",
        out.as_ref(),
    );
    library.arg("--crate-type=rlib");
    let mut runtime = rustc("src/runtime/standalone.rs", "runtime", out.as_ref());
    runtime.args([
        "--crate-type=staticlib",
        "--emit=obj,link",
        "-Clto",
        "--extern=lindworm_gc_runtime",
    ]);
    for mut command in [library, runtime] {
        assert!(
            command.status().is_ok_and(|it| it.success()),
            "{command:?} failed"
        );
    }
    println!("cargo::rerun-if-changed=src/runtime");
    println!("cargo::rerun-if-changed={source}");
}
