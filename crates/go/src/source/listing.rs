//! Asks an installed Go where packages are, and which of their files count.
//!
//! `go list` settles `go.mod`, `vendor`, the module cache, build tags, `internal` and `embed`.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;

use super::{Error, GO_VERSION, Result, Sources};

/// These choose Go over assembly, wherever the library has both.
const TAGS: &str = "purego,math_big_pure_go";
/// The version of a module that states none.
pub const UNSTATED_VERSION: u32 = 16;
const FIELDS: &str = "ImportPath,Name,Dir,Root,Standard,DepOnly,Module,Error,ImportMap,GoFiles,\
    CgoFiles,SFiles,IgnoredGoFiles,EmbedFiles,TestGoFiles,XTestGoFiles,TestEmbedFiles,XTestEmbedFiles";

/// The `go` command, and the build tags that it is given.
pub struct Toolchain {
    program: PathBuf,
    tags: String,
    /// As `GOARCH` names it.
    architecture: &'static str,
}

/// A package whose tests are asked for.
pub struct Tested {
    pub path: String,
    pub folder: PathBuf,
    pub has_tests: bool,
}

/// What `go list` says of one package.
pub struct Listed(Value);

impl Toolchain {
    /// The one in `GOROOT`, or else on the `PATH`.
    pub fn new(tags: &[String], architecture: &'static str) -> Self {
        let root = env::var_os("GOROOT").filter(|it| !it.is_empty());
        Self {
            program: root.map_or("go".into(), |root| PathBuf::from(root).join("bin/go")),
            tags: [&[TAGS.to_owned()], tags].concat().join(","),
            architecture,
        }
    }

    /// The packages that patterns name, and all that those import.
    pub(super) fn list(&self, patterns: &[&str]) -> Result<Vec<Listed>> {
        let listed = self.ask(&[&["-deps", "--", "unsafe"], patterns].concat())?;
        match std::fs::read_to_string(go_root(&listed).join("VERSION")) {
            Ok(version) => check_version(&version)?,
            Err(_) => self.check_version_by_asking()?,
        }
        Ok(listed)
    }

    /// The package that some files make.
    pub(super) fn list_files(&self, paths: &[&str]) -> Result<Vec<Listed>> {
        self.ask(&[&["--"], paths].concat())
    }

    /// The packages that patterns name.
    pub fn tested(&self, patterns: &[&str]) -> std::result::Result<Vec<Tested>, String> {
        let tested = |listed: &Listed| Tested {
            path: listed.text("ImportPath").to_owned(),
            folder: listed.text("Dir").into(),
            // An error shows when it is built.
            has_tests: listed
                .names("TestGoFiles")
                .chain(listed.names("XTestGoFiles"))
                .chain(listed.error())
                .next()
                .is_some(),
        };
        let listed = self
            .list_files(patterns)
            .map_err(|error| Sources::default().show(vec![error]))?;
        Ok(listed.iter().map(tested).collect())
    }

    fn ask(&self, words: &[&str]) -> Result<Vec<Listed>> {
        let mut command = Command::new(&self.program);
        command.args(["list", "-e", "-tags", &self.tags]);
        command.arg(format!("-json={FIELDS}")).args(words);
        command
            .env("CGO_ENABLED", "0")
            .env("GOOS", "linux")
            .env("GOARCH", self.architecture);
        let output = command.stdin(Stdio::null()).output().map_err(|error| {
            Error::new(format!(
                "cannot run {}: {error}; {}",
                self.program.display(),
                advice()
            ))
        })?;
        if !output.status.success() {
            self.check_version_by_asking()?;
            return Err(Error::new(
                String::from_utf8_lossy(&output.stderr).trim_end(),
            ));
        }
        let values = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
        let listed: serde_json::Result<Vec<_>> = values.map(|it| it.map(Listed)).collect();
        listed.map_err(|error| Error::new(format!("cannot read what `go list` says: {error}")))
    }

    fn check_version_by_asking(&self) -> Result<()> {
        let output = Command::new(&self.program)
            .args(["env", "GOVERSION"])
            .output();
        let output = output.ok().filter(|it| it.status.success());
        output.map_or(Ok(()), |it| {
            check_version(&String::from_utf8_lossy(&it.stdout))
        })
    }
}

fn advice() -> String {
    format!("install Go 1.{GO_VERSION}, and put it first on the PATH or name it in GOROOT")
}

fn check_version(text: &str) -> Result<()> {
    let version = text.lines().next().unwrap_or_default();
    match minor_version(version.trim_start_matches("go")) {
        Some(GO_VERSION) => Ok(()),
        _ => Err(Error::new(format!(
            "the library of {version} is not supported; {}",
            advice()
        ))),
    }
}

/// The 22 of `1.22.3`.
pub fn minor_version(version: &str) -> Option<u32> {
    version
        .strip_prefix("1.")?
        .split(|it: char| !it.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}

pub fn go_root(listed: &[Listed]) -> PathBuf {
    listed
        .iter()
        .find(|it| it.is("Standard"))
        .map_or("", |it| it.text("Root"))
        .into()
}

impl Listed {
    pub fn text(&self, field: &str) -> &str {
        self.0[field].as_str().unwrap_or_default()
    }

    pub fn is(&self, field: &str) -> bool {
        self.0[field] == true
    }

    pub fn names(&self, field: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.0[field]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
    }

    pub fn error(&self) -> Option<&str> {
        self.0["Error"]["Err"].as_str()
    }

    pub fn is_in_main_module(&self) -> bool {
        self.0["Module"]["Main"] == true
    }

    /// The version of the language in its `go.mod`.
    pub fn version(&self) -> u32 {
        match &self.0["Module"] {
            Value::Null => GO_VERSION,
            module => module["GoVersion"]
                .as_str()
                .and_then(minor_version)
                .unwrap_or(UNSTATED_VERSION),
        }
    }

    /// The package that a path means in its files, which a `vendor` folder may change.
    pub fn imported<'a>(&'a self, path: &'a str) -> &'a str {
        self.0["ImportMap"][path].as_str().unwrap_or(path)
    }
}
