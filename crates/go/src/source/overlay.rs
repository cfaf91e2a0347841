//! Our own Go source, which is embedded.
//!
//! A file in `packages/PATH` joins the standard package of that path. Each of its declarations takes
//! the place of the library's one of the same name, which stays within reach as `go_NAME`.

/// The packages of which nothing comes from the library.
pub const REPLACED: [&str; 4] = [
    "unsafe",
    "runtime",
    "runtime/trace",
    "testing/internal/testdeps",
];

/// What the runtime imports. Other files import only these, and what their packages need anyway.
pub const IMPORTED: [&str; 5] = [
    "internal/runtime/maps",
    "internal/runtime/syscall/linux",
    "internal/strconv",
    "internal/goos",
    "math/bits",
];

/// The path and the text of each file. The build script lists them.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/packages.rs"));

/// The name and the text of each of our files for a package.
pub fn files(package: &str) -> impl Iterator<Item = (String, &'static str)> {
    let own = FILES
        .iter()
        .filter(move |it| it.0.rsplit_once('/').is_some_and(|it| it.0 == package));
    own.map(|&(path, text)| (format!("lindworm-go/{path}"), text))
}
