//! Expected IR, written inline in a Rust test and compared token by token.
//!
//! ```
//! use lindworm_testkit::expected_ir;
//!
//! let actual = "define i8 @one() {\n  ret i8 1\n}\n";
//! expected_ir!("define i8 @one() { ret i8 1 }").assert_eq(actual);
//! assert_eq!(expected_ir!("ret i8").count_in(actual), 1);
//! ```
//!
//! Two separate switches in the environment say what a mismatch leaves behind. The value of each
//! is a folder, which counts from the workspace's root. The test fails either way.
//!
//! | Variable | Writes |
//! |---|---|
//! | `LINDWORM_DUMP` | `N.expected` and `N.actual` |
//! | `LINDWORM_REMASTER` | Those, and `N.edit` for [`remaster`](crate::remaster) to apply |

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::text;

/// Makes an [`Expected`](crate::expect::Expected) from a string literal, and notes where it is.
#[macro_export]
macro_rules! expected_ir {
    ($text:literal $(,)?) => {
        $crate::expect::Expected::at(
            $text,
            ::core::option_env!("CARGO_MANIFEST_DIR"),
            ::core::file!(),
            (::core::line!(), ::core::column!()),
        )
    };
}

/// A text that a test expects. Tokens are whatever whitespace separates.
#[derive(Clone, Copy, Debug)]
pub struct Expected {
    text: &'static str,
    package: Option<&'static str>,
    file: &'static str,
    position: (u32, u32),
}

impl Expected {
    #[doc(hidden)]
    pub fn at(
        text: &'static str,
        package: Option<&'static str>,
        file: &'static str,
        position: (u32, u32),
    ) -> Self {
        Self {
            text,
            package,
            file,
            position,
        }
    }

    /// Checks that `actual` has the same tokens.
    ///
    /// # Panics
    ///
    /// If it has not, with the first difference and both texts.
    #[track_caller]
    pub fn assert_eq(&self, actual: impl AsRef<str>) {
        let actual = actual.as_ref();
        let Some(difference) = first_difference(self.text, actual) else {
            return;
        };
        let mut message = format!("{difference}\nexpected:\n{}\nactual:\n{actual}", self.text);
        for (switch, with_edit) in [("LINDWORM_DUMP", false), ("LINDWORM_REMASTER", true)] {
            if let Some(folder) = std::env::var_os(switch).filter(|value| !value.is_empty()) {
                message += &match self.save(&self.workspace().join(folder), actual, with_edit) {
                    Ok(stem) => format!("\n{switch}: wrote {}.*", stem.display()),
                    Err(error) => format!("\n{switch}: {error}"),
                };
            }
        }
        panic!("{message}");
    }

    /// Checks that the tokens appear somewhere in `actual`, one after another.
    ///
    /// # Panics
    ///
    /// If they do not, with both texts.
    #[track_caller]
    pub fn assert_in(&self, actual: impl AsRef<str>) {
        let (text, actual) = (self.text, actual.as_ref());
        assert!(
            self.count_in(actual) > 0,
            "expected:\n{text}\nsomewhere in:\n{actual}"
        );
    }

    /// At how many places in `actual` the tokens appear, one after another.
    pub fn count_in(&self, actual: impl AsRef<str>) -> usize {
        let wanted: Vec<_> = self.text.split_whitespace().collect();
        let tokens: Vec<_> = actual.as_ref().split_whitespace().collect();
        let runs = tokens.windows(wanted.len().max(1));
        runs.filter(|&run| run == wanted).count()
    }

    /// Cargo names source files from the workspace's root, which lies at or above the package's.
    fn workspace(&self) -> &Path {
        let package = Path::new(self.package.unwrap_or("."));
        let holds_source = |folder: &&Path| folder.join(self.file).exists();
        package.ancestors().find(holds_source).unwrap_or(package)
    }

    /// Writes the dumps under the first free number, which tests in parallel may race for.
    fn save(&self, folder: &Path, actual: &str, with_edit: bool) -> io::Result<PathBuf> {
        fs::create_dir_all(folder)?;
        let mut number = 0_u64;
        let (stem, mut file) = loop {
            number += 1;
            let stem = folder.join(number.to_string());
            match File::create_new(stem.with_extension("expected")) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                created => break (stem, created?),
            }
        };
        file.write_all(self.text.as_bytes())?;
        fs::write(stem.with_extension("actual"), actual)?;
        if with_edit {
            let source = std::path::absolute(self.workspace().join(self.file))?;
            let (line, column) = self.position;
            let edit = format!("{line}:{column}:{}", text::from_name(source));
            fs::write(stem.with_extension("edit"), text::to_bytes(&edit))?;
        }
        Ok(stem)
    }
}

pub(crate) fn first_difference(expected: &str, actual: &str) -> Option<String> {
    let (mut expected, mut actual) = (expected.split_whitespace(), actual.split_whitespace());
    let show = |token: Option<&str>| token.map_or("the end".into(), |token| format!("`{token}`"));
    let pairs = std::iter::repeat_with(|| (expected.next(), actual.next()));
    let mut numbered = pairs.take_while(|pair| *pair != (None, None)).zip(1..);
    let ((expected, actual), number) = numbered.find(|((a, b), _)| a != b)?;
    let (expected, actual) = (show(expected), show(actual));
    Some(format!(
        "token {number} is {actual}, where {expected} was expected"
    ))
}
