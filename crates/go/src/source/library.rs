//! The library's source, which is embedded.

/// The packages that a program may import, and `runtime`, which only they may.
pub const PACKAGES: [(&str, &[&str]); 7] = [
    (
        "runtime",
        &[
            include_str!("../../packages/runtime/host.go"),
            include_str!("../../packages/runtime/panic.go"),
            include_str!("../../packages/runtime/print.go"),
            include_str!("../../packages/runtime/types.go"),
        ],
    ),
    ("errors", &[include_str!("../../packages/errors/errors.go")]),
    (
        "fmt",
        &[
            include_str!("../../packages/fmt/format.go"),
            include_str!("../../packages/fmt/print.go"),
            include_str!("../../packages/fmt/value.go"),
        ],
    ),
    ("math", &[include_str!("../../packages/math/math.go")]),
    ("os", &[include_str!("../../packages/os/os.go")]),
    (
        "strconv",
        &[include_str!("../../packages/strconv/strconv.go")],
    ),
    (
        "strings",
        &[include_str!("../../packages/strings/strings.go")],
    ),
];
