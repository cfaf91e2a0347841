//! Programs that Go refuses, and installations that cannot serve.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::{compiler, run, saved, transcript};

/// Each is a second line, with the column and the start of its error.
const WRONG_LINES: &[(&str, &str)] = &[
    ("import \"os\"", "8: \\\"os\\\" imported and not used"),
    ("import \"C\"", "8: cgo is not supported"),
    ("import \"internal/abi\"", "8: use of internal package"),
    (
        "import \"runtime\"; var _ = runtime.CPUProfile",
        "35: runtime.CPUProfile is undefined or not supported",
    ),
    ("var é, x = 1, y", "16: undefined: y"),
    (
        "var x int = 1.5",
        "13: cannot use 1.5 (untyped float constant) as int",
    ),
    (
        "const c int8 = 100; var x = c * 2",
        "29: the constant overflows int8",
    ),
    (
        "var a int; var b uint; var c = a + b",
        "32: mismatched types int and uint",
    ),
    (
        "var e error = 1",
        "15: cannot use a value of type int as error",
    ),
    ("type T struct{ t [1]T }", "6: invalid recursive type T"),
    (
        "var a int = f(); func f() int { return a }",
        "5: initialization cycle for a",
    ),
    ("var m map[[]int]int", "7: invalid map key type []int"),
    (
        "var m map[int]struct{ x int }; func f() { m[0].x = 1 }",
        "43: cannot assign",
    ),
    (
        "var big [1 << 40]int; func init() { big[0]++ }",
        "5: package-level variables of more than 1 GiB",
    ),
    (
        "func f() { x := 1; func() { x = 2 }() }",
        "12: declared and not used: x",
    ),
    ("func f() int { for { break } }", "30: missing return"),
    ("func f() { goto l; x := 1; l: _ = x }", "12: goto l jumps"),
    ("func f() { _: goto _ }", "15: label _ not defined"),
    ("var s = \"abc\"[2:1]", "9: the constant bounds"),
    ("type T *struct{ T }", "17: an embedded field cannot"),
    ("var init = 1", "5: init must be a function"),
    ("func f() { f(1) }", "14: too many arguments"),
    ("func f() { a, b := f() }", "20: this call has no value"),
    ("var f func(n, n int)", "15: n redeclared"),
    (
        "var _ = map[any]bool{7: true, 7: false}",
        "31: duplicate key 7",
    ),
    ("var _ = make([]int, 4, 2)", "9: the length is larger"),
    (
        "func f(v any) { switch u := v.(type) {} }",
        "24: declared and not used: u",
    ),
    ("func f(c <-chan int) { c <- 1 }", "24: cannot send"),
    (
        "func f[T ~int](T) {}; func g() { f(\"\") }",
        "34: string does not satisfy",
    ),
    ("func f[T any]() { f() }", "19: cannot infer T"),
    ("func f[T any](x T) { f(&x) }", "22: instantiation cycle"),
    (
        "func f[T any](a, b T) bool { return a == b }",
        "37: values of type T cannot be compared",
    ),
    ("var _ comparable", "7: cannot use type comparable outside"),
    ("func f()", "6: missing function body"),
];

#[test]
#[ignore = "needs Go 1.26"]
fn errors_name_their_place() {
    for (line, message) in WRONG_LINES {
        let shown = run(format!("package main\n{line}\nfunc main() {{}}\n"));
        let start = format!("-- status 1, and on standard error:\nmain.go:2:{message}");
        assert!(shown.starts_with(&start), "{line}: {shown}");
    }
}

#[test]
#[ignore = "needs Go 1.26"]
fn ten_errors_are_shown_in_order() {
    let shown = run(format!(
        "package main\nfunc main() {{\n{}}}",
        "wrong()\n".repeat(12)
    ));
    let lines =
        String::from_iter((3..13).map(|line| format!("main.go:{line}:1: undefined: wrong\n")));
    assert!(
        shown.ends_with(&format!(":\n{lines}too many errors\n")),
        "{shown}"
    );
}

#[test]
fn a_missing_or_other_go_is_named() {
    let directory = saved("package main\nfunc main() {}");
    let complaint = || {
        let mut command = compiler(&["run", "main.go"]);
        transcript(
            &command
                .env("GOROOT", directory.path())
                .current_dir(&directory)
                .output()
                .unwrap(),
        )
    };
    assert!(complaint().contains("install Go 1.26"));
    let go = directory.path().join("bin/go");
    fs::create_dir(go.parent().unwrap()).unwrap();
    fs::write(&go, "#!/bin/sh\n[ $1 = env ] && echo go1.19.8").unwrap();
    fs::set_permissions(go, fs::Permissions::from_mode(0o755)).unwrap();
    assert!(complaint().contains("the library of go1.19.8 is not supported; install Go 1.26"));
}
