//! FileCheck: matches a text against the directives in another, as LLVM 22's does.
//!
//! ```
//! use lindworm_testkit::filecheck::{self, Options, Verdict};
//!
//! let mut options = Options::default();
//! options.prefixes = vec!["X86".into()];
//! options.definitions = vec!["#SIZE=8".into()];
//! let report = filecheck::check("X86: sub $[[#SIZE*0]]", "sub $16, %rsp", &options);
//! assert_eq!(report.verdict, Verdict::Invalid);
//! let report = filecheck::check("X86: sub $[[#mul(SIZE,2)]]", "sub $16, %rsp", &options);
//! assert_eq!(report.verdict, Verdict::Passed);
//! ```

mod directive;
mod dump;
mod matcher;
mod number;
mod pattern;
mod posix;
mod search;
mod source;

use source::Source;

/// How to read directives and report on them. Each field is the flag of a like name.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The words that start directives. With none, `CHECK`.
    pub prefixes: Vec<String>,
    /// The words that disable the rest of their line. With none, `COM` and `RUN`.
    pub comment_prefixes: Vec<String>,
    /// Variables, each as `NAME=text` or `#NAME=expression`.
    pub definitions: Vec<String>,
    /// Patterns that may appear nowhere between the matches.
    pub implicit_check_not: Vec<String>,
    /// A prefix need not have a directive, as long as another has.
    pub allow_unused_prefixes: bool,
    /// The input may be empty.
    pub allow_empty: bool,
    /// The matches of `-DAG` directives may overlap.
    pub allow_dag_overlap: bool,
    /// Runs of spaces and tabs must match exactly.
    pub strict_whitespace: bool,
    /// A pattern must cover a whole line.
    pub match_full_lines: bool,
    /// Letters match in either case.
    pub ignore_case: bool,
    /// Each `-LABEL` clears the variables that do not start with `$`.
    pub enable_var_scope: bool,
    /// At 1, matches are reported too. At 2, so are absent `-NOT`s and discarded matches.
    pub verbosity: u8,
    /// When the report ends with the annotated input.
    pub dump: Dump,
    /// Which lines of the input that shows. Without it, `Error` for [`Dump::Fail`], or else `All`.
    pub dump_filter: Option<DumpFilter>,
    /// How many lines it shows around each of those.
    pub dump_context: usize,
    /// What the report calls the text with the directives.
    pub checks_name: String,
    /// What the report calls the input.
    pub input_name: String,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            prefixes: Vec::new(),
            comment_prefixes: Vec::new(),
            definitions: Vec::new(),
            implicit_check_not: Vec::new(),
            allow_unused_prefixes: false,
            allow_empty: false,
            allow_dag_overlap: false,
            strict_whitespace: false,
            match_full_lines: false,
            ignore_case: false,
            enable_var_scope: false,
            verbosity: 0,
            dump: Dump::Fail,
            dump_filter: None,
            dump_context: 5,
            checks_name: "<checks>".into(),
            input_name: "<input>".into(),
        }
    }
}

/// When to show the annotated input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dump {
    /// Never.
    Never,
    /// After a mismatch.
    Fail,
    /// Always.
    Always,
}

/// Which lines of the annotated input to show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DumpFilter {
    /// Those where an error starts.
    Error,
    /// Those where any annotation starts.
    Annotation,
    /// Those that any annotation covers.
    AnnotationFull,
    /// All of them.
    All,
}

/// How a check ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// The input matches. The command's status is 0.
    Passed,
    /// It does not, or a variable is undefined. The status is 1.
    Mismatch,
    /// The directives or options are wrong, or the input is empty. The status is 2.
    Invalid,
}

/// The outcome of [`check`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// How it ended.
    pub verdict: Verdict,
    /// The diagnostics, and the annotated input if it was due.
    pub text: String,
}

/// Matches `input` against the directives in `checks`.
///
/// Both are taken as bytes, unless a byte order mark says that `checks` is UTF-16.
pub fn check(checks: impl AsRef<[u8]>, input: impl AsRef<[u8]>, options: &Options) -> Report {
    let invalid = |text| Report {
        verdict: Verdict::Invalid,
        text,
    };
    let checks = crate::text::unmarked(checks.as_ref());
    let checks = Source::new(&options.checks_name, &checks, options);
    let script = match directive::read(&checks, options) {
        Ok(script) => script,
        Err(text) => return invalid(text),
    };
    if input.as_ref().is_empty() && !options.allow_empty {
        let name = &options.input_name;
        return invalid(format!("FileCheck error: '{name}' is empty.\n"));
    }
    let input = Source::new(&options.input_name, input.as_ref(), options);
    matcher::run(script, &checks, &input, options)
}

/// Matches `input` against the `CHECK` directives in `checks`.
///
/// # Panics
///
/// With the report, unless it matches.
#[track_caller]
pub fn assert_matches(checks: impl AsRef<[u8]>, input: impl AsRef<[u8]>) {
    let report = check(checks, input, &Options::default());
    assert!(report.verdict == Verdict::Passed, "{}", report.text);
}
