//! Runs `lindworm-go` on the programs in `programs/`, and on faulty ones.

mod files;
mod limits;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

fn compiler(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lindworm-go"));
    command
        .args(arguments)
        .env_remove("LINDWORM_GO_HEAP")
        .env_remove("LINDWORM_GO_STRESS");
    command
}

fn program(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/programs")
        .join(name)
}

/// All that a run shows, as an `.expected` file has it. Go's own backtrace is left out.
fn transcript(output: &Output) -> String {
    let mut text = output.stdout.escape_ascii().to_string();
    if !output.status.success() || !output.stderr.is_empty() {
        let errors = output.stderr.escape_ascii().to_string();
        text += &format!(
            "-- status {}, and on standard error:\\n",
            output.status.code().unwrap_or(-1)
        );
        text += errors.split("\\ngoroutine ").next().unwrap();
    }
    text.replace("\\n", "\n")
}

fn assert_runs_right(source: &Path, command: &mut Command) {
    let expected = fs::read(source.with_extension("expected"))
        .unwrap()
        .escape_ascii()
        .to_string();
    assert_eq!(
        transcript(&command.output().unwrap()),
        expected.replace("\\n", "\n"),
        "{command:?}"
    );
}

fn for_each_program(mut check: impl FnMut(&Path)) {
    let paths = fs::read_dir(program(""))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let sources =
        Vec::from_iter(paths.filter(|path| path.extension().is_some_and(|it| it == "go")));
    assert!(sources.len() > 20);
    sources.iter().for_each(|source| check(source));
}

/// A directory that holds `main.go`.
fn saved(source: impl AsRef<[u8]>) -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("main.go"), source).unwrap();
    directory
}

fn run(source: impl AsRef<[u8]>) -> String {
    let directory = saved(source);
    transcript(
        &compiler(&["run", "main.go"])
            .current_dir(&directory)
            .output()
            .unwrap(),
    )
}

#[test]
fn programs_run_with_debug_information() {
    for_each_program(|source| {
        assert_runs_right(source, compiler(&["run", "-O0", "-g"]).arg(source))
    });
}

#[test]
fn programs_survive_stress_unoptimized() {
    for_each_program(|source| {
        assert_runs_right(
            source,
            compiler(&["run", "-O0"])
                .arg(source)
                .env("LINDWORM_GO_STRESS", "1"),
        )
    });
}

#[test]
fn optimized_executables_run_with_and_without_stress() {
    let directory = tempfile::tempdir().unwrap();
    let executable = directory.path().join("program");
    for_each_program(|source| {
        assert!(
            compiler(&["build", "-O2", "-o"])
                .args([&executable, source])
                .status()
                .unwrap()
                .success()
        );
        for stress in ["0", "1"] {
            assert_runs_right(
                source,
                Command::new(&executable).env("LINDWORM_GO_STRESS", stress),
            );
        }
    });
}

#[test]
fn optimized_code_runs_in_the_jit_with_a_small_heap() {
    let source = program("collection.go");
    assert_runs_right(
        &source,
        compiler(&["run", "-O2"])
            .arg(&source)
            .env("LINDWORM_GO_HEAP", "4K"),
    );
    let output = compiler(&["run"])
        .arg(&source)
        .env("LINDWORM_GO_HEAP", "much")
        .output()
        .unwrap();
    assert!(transcript(&output).contains("LINDWORM_GO_HEAP must be a size"));
}

#[test]
#[ignore = "needs Go"]
fn go_prints_what_is_expected() {
    let directory = tempfile::tempdir().unwrap();
    let executable = directory.path().join("program");
    for_each_program(|source| {
        let mut go = Command::new("go");
        go.args(["build", "-o"])
            .args([&executable, source])
            .env("GOCACHE", directory.path().join("cache"));
        assert!(go.status().unwrap().success());
        assert_runs_right(source, &mut Command::new(&executable));
    });
}

#[test]
fn errors_name_their_place() {
    for (line, message) in [
        ("func f() { go f() }", "2:12: goroutines are not supported"),
        ("var c chan int", "2:7: channels are not supported"),
        ("func f[T any](x T) {}", "2:7: generics are not supported"),
        (
            "import \"sync\"",
            "2:8: package \\\"sync\\\" is not supported",
        ),
        (
            "import \"runtime\"",
            "2:8: package \\\"runtime\\\" is not supported",
        ),
        (
            "import \"os\"; var _ = os.Open",
            "2:25: os.Open is undefined or not supported",
        ),
        ("import \"os\"", "2:8: imported and not used"),
        ("var é, x = 1, y", "2:16: undefined: y"),
        (
            "var x int = 1.5",
            "2:13: cannot use 1.5 (untyped float constant) as int",
        ),
        (
            "const c int8 = 100; var x = c * 2",
            "2:29: the constant overflows int8",
        ),
        (
            "var a int; var b uint; var c = a + b",
            "2:32: mismatched types int and uint",
        ),
        (
            "var e error = 1",
            "2:15: cannot use a value of type int as error",
        ),
        ("type T struct{ t [1]T }", "2:6: invalid recursive type T"),
        (
            "var a int = f(); func f() int { return a }",
            "2:5: initialization cycle for a",
        ),
        ("var m map[[]int]int", "2:10: invalid map key type []int"),
        (
            "var m map[int]struct{ x int }; func f() { m[0].x = 1 }",
            "2:43: cannot assign",
        ),
        (
            "var big [1 << 40]int",
            "2:9: types of more than 1 GiB are not supported",
        ),
        (
            "func f() { x := 1; x = 2 }",
            "2:12: x declared but not used",
        ),
        ("func f() int { for { break } }", "2:30: missing return"),
        (
            "func f() { goto l; x := 1; l: _ = x }",
            "2:12: goto l jumps",
        ),
        ("func f() { _: goto _ }", "2:15: label _ not defined"),
        (
            "func f() { for ; ; x := 1 { _ = x } }",
            "2:22: cannot declare",
        ),
        ("var s = \"abc\"[2:1]", "2:9: the constant bounds"),
        ("type T *struct{ T }", "2:15: cannot embed a pointer"),
        ("var init = 1", "2:5: init must be a function"),
        ("func f() { f(1) }", "2:12: too many arguments"),
        ("func f() { a, b := f() }", "2:20: this call has no value"),
        ("else", "2:1: syntax error"),
        ("var x = )", "2:10: syntax error"),
    ] {
        let shown = run(format!("package main\n{line}\nfunc main() {{}}\n"));
        let start = format!("-- status 1, and on standard error:\nmain.go:{message}");
        assert!(shown.starts_with(&start), "{line}: {shown}");
    }
}

#[test]
fn garbage_is_freed() {
    let directory = saved(
        "package main
        var last []int
        func main() { for i := 0; i < 2000; i++ { last = make([]int, 1<<17) } }",
    );
    let mut shell = Command::new("sh");
    shell.args([
        "-c",
        "ulimit -d 500000 && \"$0\" run main.go",
        env!("CARGO_BIN_EXE_lindworm-go"),
    ]);
    assert_eq!(
        transcript(&shell.current_dir(&directory).output().unwrap()),
        ""
    );
}

#[test]
fn endless_recursion_is_a_fatal_error() {
    let shown = run(
        "package main\nfunc f(a [4000]int) int { return f(a) + 1 }\nfunc main() { f([4000]int{}) }",
    );
    assert_eq!(
        shown,
        "-- status 2, and on standard error:\nfatal error: stack overflow\n"
    );
}

#[test]
fn a_package_has_many_files_and_a_program_has_arguments() {
    let directory = saved("package main\nimport (\"os\")\nfunc main() { show(os.Args[1:]) }");
    let other = "package main\nimport . \"fmt\"\nfunc show(all []string) { Println(all) }";
    fs::write(directory.path().join("show.go"), other).unwrap();
    let mut command = compiler(&["run", "main.go", "show.go", "--", "a", "-b"]);
    assert_eq!(
        transcript(&command.current_dir(&directory).output().unwrap()),
        "[a -b]\n"
    );
}

const BY_VALUE: &str = "package main
type Span struct { low, high float64; count int32 }
func widen(s Span, name string) float64 {
    return s.high + float64(len(name))
}
func main() { n := 0; println(func() float64 { n++; return widen(Span{1, 2, 3}, \"ab\") }()) }
";

#[test]
fn the_ir_has_byval_and_nest_and_outlives_a_failed_build() {
    let directory = saved(BY_VALUE);
    let build = || {
        compiler(&["build", "--emit-llvm", "main.go"])
            .current_dir(&directory)
            .output()
            .unwrap()
    };
    assert!(build().status.success());
    fs::write(directory.path().join("main.go"), "package main").unwrap();
    assert!(!build().status.success());
    let ir = fs::read_to_string(directory.path().join("main.ll")).unwrap();
    assert!(ir.contains("@main.widen(ptr byval("), "{ir}");
    assert!(
        ir.contains("@main.main.func1(ptr addrspace(1) nest"),
        "{ir}"
    );
}

#[test]
#[ignore = "needs gdb"]
fn gdb_shows_a_parameter_that_is_passed_by_value() {
    let directory = saved(BY_VALUE);
    assert!(
        compiler(&["build", "-g", "main.go"])
            .current_dir(&directory)
            .status()
            .unwrap()
            .success()
    );
    let mut gdb = Command::new("gdb");
    gdb.args([
        "-batch",
        "-nx",
        "-ex",
        "break main.go:4",
        "-ex",
        "run",
        "-ex",
        "print s",
        "-ex",
        "print name.len",
        "./main",
    ]);
    let shown = transcript(
        &gdb.current_dir(&directory)
            .env_remove("DEBUGINFOD_URLS")
            .output()
            .unwrap(),
    );
    assert!(
        shown.contains("$1 = {low = 1, high = 2, count = 3}\n$2 = 2"),
        "{shown}"
    );
}
