//! Runs `lindworm-go` on the programs in `programs/`, and on faulty ones.

mod errors;
mod files;
mod limits;
mod modules;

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

/// Under stress, every third allocation collects.
fn assert_executables_run_right(flags: &[&str]) {
    let directory = tempfile::tempdir().unwrap();
    let executable = directory.path().join("program");
    for_each_program(|source| {
        assert!(
            compiler(&["build", "-o"])
                .args([&executable, source])
                .args(flags)
                .status()
                .unwrap()
                .success()
        );
        for stress in ["0", "3"] {
            assert_runs_right(
                source,
                Command::new(&executable).env("LINDWORM_GO_STRESS", stress),
            );
        }
    });
}

#[test]
#[ignore = "needs Go 1.26"]
fn unoptimized_executables_run_with_and_without_stress() {
    assert_executables_run_right(&["-O0", "-g"]);
}

#[test]
#[ignore = "needs Go 1.26"]
fn optimized_executables_run_with_and_without_stress() {
    assert_executables_run_right(&["-O2"]);
}

#[test]
#[ignore = "needs Go 1.26"]
fn a_server_runs_a_program_for_its_client() {
    let source = program("../system.go");
    assert_runs_right(&source, compiler(&["run"]).arg(&source));
}

#[test]
#[ignore = "needs Go 1.26"]
fn a_hundred_thousand_goroutines_wait_at_once() {
    let shown = run("package main
        func main() {
            first := make(chan int); last := first
            for range 100_000 { from, to := last, make(chan int); go func() { to <- 1 + <-from }(); last = to }
            first <- 0
            println(<-last)
        }");
    assert!(shown.ends_with("\n100000\n"), "{shown}");
}

#[test]
#[ignore = "needs Go 1.26"]
fn a_panic_shows_its_functions_and_lines() {
    let directory = saved(
        "package main\ntype T []int\nfunc (t T) at(i int) int {\nreturn t[i]\n}\nfunc main() {\nT{}.at(3)\n}",
    );
    let output = compiler(&["run", "main.go"])
        .current_dir(&directory)
        .output()
        .unwrap();
    let path = directory.path().canonicalize().unwrap().join("main.go");
    let frames = format!(
        "main.T.at(...)\n\t{0}:4\nmain.main(...)\n\t{0}:7\n",
        path.display()
    );
    let expected =
        "panic: runtime error: index out of range [3] with length 0\n\ngoroutine 1 [running]:\n";
    assert_eq!(
        String::from_utf8_lossy(&output.stderr),
        format!("{expected}{frames}")
    );
}

#[test]
#[ignore = "needs Go 1.26"]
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
#[ignore = "needs Go 1.26"]
fn go_prints_what_is_expected() {
    let directory = tempfile::tempdir().unwrap();
    let executable = directory.path().join("program");
    for_each_program(|source| {
        let mut go = Command::new("go");
        go.args(["build", "-o"]).args([&executable, source]);
        assert!(go.status().unwrap().success());
        assert_runs_right(source, &mut Command::new(&executable));
    });
}

#[test]
#[ignore = "needs Go 1.26"]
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
#[ignore = "needs Go 1.26"]
fn endless_recursion_is_a_fatal_error() {
    let shown = run(
        "package main\nfunc f(a [4000]int) int { return f(a) + 1 }\nfunc main() { go f([4000]int{}); select {} }",
    );
    assert_eq!(
        shown,
        "-- status 2, and on standard error:\nfatal error: stack overflow\n"
    );
}

#[test]
#[ignore = "needs Go 1.26"]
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
#[ignore = "needs Go 1.26 and gdb"]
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
