//! Runs one test.

use std::collections::HashSet;
use std::fs;
use std::io;

use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::script::{self, Line};
use super::substitute::{Quoting, choose_branches, fill_paths};
use super::{Outcome, Runner, Status, condition};
use crate::files::TextFile;
use crate::{system, text};

/// A command that could not start or was killed has not failed in the way that `not` expects.
const NOT: &str = r#"#!/bin/sh
if [ "$1" = --crash ]; then shift; "$@"; [ $? -gt 128 ]; exit; fi
"$@"
status=$?
[ $status -ne 0 ] && [ $status -lt 126 ]
"#;

const COUNT: &str = r#"#!/bin/sh
lines=$(wc -l)
[ $lines -eq "$1" ] || { echo "expected $1 lines, got $lines" >&2; exit 1; }
"#;

/// A folder for the front of the `PATH`.
pub fn tool_folder(tools: &[(String, PathBuf)]) -> io::Result<TempDir> {
    let folder = tempfile::tempdir()?;
    let mut taken = HashSet::new();
    for (name, program) in tools.iter().rev() {
        if taken.insert(name.as_str()) {
            system::link_program(&std::path::absolute(program)?, &folder.path().join(name))?;
        }
    }
    for (name, text) in [("not", NOT), ("count", COUNT)] {
        let path = folder.path().join(name);
        if taken.insert(name) {
            fs::write(&path, text)?;
            system::make_executable(&path)?;
        }
    }
    Ok(folder)
}

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

pub fn run(runner: &Runner, path: &Path, tools: &Path) -> Outcome {
    let broken = |error| (Status::Failed, format!("error: {error}\n"));
    let (status, log) = attempt(runner, path, tools).unwrap_or_else(broken);
    let path = path.into();
    Outcome { path, status, log }
}

fn attempt(runner: &Runner, path: &Path, tools: &Path) -> Fallible<(Status, String)> {
    let lines = script::parse(&TextFile::read(path)?.text)?;
    let conditions = |keyword: &str| -> Result<Vec<bool>, String> {
        let lists = lines.iter().filter(|line| line.keyword == keyword);
        let each = lists.flat_map(|line| line.text.split(',')).map(str::trim);
        each.filter(|text| !text.is_empty())
            .map(|text| Ok(text == "*" || condition::holds(text, &runner.features)?))
            .collect()
    };
    if conditions("REQUIRES")?.contains(&false) || conditions("UNSUPPORTED")?.contains(&true) {
        return Ok((Status::Unsupported, String::new()));
    }
    let should_fail = conditions("XFAIL")?.contains(&true);
    let scratch = tempfile::tempdir()?;
    let script = shell_script(runner, &lines, &std::path::absolute(path)?, scratch.path())?;
    let (passed, log) = run_shell(runner, &script, tools, scratch.path())?;
    let status = match (passed, should_fail) {
        (true, false) => Status::Passed,
        (true, true) => Status::UnexpectedPass,
        (false, false) => Status::Failed,
        (false, true) => Status::ExpectedFailure,
    };
    Ok((status, log))
}

/// One script for all commands, so that `cd` and `export` last. It ends at the first failure.
fn shell_script(runner: &Runner, lines: &[Line], test: &Path, scratch: &Path) -> Fallible<String> {
    let mut substitutions = runner.substitutions.clone();
    let mut script = String::new();
    for Line {
        number,
        keyword,
        text,
    } in lines
    {
        if keyword.ends_with("DEFINE") {
            let malformed = || format!("the {keyword} at line {number} needs `%{{name}} = text`");
            let (mark, value) = text.split_once('=').ok_or_else(malformed)?;
            let (mark, value) = (mark.trim().to_owned(), value.trim().to_owned());
            match substitutions.iter_mut().find(|known| known.0 == mark) {
                Some(known) => known.1 = value,
                // A definition may use earlier ones, so it is expanded before them.
                None => substitutions.insert(0, (mark, value)),
            }
        } else if keyword == "RUN" {
            let expand = |text: String, (mark, value): &(String, String)| text.replace(mark, value);
            let command = substitutions.iter().fold(text.clone(), expand);
            let command = fill_paths(&choose_branches(&command, &runner.features)?, test, scratch);
            let quote = |text: &str| Quoting::default().protect(text);
            let heading = quote(&format!("RUN at line {number}: {command}"));
            script += &format!("echo {heading}\neval {} || exit\n", quote(&command));
        }
    }
    if script.is_empty() {
        return Err("the file has no RUN line".into());
    }
    Ok(script)
}

fn run_shell(
    runner: &Runner,
    script: &str,
    tools: &Path,
    scratch: &Path,
) -> Fallible<(bool, String)> {
    let (script_path, log_path) = (scratch.join(".script"), scratch.join(".log"));
    fs::write(&script_path, text::to_bytes(script))?;
    let mut command = Command::new(runner.timeout.map_or("bash", |_| "timeout"));
    if let Some(limit) = runner.timeout {
        command.args(["-s", "KILL", &limit.as_secs_f64().to_string(), "bash"]);
    }
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = [tools.into()]
        .into_iter()
        .chain(std::env::split_paths(&path));
    let log = fs::File::create(&log_path)?;
    let started = Instant::now();
    let child = command
        .args(["-o", "pipefail"])
        .arg(script_path)
        .env("PATH", std::env::join_paths(folders)?)
        .current_dir(scratch)
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log)
        .spawn()?;
    let status = wait(runner, child)?;
    let mut log = String::from_utf8_lossy(&fs::read(log_path)?).into_owned();
    match runner.timeout.filter(|&limit| started.elapsed() >= limit) {
        _ if status.success() => {}
        Some(limit) => log += &format!("error: stopped at the time limit of {limit:?}\n"),
        None => log += &format!("error: the command ended with {status}\n"),
    }
    Ok((status.success(), log))
}

fn wait(runner: &Runner, mut child: Child) -> io::Result<ExitStatus> {
    while runner.stop.is_some() && child.try_wait()?.is_none() {
        if runner.must_stop() {
            system::stop(&mut child);
            break;
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    child.wait()
}
