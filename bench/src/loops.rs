//! The kernels in `loops/`: the run time of our `-O2` code against LLVM's, from the same raw IR.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::corpus::build_command;
use crate::measure::{least_of, run, table};

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/loops");
const OUTPUT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/loops");

/// A front end's IR, and what it is linked with.
type Kernels = (PathBuf, Vec<String>);

pub fn compare() -> Result<()> {
    compare_on(|processor| Ok(vec![from_c(processor)?, from_rust(processor)?]))
}

pub fn compare_reactor() -> Result<()> {
    compare_on(|_| Ok(vec![from_reactor()?]))
}

fn compare_on(modules: fn(&str) -> Result<Vec<Kernels>>) -> Result<()> {
    let lindworm = build_command()?;
    std::fs::create_dir_all(OUTPUT)?;
    for processor in ["x86-64-v3", "x86-64"] {
        let mut kernels = Vec::new();
        for (module, libraries) in modules(processor)? {
            let programs = [
                ours(&lindworm, processor, &module, &libraries)?,
                theirs(processor, &module, &libraries)?,
            ];
            let names = String::from_utf8(run(&mut Command::new(&programs[1]))?.output)?;
            kernels.extend(
                names
                    .lines()
                    .map(|name| (name.to_owned(), programs.clone())),
            );
        }
        // A kernel checks its own result, or prints a sum of it.
        let rows = kernels.iter().map(|(name, programs)| {
            let mut outputs = [Vec::new(), Vec::new()];
            let times = least_of(3, |side| {
                let cost = run(Command::new(&programs[side]).arg(name))?;
                outputs[side] = cost.output;
                Ok(cost.seconds)
            })?;
            ensure!(outputs[0] == outputs[1], "the results of {name} differ");
            Ok((name.as_str(), times))
        });
        table(
            &format!("Run time for {processor}, in seconds: ours / LLVM's"),
            rows,
        )?;
    }
    Ok(())
}

fn from_c(processor: &str) -> Result<Kernels> {
    let module = Path::new(OUTPUT).join("c.bc");
    run(Command::new("clang-22")
        .args(["-O2", "-Xclang", "-disable-llvm-passes", "-c", "-emit-llvm"])
        .args([
            format!("-march={processor}"),
            format!("{SOURCES}/kernels.c"),
        ])
        .arg("-o")
        .arg(&module))?;
    Ok((module, Vec::new()))
}

/// Reactor's functions name no processor, so each side's flag gives them one.
fn from_reactor() -> Result<Kernels> {
    let module = Path::new(OUTPUT).join("reactor.bc");
    std::fs::write(&module, crate::reactor_kernels::module()?.to_bitcode()?)?;
    Ok((module, vec![format!("{SOURCES}/reactor.c"), "-lm".into()]))
}

fn from_rust(processor: &str) -> Result<Kernels> {
    run(Command::new("rustc")
        .args(["--edition=2021", "-Copt-level=2", "-Cno-prepopulate-passes"])
        .args([
            "-Cprefer-dynamic",
            "-Ccodegen-units=1",
            "--emit=llvm-bc",
            "--out-dir",
            OUTPUT,
        ])
        .args([
            format!("-Ctarget-cpu={processor}"),
            format!("{SOURCES}/kernels.rs"),
        ]))?;
    let folder =
        String::from_utf8(run(Command::new("rustc").arg("--print=target-libdir"))?.output)?;
    let mut libraries = vec![format!("-Wl,-rpath,{}", folder.trim())];
    for entry in std::fs::read_dir(folder.trim())? {
        let path = entry?.path().display().to_string();
        libraries.extend((path.contains("/libstd-") && path.ends_with(".so")).then_some(path));
    }
    Ok((Path::new(OUTPUT).join("kernels.bc"), libraries))
}

fn ours(lindworm: &Path, processor: &str, module: &Path, libraries: &[String]) -> Result<PathBuf> {
    let object = module.with_extension("ours.o");
    run(Command::new(lindworm)
        .args(["compile", "-O2", "--cpu", processor])
        .arg(module)
        .arg("-o")
        .arg(&object))?;
    link(&object, libraries)
}

fn theirs(processor: &str, module: &Path, libraries: &[String]) -> Result<PathBuf> {
    let [optimized, object] = ["llvm.bc", "llvm.o"].map(|it| module.with_extension(it));
    run(Command::new("opt-22")
        .args(["-O2", &format!("-mcpu={processor}")])
        .arg(module)
        .arg("-o")
        .arg(&optimized))?;
    run(Command::new("llc-22")
        .args(["-O2", "-filetype=obj", "-relocation-model=pic"])
        .arg(optimized)
        .arg("-o")
        .arg(&object))?;
    link(&object, libraries)
}

fn link(object: &Path, libraries: &[String]) -> Result<PathBuf> {
    let program = object.with_extension("");
    run(Command::new("cc")
        .arg(object)
        .args(libraries)
        .arg("-o")
        .arg(&program))?;
    Ok(program)
}
