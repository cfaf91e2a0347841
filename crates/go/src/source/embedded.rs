//! The files that a variable's `//go:embed` directives name.

use std::collections::BTreeMap;
use std::fs;

use super::{Error, Package, Result};
use crate::constant::string_bytes;
use crate::syntax::Directive;

/// Each file's name and contents, in the order of the names. None without such a directive.
pub fn embedded_files(
    package: &Package,
    directives: &[Directive],
) -> Result<Option<BTreeMap<String, Vec<u8>>>> {
    let mut files = None;
    for directive in directives {
        let Some(list) = directive.text.strip_prefix("go:embed ") else {
            continue;
        };
        for pattern in patterns(list) {
            let mut names = package
                .embedded
                .iter()
                .filter(|name| is_named(name, &pattern))
                .peekable();
            if names.peek().is_none() {
                return Err(Error::at(
                    directive.position,
                    format!("the pattern {pattern} matches no file"),
                ));
            }
            for name in names {
                let contents = fs::read(package.folder.join(name));
                let contents = contents
                    .map_err(|error| Error::at(directive.position, format!("{name}: {error}")))?;
                files
                    .get_or_insert_with(BTreeMap::new)
                    .insert(name.clone(), contents);
            }
        }
    }
    Ok(files)
}

/// The words of a list, each of which may be quoted.
fn patterns(mut list: &str) -> Vec<String> {
    let mut patterns = Vec::new();
    while let Some(first) = list.trim_start().chars().next() {
        list = list.trim_start();
        let is_quoted = matches!(first, '"' | '`');
        let end = match is_quoted {
            true => list[1..].find(first).map(|it| it + 2),
            false => list.find(char::is_whitespace),
        };
        let word;
        (word, list) = list.split_at(end.unwrap_or(list.len()));
        let unquoted = (is_quoted && end.is_some())
            .then(|| string_bytes(word))
            .flatten();
        patterns.push(unquoted.map_or(word.to_owned(), |it| {
            String::from_utf8_lossy(&it).into_owned()
        }));
    }
    patterns
}

/// Whether a pattern matches a file, or a folder in which that is not hidden.
fn is_named(name: &str, pattern: &str) -> bool {
    let (pattern, takes_all) = pattern
        .strip_prefix("all:")
        .map_or((pattern, false), |it| (it, true));
    let mut parts = name.split('/');
    let matches = |wanted: &str| {
        let wanted = glob::Pattern::new(&wanted.replace("[^", "[!"));
        parts
            .next()
            .zip(wanted.ok())
            .is_some_and(|(part, wanted)| wanted.matches(part))
    };
    pattern.split('/').all(matches) && parts.all(|part| takes_all || !part.starts_with(['.', '_']))
}
