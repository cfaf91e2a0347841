//! Source files, places in them, and the errors that name those places.

mod library;
mod parse;
mod tokens;

use std::fmt;

use gosyn::ast;

use library::PACKAGES;

/// How deeply expressions, statements and declarations that need each other may nest.
pub const MAX_DEPTH: usize = 10_000;

/// The index of the user's package.
pub const MAIN: usize = 0;
/// The index of the package that generated code calls.
pub const RUNTIME: usize = 1;

/// A character of a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub file: u32,
    pub offset: u32,
}

/// Why a program cannot be compiled, as it is shown.
#[derive(Debug)]
pub struct Error(pub String);

pub type Result<T> = std::result::Result<T, Error>;

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

pub struct File {
    pub path: String,
    pub package: usize,
    pub syntax: ast::File,
    lines: Lines,
}

/// Turns offsets in characters into lines and columns.
struct Lines {
    starts: Vec<usize>,
    /// Each character of several bytes, with how many more bytes than characters end there.
    wide: Vec<(usize, usize)>,
}

impl Lines {
    fn of(text: &str) -> Self {
        let (mut starts, mut wide) = (vec![0], Vec::new());
        for (offset, (byte, character)) in text.char_indices().enumerate() {
            match character {
                '\n' => starts.push(offset + 1),
                '\0'..='\x7f' => {}
                _ => wide.push((offset, byte + character.len_utf8() - (offset + 1))),
            }
        }
        Self { starts, wide }
    }

    /// The line and the column in bytes, both from 1.
    fn place(&self, offset: usize) -> (u32, u32) {
        let in_bytes = |offset: usize| {
            let before = &self.wide[..self.wide.partition_point(|it| it.0 < offset)];
            offset + before.last().map_or(0, |it| it.1)
        };
        let line = self.starts.partition_point(|&start| start <= offset);
        let column = in_bytes(offset) - in_bytes(self.starts[line - 1]) + 1;
        (line as u32, column as u32)
    }

    fn error(&self, path: &str, offset: usize, message: impl fmt::Display) -> Error {
        let (line, column) = self.place(offset);
        Error(format!("{path}:{line}:{column}: {message}"))
    }
}

/// The user's files, and those of the packages that they need.
pub struct Sources {
    pub files: Vec<File>,
    pub packages: Vec<&'static str>,
}

impl Sources {
    /// Parses the main package, given as paths and contents, and all that it imports.
    pub fn load(main: Vec<(String, Vec<u8>)>) -> Result<Self> {
        let mut sources = Self {
            files: Vec::new(),
            packages: vec!["main"],
        };
        for (path, bytes) in main {
            sources.files.push(File::of_user(path, &bytes)?);
        }
        sources.add_package("runtime");
        let mut next = 0;
        while let Some(file) = sources.files.get(next) {
            let is_user = file.package == MAIN;
            for path in Vec::from_iter(file.syntax.imports.iter().map(|it| it.path.clone())) {
                let name = import_name(&path);
                if (is_user && name == "runtime") || !sources.add_package(name) {
                    let position = Position {
                        file: next as u32,
                        offset: path.pos as u32,
                    };
                    return Err(
                        sources.error(position, format!("package \"{name}\" is not supported"))
                    );
                }
            }
            next += 1;
        }
        Ok(sources)
    }

    /// False if there is no such package.
    fn add_package(&mut self, name: &str) -> bool {
        let Some(&(name, texts)) = PACKAGES.iter().find(|it| it.0 == name) else {
            return false;
        };
        if !self.packages.contains(&name) {
            for (index, text) in texts.iter().enumerate() {
                let path = format!("<{name} {index}>");
                self.files
                    .push(File::of_library(path, text, self.packages.len()));
            }
            self.packages.push(name);
        }
        true
    }

    /// The line and the column in bytes, both from 1.
    pub fn line_and_column(&self, position: Position) -> (u32, u32) {
        let file = &self.files[position.file as usize];
        file.lines.place(position.offset as usize)
    }

    pub fn error(&self, position: Position, message: impl fmt::Display) -> Error {
        let file = &self.files[position.file as usize];
        (file.lines).error(&file.path, position.offset as usize, message)
    }
}

pub fn import_name(path: &ast::StringLit) -> &str {
    path.value.trim_matches(['"', '`'])
}
