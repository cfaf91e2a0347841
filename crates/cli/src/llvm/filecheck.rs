//! `FileCheck`

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use lindworm_ir::{Error, Result};
use lindworm_testkit::filecheck::{self, Dump, DumpFilter, Options, Verdict};

use crate::files::{self, Input};
use crate::report;

const LEGEND: &str = "\
In the annotated input:
  L:       is line L of the input
  T:L      is what the directive of type T on line L of the checks found
  T:L'N    is its Nth result, if it has several
  T:impN   is what the Nth -implicit-check-not found
  ^~~      marks a good match (with -v)
  !~~      marks a bad one: on the wrong line, excluded, or overlapping (with -vv)
  X~~      marks the range that was searched in vain
  ?        marks what the directive may have meant
  . . .    stands for lines that -dump-input-filter and -dump-input-context leave out
";

/// In rising order: of several, the one that shows most counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
enum When {
    Never,
    Fail,
    Always,
    Help,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
enum Lines {
    Error,
    Annotation,
    AnnotationFull,
    All,
}

/// Matches a text against the CHECK lines of a file. FILECHECK_OPTS holds more flags.
#[derive(clap::Parser)]
#[command(name = "FileCheck")]
struct Arguments {
    /// The file with the directives
    check_file: Option<PathBuf>,

    /// The text to check; `-` is standard input
    #[arg(long, value_name = "FILE", default_value = "-")]
    input_file: PathBuf,

    /// The words that start directives [default: CHECK]
    #[arg(
        long,
        visible_alias = "check-prefix",
        value_name = "WORDS",
        value_delimiter = ','
    )]
    check_prefixes: Vec<String>,

    /// The words that disable the rest of their line [default: COM,RUN]
    #[arg(long, value_name = "WORDS", value_delimiter = ',')]
    comment_prefixes: Vec<String>,

    /// Define a variable: -DNAME=text or -D#NAME=expression
    #[arg(short = 'D', value_name = "DEFINITION")]
    definitions: Vec<String>,

    /// A pattern that may appear nowhere between the matches
    #[arg(long, value_name = "PATTERN")]
    implicit_check_not: Vec<String>,

    /// Let a prefix have no directive
    #[arg(long)]
    allow_unused_prefixes: bool,

    /// Let the input be empty
    #[arg(long)]
    allow_empty: bool,

    /// Let the matches of -DAG directives overlap
    #[arg(long)]
    allow_deprecated_dag_overlap: bool,

    /// Match spaces and tabs exactly
    #[arg(long)]
    strict_whitespace: bool,

    /// Make each pattern cover a whole line
    #[arg(long)]
    match_full_lines: bool,

    /// Match letters in either case
    #[arg(long)]
    ignore_case: bool,

    /// Make each -LABEL clear the variables that do not start with `$`
    #[arg(long)]
    enable_var_scope: bool,

    /// When to show the annotated input [default: fail]
    #[arg(long, value_name = "WHEN")]
    dump_input: Vec<When>,

    /// Which of its lines to show [default: error, or all if it is always shown]
    #[arg(long, value_name = "LINES")]
    dump_input_filter: Vec<Lines>,

    /// How many lines to show around those [default: 5]
    #[arg(long, value_name = "N")]
    dump_input_context: Vec<usize>,

    /// Report good matches too
    #[arg(short)]
    verbose: bool,

    /// Also report absent -NOT patterns and discarded matches
    #[arg(long)]
    vv: bool,

    /// Accepted for LLVM's sake: the report is plain text
    #[arg(long)]
    color: bool,
}

pub fn main(words: &[OsString]) -> ExitCode {
    let from_environment = std::env::var("FILECHECK_OPTS").ok();
    let first = from_environment.and_then(|flags| shlex::split(&flags));
    let first = first.into_iter().flatten().map(OsString::from);
    let words: Vec<_> = first.chain(words.iter().cloned()).collect();
    match super::flags::parse(&words).map(check) {
        Ok(Ok(Verdict::Passed)) => ExitCode::SUCCESS,
        Ok(Ok(Verdict::Mismatch)) => ExitCode::FAILURE,
        Ok(Ok(_)) => ExitCode::from(2),
        Ok(Err(error)) => {
            report(format_args!("{error}\n"));
            ExitCode::from(2)
        }
        Err(status) => status,
    }
}

fn check(arguments: Arguments) -> Result<Verdict> {
    if arguments.dump_input.contains(&When::Help) {
        files::print(LEGEND)?;
        return Ok(Verdict::Passed);
    }
    let path = arguments.check_file.as_ref();
    let checks = Input::open(path.ok_or_else(|| Error::new("<check-file> not specified"))?)?;
    let input = Input::open(&arguments.input_file)?;
    let mut options = options(arguments);
    options.checks_name.clone_from(&checks.name);
    options.input_name.clone_from(&input.name);
    let outcome = filecheck::check(checks.bytes(), input.bytes(), &options);
    report(format_args!("{}", outcome.text));
    Ok(outcome.verdict)
}

fn options(arguments: Arguments) -> Options {
    let mut options = Options::default();
    options.prefixes = arguments.check_prefixes;
    options.comment_prefixes = arguments.comment_prefixes;
    options.definitions = arguments.definitions;
    options.implicit_check_not = arguments.implicit_check_not;
    options.allow_unused_prefixes = arguments.allow_unused_prefixes;
    options.allow_empty = arguments.allow_empty;
    options.allow_dag_overlap = arguments.allow_deprecated_dag_overlap;
    options.strict_whitespace = arguments.strict_whitespace;
    options.match_full_lines = arguments.match_full_lines;
    options.ignore_case = arguments.ignore_case;
    options.enable_var_scope = arguments.enable_var_scope;
    options.verbosity = if arguments.vv {
        2
    } else {
        arguments.verbose.into()
    };
    options.dump = match arguments.dump_input.iter().max() {
        Some(When::Never) => Dump::Never,
        Some(When::Always) => Dump::Always,
        _ => Dump::Fail,
    };
    options.dump_filter = arguments
        .dump_input_filter
        .iter()
        .max()
        .map(|lines| match lines {
            Lines::Error => DumpFilter::Error,
            Lines::Annotation => DumpFilter::Annotation,
            Lines::AnnotationFull => DumpFilter::AnnotationFull,
            Lines::All => DumpFilter::All,
        });
    if let Some(&context) = arguments.dump_input_context.iter().max() {
        options.dump_context = context;
    }
    options
}
