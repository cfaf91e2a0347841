//! Splits what the tool printed into functions and the lines outside them.

use std::borrow::Cow;

use regex_lite::Captures;
use rustc_hash::FxHashMap;

use super::options::{Filter, Options};

#[derive(PartialEq)]
pub struct Function {
    /// The text after `Function Attrs: `, if that is checked.
    pub attributes: Option<String>,
    /// What stands between `define ` and `@`.
    pub result: String,
    /// The name as the label spells it.
    pub name: String,
    /// From the opening parenthesis to the opening brace, if that is checked.
    pub signature: Option<String>,
    /// Without comments. An empty line stands for a gap.
    pub body: Vec<String>,
}

impl Function {
    /// Whether the same checks fit both. The names of arguments become variables, so may differ.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self == other
            || (&self.attributes, &self.result) == (&other.attributes, &other.result)
                && self.without_argument_names() == other.without_argument_names()
    }

    fn without_argument_names(&self) -> Vec<Cow<'_, str>> {
        let value = regex!(r"%[-\w.$]+");
        let signature = self.signature.as_deref().unwrap_or_default();
        let arguments = regex!(r" (%[-\w.$]+)[,)]").captures_iter(signature);
        let arguments: Vec<_> = arguments.map(|parts| parts[1].to_owned()).collect();
        let rename = |found: &Captures| match arguments.iter().position(|it| *it == found[0]) {
            Some(position) => format!("%<{position}>"),
            None => found[0].to_owned(),
        };
        let lines = self.signature.iter().chain(&self.body);
        lines.map(|line| value.replace_all(line, rename)).collect()
    }
}

/// The kinds of line outside functions, in the order of their checks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Variables,
    Attributes,
    Metadata,
}

#[derive(Default)]
pub struct Output {
    pub order: Vec<String>,
    pub functions: FxHashMap<String, Function>,
    /// Indexed by [`Section`].
    pub sections: [Vec<String>; 3],
    /// The position of each node among the metadata lines, by its number.
    nodes: FxHashMap<String, usize>,
}

impl Output {
    pub fn parse(text: &str, options: &Options) -> Self {
        let mut output = Self::default();
        let mut attributes = None;
        let mut lines = text.lines();
        while let Some(line) = lines.next() {
            if let Some(parts) = regex!(r"^define ([^@]*)@([-\w.$]+)(\(.*\{)$").captures(line) {
                let body = lines.by_ref().take_while(|&line| line != "}");
                let name = replace_values(&parts[2], options);
                let signature = options
                    .has_signatures()
                    .then(|| replace_values(&parts[3], options));
                let function = Function {
                    attributes: attributes
                        .filter(|_| options.check_attributes)
                        .map(String::from),
                    result: if options.version >= 2 { &parts[1] } else { "" }.into(),
                    name,
                    signature,
                    body: clean_body(body, options),
                };
                output.order.push(parts[2].into());
                output.functions.insert(parts[2].into(), function);
            } else if let Some(section) = section_of(line, options) {
                let line = replace_values(&generalize_paths(line), options);
                let lines = &mut output.sections[section as usize];
                if let Some((number, _)) = line.strip_prefix('!').and_then(|it| it.split_once(' '))
                {
                    output.nodes.insert(number.into(), lines.len());
                }
                lines.push(line);
            }
            attributes = line.strip_prefix("; Function Attrs: ");
        }
        output
    }

    /// The word that version 6 puts before `TBAA`, for the access tag with this number.
    pub fn access_type(&self, number: &str) -> Option<String> {
        let node = |number: &str| {
            let line = &self.sections[Section::Metadata as usize][*self.nodes.get(number)?];
            Some(line.split_once(" = ")?.1)
        };
        let tag = regex!(r"^!\{!\d+, !(\d+),").captures(node(number)?)?;
        let name = regex!(r#"!"([^"]*)""#).captures(node(&tag[1])?)?;
        let word = match (&name[1], regex!(r"^(any )?p(\d) (.*)").captures(&name[1])) {
            ("any pointer", _) => "anyptr".into(),
            (_, Some(parts)) => {
                let pointee = parts.get(1).map_or(&parts[3], |_| "any");
                pointee.to_owned() + &"ptr".repeat(parts[2].parse().ok()?)
            }
            (name, None) => name.into(),
        };
        let word = word.replace("omnipotent ", "");
        Some(regex!(r"\W").replace_all(&word, "_").to_uppercase())
    }
}

fn section_of(line: &str, options: &Options) -> Option<Section> {
    if let Some(parts) = regex!(r"^@(\S+) = ").captures(line) {
        let patterns = &options.global_value_regex;
        let is_wanted = patterns.is_empty() || patterns.iter().any(|it| it.is_match(&parts[1]));
        return is_wanted.then_some(Section::Variables);
    }
    if line.starts_with("attributes #") {
        return Some(Section::Attributes);
    }
    regex!(r"^!\d+ = ")
        .is_match(line)
        .then_some(Section::Metadata)
}

/// Marks the edges of an expression that we have put in, as opposed to braces in the IR.
pub const REGEX_EDGES: [char; 2] = ['\u{1}', '\u{2}'];

pub fn as_regex(source: &str) -> String {
    format!("{}{source}{}", REGEX_EDGES[0], REGEX_EDGES[1])
}

/// Versions and folders differ from one machine to the next.
fn generalize_paths(line: &str) -> String {
    let anything = as_regex(".*");
    let version = regex!(r#""[^"]*?(\w+ version )[\d.]+[^" ]*(?: \([^)]+\))?"#);
    let line = version.replace_all(line, format!("\"{anything}${{1}}{anything}"));
    let file = regex!(r#"(!DIFile\(filename: ")(?:.+/)?([^/]+", directory: )"[^"]+""#);
    file.replace_all(&line, format!("${{1}}{anything}${{2}}{anything}"))
        .into()
}

fn replace_values(text: &str, options: &Options) -> String {
    options
        .replace_value_regex
        .iter()
        .fold(text.into(), |text, pattern| {
            let replacement = as_regex(pattern.as_str());
            pattern
                .replace_all(&text, regex_lite::NoExpand(&replacement))
                .into()
        })
}

fn clean_body<'a>(lines: impl Iterator<Item = &'a str>, options: &Options) -> Vec<String> {
    let has_keep = options.filters.iter().any(|it| it.0 == Filter::Keep);
    let mut body = Vec::new();
    let mut is_cut = false;
    for line in lines {
        let matching = || options.filters.iter().filter(|it| it.1.is_match(line));
        let choice = matching().find(|it| it.0 != Filter::DropAfter);
        if !is_cut && choice.map_or(!has_keep, |it| it.0 == Filter::Keep) {
            let code = regex!(r#"^(?:[^";]|"[^"]*")*"#).find(line);
            let mut code = code.map_or(line, |code| code.as_str()).trim_end();
            if options.scrub_attributes
                && let Some(groups) = regex!(r"( #\d+)+$").find(code)
            {
                code = &code[..groups.start()];
            }
            body.push(replace_values(code, options));
        }
        is_cut |= matching().any(|it| it.0 == Filter::DropAfter);
    }
    body
}
