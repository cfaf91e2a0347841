//! Applies the edits that failing [`expected_ir!`](crate::expected_ir) comparisons have recorded.
//!
//! ```no_run
//! let plan = lindworm_testkit::remaster::Plan::read("target/remaster")?;
//! print!("{}", plan.diff());
//! plan.apply()?;
//! # Ok::<(), lindworm_testkit::Error>(())
//! ```

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::expect::first_difference;
use crate::files::TextFile;
use crate::{Error, Result, text};

struct Edit {
    expected: String,
    actual: String,
}

/// A file's edits, by the line and column of their macros.
type Edits = BTreeMap<(usize, usize), Edit>;

#[derive(Debug)]
struct Change {
    old: TextFile,
    new: String,
}

/// The changes that a folder's edits make to source files.
#[derive(Debug)]
pub struct Plan {
    changes: Vec<Change>,
    records: Vec<PathBuf>,
}

impl Plan {
    /// Reads the edits in a folder, and changes nothing yet.
    ///
    /// It is an error if two edits of one literal disagree, or if a literal has changed since.
    pub fn read(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        let unreadable = |error| Error::in_file(folder, error);
        let mut records = Vec::new();
        let mut sources = BTreeMap::new();
        for entry in folder.read_dir().map_err(unreadable)? {
            let path = entry.map_err(unreadable)?.path();
            if path.extension().is_some_and(|it| it == "edit") {
                read_record(&path, &mut sources)?;
                records.push(path);
            }
        }
        let changes = sources
            .into_iter()
            .map(|(path, edits)| change(&path, &edits));
        let changes = changes.collect::<Result<_>>()?;
        Ok(Self { changes, records })
    }

    /// The changes, as a unified diff.
    pub fn diff(&self) -> String {
        let diff = |Change { old, new }: &Change| {
            let name = old.path.to_string_lossy();
            let lines = similar::TextDiff::from_lines(&old.text, new);
            lines.unified_diff().header(&name, &name).to_string()
        };
        self.changes.iter().map(diff).collect()
    }

    /// Rewrites the source files, and removes the edits and their dumps.
    pub fn apply(self) -> Result<()> {
        for change in &self.changes {
            change.old.replace(&change.new)?;
        }
        for record in &self.records {
            for path in ["edit", "expected", "actual"].map(|kind| record.with_extension(kind)) {
                fs::remove_file(&path).map_err(|error| Error::in_file(&path, error))?;
            }
        }
        Ok(())
    }
}

fn read_record(record: &Path, sources: &mut BTreeMap<PathBuf, Edits>) -> Result<()> {
    let text = TextFile::read(record)?.text;
    let place = || {
        let (line, rest) = text.split_once(':')?;
        let (column, source) = rest.split_once(':')?;
        Some((
            line.parse().ok()?,
            column.parse().ok()?,
            PathBuf::from(text::to_name(source)),
        ))
    };
    let (line, column, source) = place().ok_or_else(|| Error::in_file(record, "not an edit"))?;
    let edit = Edit {
        expected: TextFile::read(&record.with_extension("expected"))?.text,
        actual: TextFile::read(&record.with_extension("actual"))?.text,
    };
    let edits = sources.entry(source.clone()).or_default();
    let earlier = edits.get(&(line, column));
    if earlier.is_some_and(|it| first_difference(&it.actual, &edit.actual).is_some()) {
        return Err(Error::in_file(
            &source,
            format!("the edits of line {line} disagree"),
        ));
    }
    edits.insert((line, column), edit);
    Ok(())
}

fn change(path: &Path, edits: &Edits) -> Result<Change> {
    let old = TextFile::read(path)?;
    let mut new = old.text.clone();
    // From the end, so that no edit moves the places of those still to come.
    for (&(line, column), edit) in edits.iter().rev() {
        let stale = || Error::in_file(path, format!("line {line} has changed since the test ran"));
        let (span, indent) =
            find_literal(&old.text, line, column, &edit.expected).ok_or_else(stale)?;
        let text = literal(&edit.actual, indent).replace('\n', old.line_ending());
        new.replace_range(span, &text);
    }
    Ok(Change { old, new })
}

/// The literal of the macro at a place, if it still holds `expected`, and that line's indentation.
fn find_literal<'a>(
    source: &'a str,
    line: usize,
    column: usize,
    expected: &str,
) -> Option<(Range<usize>, &'a str)> {
    let before = source.split_inclusive('\n').take(line.checked_sub(1)?);
    let line_start: usize = before.map(str::len).sum();
    let text = &source[line_start..];
    let indent = &text[..text.len() - text.trim_start_matches([' ', '\t']).len()];
    let call = line_start + text.char_indices().nth(column.checked_sub(1)?)?.0;
    let opening = regex!(r#"^[\w:]+\s*!\s*[(\[{]\s*((r#*)?")"#).captures(&source[call..])?;
    let (start, rest) = (call + opening.get(1)?.start(), call + opening[0].len());
    let (length, closing) = match opening.get(2) {
        Some(raw) => {
            let closing = raw.as_str().replace('r', "\"");
            (source[rest..].find(&closing)?, closing.len())
        }
        None => (
            regex!(r#"(?s)^(?:[^"\\]|\\.)*""#)
                .find(&source[rest..])?
                .len()
                - 1,
            1,
        ),
    };
    let essence = |text: &str| regex!(r"\\+[nrt]?|\s").replace_all(text, "").into_owned();
    let is_unchanged = essence(&source[rest..rest + length]) == essence(expected);
    is_unchanged.then_some((start..rest + length + closing, indent))
}

/// A raw string literal that holds a text, one level further in than its macro.
fn literal(text: &str, indent: &str) -> String {
    let mut fence = String::new();
    while text.contains(&format!("\"{fence}")) {
        fence.push('#');
    }
    let lines = text
        .trim_end()
        .lines()
        .skip_while(|line| line.trim().is_empty());
    let indented = lines.map(|line| format!("{indent}    {line}").trim_end().to_owned() + "\n");
    let body: String = indented.collect();
    format!("r{fence}\"\n{body}{indent}\"{fence}")
}
