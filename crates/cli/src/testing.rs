//! `lindworm test`, `update-checks` and `remaster`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use lindworm_ir::{Error, Result};
use lindworm_output::signals;
use lindworm_testkit::remaster::Plan;
use lindworm_testkit::runner::Runner;
use lindworm_testkit::update_checks::Updater;

use crate::{conclude, files, llvm, report};

/// What conditions in tests may ask about, besides the host's system and processor.
const FEATURES: [&str; 6] = [
    "lindworm",
    "shell",
    "native",
    "default_triple",
    "x86-registered-target",
    "aarch64-registered-target",
];

fn explain(error: impl ToString) -> Error {
    Error::new(error.to_string())
}

fn this_program() -> Result<PathBuf> {
    std::env::current_exe().map_err(explain)
}

#[derive(clap::Args)]
pub struct Test {
    /// Tests, and folders to search for them
    #[arg(required = true)]
    paths: Vec<PathBuf>,

    /// Run at most this many tests at once [default: one for each processor]
    #[arg(short = 'j', long, value_name = "N")]
    threads: Option<usize>,

    /// Fail a test that takes longer than this
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..))]
    timeout: Option<u64>,

    /// Make a word true in REQUIRES, UNSUPPORTED, XFAIL and %if; may be repeated
    #[arg(long, value_name = "WORD")]
    feature: Vec<String>,

    /// Replace a mark in commands, as in `%cc=clang`; may be repeated
    #[arg(long, value_name = "MARK=TEXT", value_parser = pair)]
    substitute: Vec<(String, String)>,

    /// Let commands call a program by a name, in place of lindworm's; may be repeated
    #[arg(long, value_name = "NAME=PROGRAM", value_parser = pair)]
    tool: Vec<(String, String)>,

    /// The extensions of the tests in folders [default: ll,test]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    extensions: Vec<String>,

    /// Show no progress, only the failures and the totals
    #[arg(short, long)]
    quiet: bool,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let halves = text.split_once('=').filter(|(name, _)| !name.is_empty());
    let (name, value) = halves.ok_or("it needs a name, `=` and a value")?;
    Ok((name.into(), value.into()))
}

pub fn test(arguments: &Test) -> Result<()> {
    let (program, mut runner) = (this_program()?, Runner::new());
    for name in llvm::tool_names().chain(["lindworm"]) {
        runner = runner.tool(name, &program);
    }
    for (name, program) in &arguments.tool {
        runner = runner.tool(name, program);
    }
    for (mark, text) in &arguments.substitute {
        runner = runner.substitution(mark, text);
    }
    let (processor, system) = (std::env::consts::ARCH, std::env::consts::OS);
    let host = [
        format!("system-{system}"),
        format!("target={processor}-unknown-{system}-gnu"),
    ];
    let given = arguments.feature.iter().chain(&host).map(String::as_str);
    runner = given.chain(FEATURES).fold(runner, Runner::feature);
    runner = arguments
        .extensions
        .iter()
        .map(String::as_str)
        .fold(runner, Runner::extension);
    runner = runner
        .stop_when(signals::is_interrupted)
        .substitution("%lli", "lli")
        .threads(arguments.threads.unwrap_or(0));
    if let Some(seconds) = arguments.timeout {
        runner = runner.timeout(Duration::from_secs(seconds));
    }
    let summary = match arguments.quiet {
        true => runner.run(&arguments.paths, &mut std::io::sink()),
        false => runner.run(&arguments.paths, &mut std::io::stdout()),
    };
    let summary = summary.map_err(explain)?;
    files::print(&format!("{summary}\n"))?;
    summary
        .is_success()
        .then_some(())
        .ok_or_else(|| Error::new("some tests failed"))
}

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct UpdateChecks {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<OsString>,
}

/// A file that fails does not stop the others.
pub fn update_checks(UpdateChecks { words }: &UpdateChecks) -> ExitCode {
    if words.iter().any(|word| word == "-h" || word == "--help") {
        return conclude(files::print(&Updater::help()));
    }
    let updater = match updater(words) {
        Ok(updater) => updater,
        Err(message) => {
            report(format_args!("{}\n", message.trim_end()));
            return ExitCode::from(2);
        }
    };
    let mut status = ExitCode::SUCCESS;
    for test in updater
        .tests()
        .iter()
        .take_while(|_| !signals::is_interrupted())
    {
        match updater.update(test) {
            Ok(warnings) => {
                for warning in warnings {
                    report(format_args!("{}: warning: {warning}\n", test.display()));
                }
            }
            Err(error) => {
                report(format_args!("error: failed to update {error}\n"));
                status = ExitCode::FAILURE;
            }
        }
    }
    status
}

fn updater(words: &[OsString]) -> Result<Updater, String> {
    let updater = Updater::new(words).map_err(|error| error.to_string())?;
    if updater.tests().is_empty() {
        return Err("error: name the tests to update".into());
    }
    let program = this_program().map_err(|error| error.to_string())?;
    Ok(updater.default_tool([program, "opt".into()]))
}

#[derive(clap::Args)]
pub struct Remaster {
    /// The folder that LINDWORM_REMASTER named when the tests ran
    folder: PathBuf,

    /// Show the changes, but make none
    #[arg(short = 'n', long)]
    dry_run: bool,
}

pub fn remaster(arguments: &Remaster) -> Result<()> {
    let plan = Plan::read(&arguments.folder).map_err(explain)?;
    match plan.diff().as_str() {
        "" => report(format_args!("there are no edits to apply\n")),
        diff => files::print(diff)?,
    }
    if arguments.dry_run {
        return Ok(());
    }
    signals::holding_interrupts(|| plan.apply()).map_err(explain)
}
