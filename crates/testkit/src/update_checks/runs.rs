//! Runs the tool as a test's `RUN` lines say.

use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};

use super::options::Options;
use super::output::Output;
use crate::runner::script;
use crate::runner::substitute::{Quoting, fill_paths, pipeline_stages};

/// One `RUN` line of the form `... | tool ... | FileCheck ...`.
pub struct Run {
    pub prefixes: Vec<String>,
    pub output: Output,
}

pub fn run_all(
    path: &Path,
    text: &str,
    options: &Options,
    default_tool: &[String],
    warnings: &mut Vec<String>,
) -> Result<Vec<Run>, String> {
    let program = match &options.tool_binary {
        Some(binary) => std::slice::from_ref(binary),
        None if options.tool == "opt" => default_tool,
        None => std::slice::from_ref(&options.tool),
    };
    let program: Vec<_> = program
        .iter()
        .map(|word| Quoting::default().protect(word))
        .collect();
    let scratch = tempfile::tempdir().map_err(|error| error.to_string())?;
    let lines = script::parse(text)?;
    if !lines.iter().any(|it| it.keyword == "RUN") {
        return Err("it has no RUN line, so it is not a test".into());
    }
    let mut runs = Vec::new();
    for line in lines.iter().filter(|it| it.keyword == "RUN") {
        let guarded = regex!(r"^%if .*?%\{(.*?)%\}").captures(&line.text);
        let command = guarded.as_ref().map_or(&*line.text, |parts| &parts[1]);
        let Some(parts) = Parts::of(command, &options.tool) else {
            let (number, tool) = (line.number, &options.tool);
            warnings.push(format!(
                "skipped line {number}, which is not `{tool} ... | FileCheck ...`"
            ));
            continue;
        };
        let fill = |command: &str| fill_paths(command, path, scratch.path());
        let mut input = path.to_owned();
        if !parts.preparation.is_empty() {
            let prepared = shell("", &fill(&parts.preparation), path)?;
            input = scratch.path().join("input");
            std::fs::write(&input, prepared).map_err(|error| error.to_string())?;
        }
        let arguments = regex!(r"(<\s*)?%s(\s|$)").replace_all(parts.arguments, "");
        let command = format!("{} {}", program.join(" "), fill(arguments.trim()));
        // With `exec`, a signal that kills the tool is reported as that.
        let printed = shell("exec ", &command, &input)?;
        runs.push(Run {
            prefixes: prefixes(parts.filecheck),
            output: Output::parse(&String::from_utf8_lossy(&printed), options),
        });
    }
    Ok(runs)
}

struct Parts<'a> {
    preparation: String,
    arguments: &'a str,
    filecheck: &'a str,
}

impl<'a> Parts<'a> {
    fn of(command: &'a str, tool: &str) -> Option<Self> {
        let stages = pipeline_stages(command);
        let [preparation @ .., tool_stage, filecheck] = &stages[..] else {
            return None;
        };
        let after = |stage: &'a str, name: &str| {
            let stage = stage.strip_prefix("lindworm ").unwrap_or(stage);
            let rest = stage.strip_prefix(name)?;
            rest.starts_with(char::is_whitespace).then_some(rest)
        };
        Some(Self {
            preparation: preparation.join(" | "),
            arguments: after(tool_stage, tool)?,
            filecheck: after(filecheck, "FileCheck")?,
        })
    }
}

fn prefixes(arguments: &str) -> Vec<String> {
    let lists = regex!(r#"-check-prefix(?:es)?[= ]+["']?([-\w,]+)"#).captures_iter(arguments);
    let each = lists
        .filter_map(|parts| parts.get(1))
        .flat_map(|list| list.as_str().split(','));
    let named: Vec<_> = each.map(String::from).collect();
    if named.is_empty() {
        vec!["CHECK".into()]
    } else {
        named
    }
}

/// What a command prints. Its standard error passes through.
fn shell(lead: &str, command: &str, input: &Path) -> Result<Vec<u8>, String> {
    let done = Command::new("bash")
        .args(["-o", "pipefail", "-c"])
        .arg(crate::text::to_name(&format!("{lead}{command}")))
        .stdin(File::open(input).map_err(|error| error.to_string())?)
        .stderr(Stdio::inherit())
        .output()
        .map_err(|error| format!("cannot start bash: {error}"))?;
    if !done.status.success() {
        return Err(format!("`{command}` ended with {}", done.status));
    }
    Ok(done.stdout)
}
