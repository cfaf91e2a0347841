//! Source files, places in them, and the errors that name those places.

use std::fmt;

use gosyn::ast;
use gosyn::token::{Keyword, Operator, Token};

/// The packages that a program may import, and `runtime`, which only they may.
const PACKAGES: [(&str, &[&str]); 7] = [
    (
        "runtime",
        &[
            include_str!("../packages/runtime/host.go"),
            include_str!("../packages/runtime/panic.go"),
            include_str!("../packages/runtime/print.go"),
            include_str!("../packages/runtime/types.go"),
        ],
    ),
    ("errors", &[include_str!("../packages/errors/errors.go")]),
    (
        "fmt",
        &[
            include_str!("../packages/fmt/format.go"),
            include_str!("../packages/fmt/print.go"),
            include_str!("../packages/fmt/value.go"),
        ],
    ),
    ("math", &[include_str!("../packages/math/math.go")]),
    ("os", &[include_str!("../packages/os/os.go")]),
    ("strconv", &[include_str!("../packages/strconv/strconv.go")]),
    ("strings", &[include_str!("../packages/strings/strings.go")]),
];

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
    text: String,
    /// Where each line starts, in characters and in bytes.
    lines: Vec<(usize, usize)>,
}

/// The user's files, and those of the packages that they need.
pub struct Sources {
    pub files: Vec<File>,
    pub packages: Vec<&'static str>,
}

impl Sources {
    /// Parses the main package, given as paths and texts, and all that it imports.
    pub fn load(main: Vec<(String, String)>) -> Result<Self> {
        let mut sources = Self {
            files: Vec::new(),
            packages: vec!["main"],
        };
        for (path, text) in main {
            sources.files.push(File::parse(path, &text, MAIN)?);
        }
        sources.add_package("runtime")?;
        let mut next = 0;
        while let Some(file) = sources.files.get(next) {
            let is_user = file.package == MAIN;
            for path in Vec::from_iter(file.syntax.imports.iter().map(|it| it.path.clone())) {
                let name = import_name(&path);
                if (is_user && name == "runtime") || !sources.add_package(name)? {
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
    fn add_package(&mut self, name: &str) -> Result<bool> {
        let Some(&(name, texts)) = PACKAGES.iter().find(|it| it.0 == name) else {
            return Ok(false);
        };
        if !self.packages.contains(&name) {
            for (index, text) in texts.iter().enumerate() {
                let path = format!("<{name} {index}>");
                self.files
                    .push(File::parse(path, text, self.packages.len())?);
            }
            self.packages.push(name);
        }
        Ok(true)
    }

    /// The line and the column in bytes, both from 1.
    pub fn line_and_column(&self, position: Position) -> (u32, u32) {
        let (file, offset) = (
            &self.files[position.file as usize],
            position.offset as usize,
        );
        let line = file.lines.partition_point(|start| start.0 <= offset);
        let (characters, bytes) = file.lines[line - 1];
        let before = file.text[bytes..].chars().take(offset - characters);
        (
            line as u32,
            before.map(char::len_utf8).sum::<usize>() as u32 + 1,
        )
    }

    pub fn error(&self, position: Position, message: impl fmt::Display) -> Error {
        let (line, column) = self.line_and_column(position);
        let path = &self.files[position.file as usize].path;
        Error(format!("{path}:{line}:{column}: {message}"))
    }
}

pub fn import_name(path: &ast::StringLit) -> &str {
    path.value.trim_matches(['"', '`'])
}

impl File {
    fn parse(path: String, text: &str, package: usize) -> Result<Self> {
        let mut text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n") + "\n";

        let parsed = gosyn::parse_source(&text).or_else(|_| {
            end_last_imports(&mut text);
            gosyn::parse_source(&text)
        });
        let mut lines = vec![(0, 0)];
        let ends = text.char_indices().enumerate().filter(|it| it.1.1 == '\n');
        lines.extend(ends.map(|(characters, (bytes, _))| (characters + 1, bytes + 1)));
        match parsed {
            Ok(syntax) => Ok(Self {
                path,
                package,
                syntax,
                text,
                lines,
            }),
            Err(error) => Err(Error(match error.downcast_ref() {
                Some(error) => format!("{path}:{}", syntax_error(error)),
                None => format!("{path}: syntax error: {error}"),
            })),
        }
    }
}

/// The parser needs the semicolon that Go lets `import ("fmt")` leave out.
fn end_last_imports(text: &mut String) {
    use Keyword::{Const, Func, Type, Var};
    let tokens = gosyn::tokenize_source(&*text).unwrap_or_default();
    let count = tokens
        .iter()
        .take_while(|it| !matches!(it.token, Token::Keyword(Const | Func | Type | Var)))
        .count();
    for [path, next] in tokens[..count].array_windows().rev() {
        if let (Token::Literal(..), Token::Operator(Operator::ParenRight)) =
            (&path.token, &next.token)
        {
            let place = text.char_indices().nth(next.start).map_or(0, |it| it.0);
            text.insert(place, ';');
        }
    }
}

fn syntax_error(error: &gosyn::Error) -> String {
    let (&(line, column), reason) = match error {
        gosyn::Error::UnexpectedToken {
            location,
            actual: Some(token),
            ..
        } => (location, format!("unexpected {token:?}")),
        gosyn::Error::UnexpectedToken { location, .. } => {
            (location, "unexpected end of file".to_owned())
        }
        gosyn::Error::Else {
            location, reason, ..
        } => (location, reason.clone()),
        gosyn::Error::IO(error) => return error.to_string(),
    };
    // The parser counts the lines and the characters that come before.
    format!("{}:{}: syntax error: {reason}", line + 1, column + 1)
}
