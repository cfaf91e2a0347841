//! `lindworm-go test`: builds a program of each package's tests, runs it, and prints as `go test` does.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use clap::Args;

use crate::Outcome;
use crate::compile::Flags;
use crate::source::{Request, Tested};

/// The flags that Go spells with one dash.
pub const LONG_FLAGS: [&str; 11] = [
    "bench",
    "benchmem",
    "benchtime",
    "count",
    "failfast",
    "list",
    "run",
    "short",
    "skip",
    "tags",
    "timeout",
];

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    flags: Flags,
    /// Show each test, and all that it logs
    #[arg(short)]
    verbose: bool,
    /// Tell long tests to be short
    #[arg(long)]
    short: bool,
    /// Run only the tests and examples that match
    #[arg(long, value_name = "PATTERN")]
    run: Option<String>,
    /// Leave out those that match
    #[arg(long, value_name = "PATTERN")]
    skip: Option<String>,
    /// Only name those that match
    #[arg(long, value_name = "PATTERN")]
    list: Option<String>,
    /// Run the benchmarks that match
    #[arg(long, value_name = "PATTERN")]
    bench: Option<String>,
    /// How long or how often to run each benchmark, such as 2s or 100x
    #[arg(long, value_name = "TIME")]
    benchtime: Option<String>,
    /// Show what benchmarks allocate
    #[arg(long)]
    benchmem: bool,
    /// Run everything this many times
    #[arg(long, value_name = "NUMBER")]
    count: Option<String>,
    /// Start no test after one has failed
    #[arg(long)]
    failfast: bool,
    /// Panic when a package's tests have taken this long
    #[arg(long, value_name = "TIME", default_value = "10m")]
    timeout: Option<String>,
    /// Folders, import paths, or patterns such as ./... [default: the package in this folder]
    packages: Vec<String>,
    /// The tests' own arguments
    #[arg(last = true)]
    arguments: Vec<OsString>,
}

impl Options {
    fn test_flags(&self) -> impl Iterator<Item = String> {
        let switches = [
            ("v", self.verbose),
            ("short", self.short),
            ("benchmem", self.benchmem),
            ("failfast", self.failfast),
            ("paniconexit0", true),
        ];
        let settings = [
            ("run", &self.run),
            ("skip", &self.skip),
            ("list", &self.list),
            ("bench", &self.bench),
            ("benchtime", &self.benchtime),
            ("count", &self.count),
            ("timeout", &self.timeout),
        ];
        let settings = settings
            .into_iter()
            .filter_map(|(name, value)| Some(format!("-test.{name}={}", value.as_ref()?)));
        switches
            .into_iter()
            .filter(|it| it.1)
            .map(|it| format!("-test.{}", it.0))
            .chain(settings)
    }

    /// Otherwise only a package that fails shows its output.
    fn shows_everything(&self) -> bool {
        self.verbose || self.packages.is_empty() || self.bench.is_some() || self.list.is_some()
    }
}

/// Says whether all passed.
pub fn test(options: &Options) -> Outcome<bool> {
    let patterns = Vec::from_iter(options.packages.iter().map(String::as_str));
    let mut has_passed = true;
    for package in options.flags.toolchain()?.tested(if patterns.is_empty() {
        &["."]
    } else {
        &patterns
    })? {
        let outcome = match package.has_tests {
            true => test_package(options, &package).unwrap_or_else(|error| {
                _ = writeln!(io::stderr(), "# {}\n{error}", package.path);
                Err(format!("FAIL\t{} [build failed]", package.path))
            }),
            false => Ok(format!("?   \t{}\t[no test files]", package.path)),
        };
        has_passed &= outcome.is_ok();
        writeln!(io::stdout(), "{}", outcome.unwrap_or_else(|line| line))?;
    }
    if !has_passed && !options.packages.is_empty() {
        writeln!(io::stdout(), "FAIL")?;
    }
    Ok(has_passed)
}

/// The line that says how it went, as an error if the tests failed.
fn test_package(options: &Options, package: &Tested) -> Outcome<Result<String, String>> {
    let has_benchmarks = options.bench.is_some() || options.list.is_some();
    let compiled = options.flags.compile(Request::Tests {
        package: &package.path,
        has_benchmarks,
    })?;
    let bytes = options
        .flags
        .executable(compiled.module.as_ref().expect("the tests make a program"))?;
    let (scratch, name) = (
        tempfile::tempdir()?,
        package.path.rsplit('/').next().unwrap_or_default(),
    );
    let program = scratch.path().join(format!("{name}.test"));
    lindworm_output::write(&program, 0o777, |file| file.write_all(&bytes))?;
    let start = Instant::now();
    let (has_passed, output) = run(options, &program, &package.folder)?;
    let summary = format!("{}\t{:.3}s", package.path, start.elapsed().as_secs_f64());
    if !has_passed {
        io::stdout().write_all(&output)?;
        return Ok(Err(format!("FAIL\t{summary}")));
    }
    let is_idle = output.starts_with(b"testing: warning: no tests to run");
    Ok(Ok(format!(
        "ok  \t{summary}{}",
        if is_idle { " [no tests to run]" } else { "" }
    )))
}

/// Whether the tests passed, and what they printed unless that has been shown.
fn run(options: &Options, program: &Path, folder: &Path) -> Outcome<(bool, Vec<u8>)> {
    let (mut command, mut output) = (Command::new(program), Vec::new());
    command
        .args(options.test_flags())
        .args(&options.arguments)
        .current_dir(folder)
        .env("PWD", folder)
        .stdin(Stdio::null());
    if options.shows_everything() {
        return Ok((command.stderr(io::stdout()).status()?.success(), output));
    }
    let (mut reader, writer) = io::pipe()?;
    let mut child = command.stdout(writer.try_clone()?).stderr(writer).spawn()?;
    // It holds the pipe open.
    drop(command);
    reader.read_to_end(&mut output)?;
    Ok((child.wait()?.success(), output))
}
