//! Reads the API's declarations, and writes the functions that C calls and the headers for them.
//!
//! A declaration is a `pub fn LLVM...` in `src/api`, a row of a `family!` there, or a line of
//! `declarations/missing.txt`. `src/ffi/mod.rs` says what its types mean.

mod declarations;
mod exports;
mod headers;
mod passing;
mod types;

use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() {
    for input in ["src/api", "declarations"] {
        println!("cargo::rerun-if-changed={input}");
    }
    // The tests load C programs that call the library in the test's own process.
    println!("cargo::rustc-link-arg-tests=-rdynamic");

    let types = types::Types::read();
    let functions = declarations::read_api();
    let missing = declarations::read_missing();
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    write(&out.join("types.rs"), &types.in_rust());
    write(
        &out.join("exports.rs"),
        &exports::write(&functions, &missing),
    );
    for (name, text) in headers::write(&types, &functions, &missing) {
        write(&out.join("include").join(name), &text);
    }
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).expect("an input can be read")
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().expect("a folder")).expect("a folder can be made");
    fs::write(path, text).expect("an output can be written");
}

/// The lines of a table that are neither empty nor comments.
fn rows(table: &str) -> impl Iterator<Item = &str> {
    let is_row = |line: &&str| !line.is_empty() && !line.starts_with('#');
    table.lines().filter(is_row)
}
