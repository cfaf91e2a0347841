//! Fills in the `%` marks of a command.

use std::path::Path;

use super::condition;

/// Keeps the branch of each `%if condition %{ ... %} %else %{ ... %}` that the features choose.
pub fn choose_branches(command: &str, features: &[String]) -> Result<String, String> {
    let form = regex!(r"^%if +(.+?) *%\{(.*?)%\}(?: *%else *%\{(.*?)%\})?");
    let mut command = command.to_owned();
    // The last one holds no other.
    while let Some(start) = command.rfind("%if ") {
        let parts = form.captures(&command[start..]);
        let parts = parts.ok_or("`%if` needs a condition, then `%{` and `%}`")?;
        let branch = if condition::holds(&parts[1], features)? {
            2
        } else {
            3
        };
        let chosen = parts
            .get(branch)
            .map_or("", |text| text.as_str())
            .to_owned();
        command.replace_range(start..start + parts[0].len(), &chosen);
    }
    Ok(command)
}

/// Replaces the marks for paths. Whatever a path holds, the shell reads it as text.
pub fn fill_paths(command: &str, test: &Path, scratch: &Path) -> String {
    let (folder, name) = (test.parent().unwrap_or(test), test.file_name());
    let name = Path::new(name.unwrap_or_default());
    let temporary = scratch.join(name).with_added_extension("tmp");
    let marks = [
        ("%s", test),
        ("%/s", test),
        ("%S", folder),
        ("%/S", folder),
        ("%p", folder),
        ("%t", &temporary),
        ("%/t", &temporary),
        ("%T", scratch),
        ("%basename_t", name),
        ("%{pathsep}", Path::new(":")),
        ("%%", Path::new("%")),
    ];
    let (mut out, mut rest, mut quoting) = (String::new(), command, Quoting::default());
    while let Some(character) = rest.chars().next() {
        if let Some((mark, path)) = marks.iter().find(|mark| rest.starts_with(mark.0)) {
            out += &quoting.protect(&crate::text::from_name(path));
            rest = &rest[mark.len()..];
        } else {
            quoting.advance(character);
            out.push(character);
            rest = &rest[character.len_utf8()..];
        }
    }
    out
}

/// Splits a command at each `|` that is not quoted.
pub fn pipeline_stages(command: &str) -> Vec<&str> {
    let mut quoting = Quoting::default();
    let is_pipe = move |character| {
        let is_bare = quoting.open.is_none() && !quoting.is_escaped;
        quoting.advance(character);
        is_bare && character == '|'
    };
    command.split(is_pipe).map(str::trim).collect()
}

/// Where the shell is, after reading part of a command.
#[derive(Default)]
pub struct Quoting {
    open: Option<char>,
    is_escaped: bool,
}

impl Quoting {
    fn advance(&mut self, character: char) {
        match (self.open, character) {
            _ if self.is_escaped => self.is_escaped = false,
            (None | Some('"'), '\\') => self.is_escaped = true,
            (None, '"' | '\'') => self.open = Some(character),
            (Some(open), _) if open == character => self.open = None,
            _ => {}
        }
    }

    /// Spells a text so that it is taken as it is, at this point.
    pub fn protect(&self, text: &str) -> String {
        if regex!(r"^[-\w/.+:%]*$").is_match(text) {
            return text.into();
        }
        let open = self.open.map(String::from).unwrap_or_default();
        format!("{open}'{}'{open}", text.replace('\'', r"'\''"))
    }
}
