//! The flags, as given and as a file records them after `UTC_ARGS:`.

use clap::{CommandFactory, FromArgMatches};
use regex_lite::Regex;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Globals {
    /// No checks outside functions
    None,
    /// The metadata that the functions refer to
    Smart,
    /// Every variable, attribute group and metadata node
    All,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Filter {
    Keep,
    Drop,
    DropAfter,
}

const FILTERS: [(&str, Filter); 3] = [
    ("filter", Filter::Keep),
    ("filter_out", Filter::Drop),
    ("filter_out_after", Filter::DropAfter),
];

/// Writes tests' CHECK lines from what their RUN lines print.
#[derive(Clone, clap::Parser)]
#[command(
    name = "lindworm update-checks",
    no_binary_name = true,
    args_override_self = true
)]
pub struct Options {
    /// The tests to update
    pub tests: Vec<String>,

    /// The name of the tool in RUN lines
    #[arg(long, value_name = "NAME", default_value = "opt")]
    pub tool: String,

    /// The program to run in its place
    #[arg(long, visible_alias = "opt-binary", value_name = "PROGRAM")]
    pub tool_binary: Option<String>,

    /// The style of the checks; a generated file that records none has 1
    #[arg(long, default_value_t = 6, value_parser = clap::value_parser!(u8).range(1..=6))]
    pub version: u8,

    /// Update only this function
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,

    /// Keep the names of values, and make no variables of them
    #[arg(short, long)]
    pub preserve_names: bool,

    /// Check signatures, as versions from 2 on always do
    #[arg(long)]
    pub function_signature: bool,

    /// Drop attribute groups from the ends of lines
    #[arg(long)]
    pub scrub_attributes: bool,

    /// Check each function's `Function Attrs` comment
    #[arg(long)]
    pub check_attributes: bool,

    /// What to check outside functions [default: smart from version 4 on, and none before]
    #[arg(long, value_name = "WHICH", num_args = 0..=1, default_missing_value = "all")]
    pub check_globals: Option<Globals>,

    /// Check the functions that the tool adds too, and put all checks at the end
    #[arg(long)]
    pub include_generated_funcs: bool,

    /// Check only the lines that match
    #[arg(long, value_name = "REGEX", value_parser = Regex::new, allow_hyphen_values = true)]
    filter: Vec<Regex>,

    /// Do not check the lines that match
    #[arg(long, value_name = "REGEX", value_parser = Regex::new, allow_hyphen_values = true)]
    filter_out: Vec<Regex>,

    /// Do not check a function past its first line that matches
    #[arg(long, value_name = "REGEX", value_parser = Regex::new, allow_hyphen_values = true)]
    filter_out_after: Vec<Regex>,

    /// All three kinds, in the order given.
    #[arg(skip)]
    pub filters: Vec<(Filter, Regex)>,

    /// Check whatever matches one of these by that expression, not by its text
    #[arg(long, value_name = "REGEX", value_parser = Regex::new, num_args = 1..)]
    pub replace_value_regex: Vec<Regex>,

    /// Check only the global variables whose names match one of these
    #[arg(long, value_name = "REGEX", value_parser = Regex::new, num_args = 1..)]
    pub global_value_regex: Vec<Regex>,

    /// Put this before the variables of values whose names, like `%tmp1`, would clash
    #[arg(long, value_name = "PREFIX")]
    pub prefix_filecheck_ir_name: Option<String>,

    /// Name variables afresh, whatever the old checks called them
    #[arg(long)]
    pub reset_variable_names: bool,

    /// Do not list the unused prefixes at the end
    #[arg(long)]
    pub no_generate_body_for_unused_prefixes: bool,

    /// Skip the files whose checks were not generated
    #[arg(short, long)]
    pub update_only: bool,

    /// Update even a file that another script generated
    #[arg(long)]
    pub force_update: bool,

    /// Leave lines as they are, until `UTC_ARGS: --enable`
    #[arg(long, overrides_with = "enable")]
    pub disable: bool,

    /// Undo --disable
    #[arg(long)]
    enable: bool,
}

/// The flags after `UTC_ARGS:` in a line.
pub fn recorded_in(line: &str) -> Vec<String> {
    let flags = line.split_once("UTC_ARGS:").map(|(_, flags)| flags);
    flags.and_then(shlex::split).unwrap_or_default()
}

/// A word that reads back as this text. A backslash is doubled only where it would escape.
fn quoted(text: &str) -> String {
    let mut out = String::from('"');
    for (at, character) in text.char_indices() {
        let escapes = || {
            matches!(
                text.as_bytes().get(at + 1),
                None | Some(b'\\' | b'"' | b'$' | b'`')
            )
        };
        if character == '"' || character == '\\' && escapes() {
            out.push('\\');
        }
        out.push(character);
    }
    out + "\""
}

impl Options {
    pub fn parse(words: &[String]) -> Result<Self, clap::Error> {
        let matches = Self::command().try_get_matches_from(words)?;
        let mut options = Self::from_arg_matches(&matches)?;
        let mut filters = Vec::new();
        for (id, kind) in FILTERS {
            let places = matches.indices_of(id).into_iter().flatten();
            let patterns = matches.get_many::<Regex>(id).into_iter().flatten();
            filters.extend(places.zip(patterns).map(|(place, it)| (place, kind, it)));
        }
        filters.sort_by_key(|filter| filter.0);
        // A flag that is both given and recorded counts once.
        for (_, kind, pattern) in filters {
            let is_same =
                |old: &(Filter, Regex)| (old.0, old.1.as_str()) == (kind, pattern.as_str());
            if !options.filters.iter().any(is_same) {
                options.filters.push((kind, pattern.clone()));
            }
        }
        for patterns in [
            &mut options.replace_value_regex,
            &mut options.global_value_regex,
        ] {
            let mut seen = std::collections::HashSet::new();
            patterns.retain(|pattern| seen.insert(pattern.to_string()));
        }
        Ok(options)
    }

    pub fn globals(&self) -> Globals {
        let default = if self.version < 4 {
            Globals::None
        } else {
            Globals::Smart
        };
        self.check_globals.unwrap_or(default)
    }

    pub fn has_signatures(&self) -> bool {
        self.function_signature || self.version >= 2
    }

    /// What the first line says of the flags that shape the checks.
    pub fn record(&self) -> String {
        let mut words = Vec::new();
        if self.tool != "opt" {
            words.push(format!("--tool {}", self.tool));
        }
        let globals = match self.check_globals {
            Some(Globals::All) if self.version < 4 => "--check-globals",
            Some(Globals::All) => "--check-globals all",
            Some(Globals::Smart) => "--check-globals smart",
            _ => "--check-globals none",
        };
        let switches = [
            (self.preserve_names, "-p"),
            (
                self.function_signature && self.version < 2,
                "--function-signature",
            ),
            (self.scrub_attributes, "--scrub-attributes"),
            (self.check_attributes, "--check-attributes"),
            (self.check_globals.is_some(), globals),
            (self.include_generated_funcs, "--include-generated-funcs"),
            (self.disable, "--disable"),
            (
                self.no_generate_body_for_unused_prefixes,
                "--no-generate-body-for-unused-prefixes",
            ),
        ];
        words.extend(switches.iter().filter(|it| it.0).map(|it| it.1.to_owned()));
        for (kind, pattern) in &self.filters {
            let flag = FILTERS[*kind as usize].0.replace('_', "-");
            words.push(format!("--{flag} {}", quoted(pattern.as_str())));
        }
        for (flag, patterns) in [
            ("--replace-value-regex", &self.replace_value_regex),
            ("--global-value-regex", &self.global_value_regex),
        ] {
            words.extend(patterns.first().map(|_| flag.to_owned()));
            words.extend(patterns.iter().map(|pattern| quoted(pattern.as_str())));
        }
        if let Some(prefix) = &self.prefix_filecheck_ir_name {
            words.push(format!("--prefix-filecheck-ir-name {prefix}"));
        }
        if self.version > 1 {
            words.push(format!("--version {}", self.version));
        }
        match words.join(" ").as_str() {
            "" => String::new(),
            flags => format!(" UTC_ARGS: {flags}"),
        }
    }
}
