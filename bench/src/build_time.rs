//! A clean build of a new project that needs only a JIT, against one on cranelift-jit.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::Result;

use crate::measure;

const CRANELIFT: [&str; 4] = ["codegen", "frontend", "jit", "module"];

pub fn compare() -> Result<()> {
    let bench = Path::new(env!("CARGO_MANIFEST_DIR"));
    let library = bench.join("../crates/lindworm");
    let projects = [
        (
            CRANELIFT
                .map(|it| format!("cranelift-{it} = \"0.135\"\n"))
                .concat(),
            "cranelift_jit::JITBuilder::new(cranelift_module::default_libcall_names())\
                .map(cranelift_jit::JITModule::new)",
        ),
        (
            format!("lindworm = {{ path = {library:?}, default-features = false }}\n"),
            "lindworm::Module::build(lindworm::ModuleBuilder::new())\
                .and_then(|module| lindworm::Jit::new().add(&module))",
        ),
    ];
    for profile in ["dev", "release"] {
        let [theirs, ours] = projects.each_ref().map(|(dependencies, call)| {
            build(
                &bench.join("target/build-time"),
                dependencies,
                call,
                profile,
            )
        });
        let (theirs, ours) = (theirs?, ours?);
        let rows = ["CPU time", "wall time"].into_iter().enumerate();
        measure::table(
            &format!("Seconds for a clean {profile} build: cranelift-jit / lindworm"),
            rows.map(|(index, name)| Ok((name, [theirs[index], ours[index]]))),
        )?;
    }
    Ok(())
}

/// The CPU time and the wall time, without downloads.
fn build(project: &Path, dependencies: &str, call: &str, profile: &str) -> Result<[f64; 2]> {
    _ = fs::remove_dir_all(project);
    fs::create_dir_all(project.join("src"))?;
    let package = "[package]\nname = \"user\"\nedition = \"2024\"\n[workspace]\n[dependencies]\n";
    fs::write(project.join("Cargo.toml"), [package, dependencies].concat())?;
    let main = format!("fn main() {{ assert!({call}.is_ok()) }}");
    fs::write(project.join("src/main.rs"), main)?;
    let cargo = |arguments: &[&str]| {
        let mut command = Command::new("cargo");
        command.args(arguments).arg("--quiet").current_dir(project);
        // Cargo would build lindworm incrementally for its path, as it never does from git or a registry.
        command.env("CARGO_INCREMENTAL", "0");
        measure::run(command.env("CARGO_TARGET_DIR", "target"))
    };
    cargo(&["fetch"])?;
    let start = Instant::now();
    let cost = cargo(&["build", "--profile", profile])?;
    let times = [cost.seconds, start.elapsed().as_secs_f64()];
    cargo(&["run", "--profile", profile])?;
    fs::remove_dir_all(project)?;
    Ok(times)
}
