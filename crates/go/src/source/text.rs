//! From a file's bytes to its syntax, or to the place and cause of what is wrong with it.

use std::cell::OnceCell;

use encoding_rs::UTF_8;

use super::{Error, File, GO_VERSION, PackageId, Position, Result, Sources, leak};
use crate::syntax::{self, Bodies};

/// Positions have 32 bits, and trees take many times a file's size in memory.
const MAX_BYTES: usize = 1 << 30;

/// Where a file's text comes from.
pub enum Contents {
    Ours(&'static str),
    Saved(Vec<u8>),
}

impl Sources {
    /// Parses a file, and adds it to a package whose language has a version.
    pub(super) fn add_file(
        &mut self,
        package: PackageId,
        path: String,
        contents: Contents,
        version: u32,
    ) -> Result<()> {
        let start = self
            .files
            .last()
            .map_or(Position(0), |last| last.start.after(last.text.len() + 1));
        let (text, is_damaged, is_ours) = match contents {
            Contents::Ours(text) => (text, false, true),
            Contents::Saved(bytes) if start.0 as usize + bytes.len() > MAX_BYTES => {
                return Err(Error::new(format!(
                    "{path}: the program is past the limit of 1 GiB"
                )));
            }
            Contents::Saved(bytes) => {
                let (text, _, is_damaged) = UTF_8.decode(bytes.leak());
                (&**leak(text), is_damaged, false)
            }
        };
        let parsed = match self.packages[package].is_checked_whole {
            true => parse_with_care(&path, text, start, is_damaged),
            false => syntax::parse_file(text, start, Bodies::Skipped),
        };
        let (syntax, outcome) = match parsed {
            Ok(syntax) => (Some(leak(syntax)), Ok(())),
            Err(error) => (None, Err(error)),
        };
        self.packages[package].files.push(self.files.len());
        self.files.push(File {
            path,
            text,
            start,
            package,
            syntax,
            imports: Vec::new(),
            version: syntax.and_then(stated_version).unwrap_or(version),
            is_ours,
            line_starts: OnceCell::new(),
        });
        outcome
    }
}

/// The version that a `//go:build` line asks for. Go takes any before 1.21 for that one.
fn stated_version(file: &syntax::File) -> Option<u32> {
    let mut before = file
        .directives
        .iter()
        .filter(|it| it.position < file.package.position);
    let condition = before.find_map(|it| it.text.strip_prefix("go:build "))?;
    let required = |term: &str| term.trim().strip_prefix("go1.")?.parse().ok();
    let least = |choice: &str| choice.split("&&").filter_map(required).max();
    let version: u32 = condition.split("||").map(least).min()??;
    Some(version.clamp(21, GO_VERSION))
}

/// In a text that `is_damaged`, replacement characters stand for bytes that could not be decoded.
fn parse_with_care(
    path: &str,
    text: &'static str,
    start: Position,
    is_damaged: bool,
) -> Result<syntax::File> {
    // Go takes them for spaces, so one comment would swallow the rest of the program.
    if text.trim_end().contains('\r') && !text.contains(['\n', '\0']) {
        return Err(Error::new(format!(
            "{path}: its lines end in bare carriage returns; save it with line feeds"
        )));
    }
    let fault = |offset, reason| Err(Error::at(start.after(offset), reason));
    let parsed = match text.find(['\0', '\u{feff}']) {
        _ if is_damaged
            && let Some(offset) = syntax::find_in_tokens(text, char::REPLACEMENT_CHARACTER) =>
        {
            fault(offset, "this is not UTF-8; save the file as UTF-8")
        }
        Some(offset) => fault(
            offset,
            "a null character or a byte order mark may not stand here",
        ),
        None => syntax::parse_file(text, start, Bodies::Parsed),
    };
    parsed.map_err(|error| {
        mistaken_for_go(text).map_or(error, |advice| Error::new(format!("{path}: {advice}")))
    })
}

/// Says what a file is and what to do, if it is one that people give in place of Go source.
fn mistaken_for_go(text: &str) -> Option<&'static str> {
    let has_line = |start: &str| text.lines().any(|line| line.starts_with(start));
    let is_ir = text.starts_with("BC\u{fffd}") || has_line("define ") || has_line("target triple");
    Some(match () {
        () if text.starts_with("\x7fELF") => {
            "this is an ELF file, which is already compiled; give its Go source"
        }
        () if text.starts_with("!<arch>\n") => "this is an archive; give its Go source",
        () if has_line("package ") => return None,
        () if is_ir => "this is LLVM IR, not Go; give it to `lindworm`",
        () if has_line("#include") || has_line("int main") => {
            "this is C or C++ source, not Go; make IR for `lindworm` with `clang -c -emit-llvm`"
        }
        () if text.contains('\0') => {
            "this is a binary file, or UTF-16 without a byte order mark; give Go source in UTF-8"
        }
        () => return None,
    })
}
