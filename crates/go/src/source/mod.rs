//! A program's packages and files, and how errors in them are shown.
//!
//! A process compiles one program, and freeing its trees would only take time. So texts, syntax and
//! types are leaked, and references to them are `'static`.

mod embedded;
mod listing;
mod load;
mod overlay;
mod test_main;
mod text;

use std::cell::OnceCell;
use std::path::PathBuf;

pub use embedded::embedded_files;
pub use listing::{Tested, Toolchain};
pub use load::{Request, load};

pub use crate::error::{Error, MAX_DEPTH, Position, Result};
use crate::syntax;

/// The minor version of the language, and of the library that the runtime is written for.
pub const GO_VERSION: u32 = 26;

/// An index into [`Sources::packages`].
pub type PackageId = usize;

pub const UNSAFE: PackageId = 0;
/// The package that generated code calls.
pub const RUNTIME: PackageId = 1;

pub fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

pub struct File {
    /// As messages show it.
    pub path: String,
    pub text: &'static str,
    pub start: Position,
    pub package: PackageId,
    /// None if it is malformed.
    pub syntax: Option<&'static syntax::File>,
    /// The package that each of its imports names.
    pub imports: Vec<PackageId>,
    /// The minor version of the language that it is written in.
    pub version: u32,
    /// Whether it is one of ours. Those see all names of every package.
    pub is_ours: bool,
    line_starts: OnceCell<Vec<u32>>,
}

#[derive(Default)]
pub struct Package {
    pub path: String,
    pub name: String,
    pub folder: PathBuf,
    /// Indices into [`Sources::files`].
    pub files: Vec<usize>,
    /// The files that its `//go:embed` directives may name, from its folder.
    pub embedded: Vec<String>,
    pub is_standard: bool,
    /// Whether all of it is checked, and not only what the program reaches.
    pub is_checked_whole: bool,
}

#[derive(Default)]
pub struct Sources {
    pub files: Vec<File>,
    pub packages: Vec<Package>,
    /// The package that was asked for.
    pub root: PackageId,
    /// The packages in the order in which they are initialized.
    pub order: Vec<PackageId>,
}

impl Package {
    /// Whether all of it is ours, in place of the library's.
    pub fn is_replaced(&self) -> bool {
        overlay::REPLACED.contains(&&*self.path)
    }
}

impl File {
    /// The line and the column in bytes, both from 1.
    pub fn line_and_column(&self, position: Position) -> (u32, u32) {
        let starts = self.line_starts.get_or_init(|| {
            let ends = self
                .text
                .match_indices('\n')
                .map(|(offset, _)| offset as u32 + 1);
            [0].into_iter().chain(ends).collect()
        });
        let offset = position.0 - self.start.0;
        let line = starts.partition_point(|&start| start <= offset);
        (line as u32, offset - starts[line - 1] + 1)
    }

    /// The text from one position to another, with both.
    pub fn between(&self, first: Position, last: Position) -> &'static str {
        &self.text[(first.0 - self.start.0) as usize..=(last.0 - self.start.0) as usize]
    }
}

impl Sources {
    pub fn file_at(&self, position: Position) -> &File {
        &self.files[self.files.partition_point(|file| file.start <= position) - 1]
    }

    pub fn package_named(&self, path: &str) -> Option<PackageId> {
        self.packages
            .iter()
            .position(|package| package.path == path)
    }

    /// The errors in the order of their places, one to a line.
    pub fn show(&self, errors: Vec<Error>) -> String {
        const MOST_SHOWN: usize = 10;
        let mut errors = Vec::from_iter(errors.into_iter().filter_map(|error| error.0));
        errors.sort();
        errors.dedup();
        let show = |(position, message): &(Option<Position>, String)| match *position {
            Some(position) => {
                let file = self.file_at(position);
                let (line, column) = file.line_and_column(position);
                format!("{}:{line}:{column}: {message}", file.path)
            }
            None => message.clone(),
        };
        let mut lines = Vec::from_iter(errors.iter().take(MOST_SHOWN).map(|it| show(it)));
        lines.extend((errors.len() > MOST_SHOWN).then(|| "too many errors".to_owned()));
        lines.join("\n")
    }
}
