//! Tells the build scripts of dependents where the source is, as `DEP_LINDWORM_GC_RUNTIME_SOURCE`,
//! so that they can compile it into a runtime for the executables that they make.

fn main() {
    let directory = std::env::var("CARGO_MANIFEST_DIR").expect("cargo sets it");
    println!("cargo::metadata=source={directory}/src");
    println!("cargo::rerun-if-changed=build.rs");
}
