//! Finds the directives in a text.

use super::Options;
use super::pattern::{Context, Pattern};
use super::source::Source;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Plain,
    Next,
    Same,
    Empty,
    Not,
    Dag,
    Label,
    Count(usize),
}

const SUFFIXES: [(&str, Kind); 6] = [
    ("NEXT", Kind::Next),
    ("SAME", Kind::Same),
    ("EMPTY", Kind::Empty),
    ("NOT", Kind::Not),
    ("DAG", Kind::Dag),
    ("LABEL", Kind::Label),
];

impl Kind {
    pub fn suffix(self) -> Option<&'static str> {
        let listed = SUFFIXES.iter().find(|suffix| suffix.1 == self);
        let count = matches!(self, Self::Count(_)).then_some("COUNT");
        listed.map(|suffix| suffix.0).or(count)
    }

    /// Whether it takes its place in the order of matches, as `-NOT` and `-DAG` do not.
    pub fn is_ordered(self) -> bool {
        !matches!(self, Self::Not | Self::Dag)
    }
}

#[derive(Clone, Copy)]
pub enum Origin {
    /// Where its pattern starts among the checks.
    Offset(usize),
    /// Its position among the `implicit_check_not` options.
    Implicit(usize),
}

pub struct Directive {
    pub kind: Kind,
    /// Such as `CHECK-NEXT`.
    pub name: String,
    pub origin: Origin,
    pub pattern: Pattern,
}

pub struct Script {
    pub directives: Vec<Directive>,
    pub implicit: Vec<Directive>,
    pub context: Context,
}

/// Reads the directives. An error is a whole diagnostic.
pub fn read(checks: &Source, options: &Options) -> Result<Script, String> {
    let or_default = |given: &[String], default: &[&str]| match given {
        [] => default.iter().map(|&prefix| prefix.into()).collect(),
        given => given.to_vec(),
    };
    let prefixes: Vec<String> = or_default(&options.prefixes, &["CHECK"]);
    let comments = or_default(&options.comment_prefixes, &["COM", "RUN"]);
    check_prefixes(&prefixes, &comments)?;
    let mut reader = Reader {
        checks,
        options,
        script: options_script(options)?,
    };
    let mut unused = prefixes.clone();
    let mut at = 0;
    while at < checks.text.len() {
        let rest = &checks.text[at..];
        let candidates = prefixes.iter().chain(&comments);
        let present = candidates.filter(|prefix| rest.starts_with(prefix.as_bytes()));
        let mut length = rest.iter().take_while(|&&byte| is_in_word(byte)).count();
        if let Some(prefix) = present.max_by_key(|prefix| prefix.len()) {
            let line = rest.split(|byte| b"\n\r".contains(byte)).next();
            let line = line.unwrap_or(rest);
            if comments.contains(prefix) {
                if line.get(prefix.len()) == Some(&b':') {
                    length = line.len();
                }
            } else if reader.directive(prefix, at, line)? {
                unused.retain(|other| other != prefix);
                length = line.len();
            }
        }
        at += length.max(1);
    }
    let may_be_unused = options.allow_unused_prefixes && unused.len() < prefixes.len()
        || options.prefixes.is_empty() && !options.implicit_check_not.is_empty();
    if unused.is_empty() || may_be_unused {
        return Ok(reader.script);
    }
    let (plural, names) = (
        if unused.len() > 1 { "es" } else { "" },
        unused.join(":', '"),
    );
    Err(format!(
        "error: no check strings found with prefix{plural} '{names}:'\n"
    ))
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')
}

fn check_prefixes(prefixes: &[String], comments: &[String]) -> Result<(), String> {
    let all = || prefixes.iter().chain(comments);
    for (index, prefix) in all().enumerate() {
        let rule = if prefix.is_empty() {
            "not be the empty string"
        } else if !prefix.bytes().all(is_in_word) {
            "contain only alphanumeric characters, hyphens, and underscores"
        } else if all().filter(|&other| other == prefix).count() > 1 {
            "be unique among check and comment prefixes"
        } else {
            continue;
        };
        let kind = if index < prefixes.len() {
            "check"
        } else {
            "comment"
        };
        return Err(format!(
            "error: supplied {kind} prefix must {rule}: '{prefix}'\n"
        ));
    }
    Ok(())
}

/// A script with the variables and patterns that the options give.
fn options_script(options: &Options) -> Result<Script, String> {
    let mut context = Context::new(options.ignore_case);
    for definition in &options.definitions {
        let explain = |message| format!("error: {message}, in the definition '-D{definition}'\n");
        context.define(definition).map_err(explain)?;
    }
    let mut implicit = Vec::new();
    for (index, text) in options.implicit_check_not.iter().enumerate() {
        let mut pattern = Pattern::default();
        let parsed = match text.trim_end_matches([' ', '\t']) {
            "" => Err((0, "found empty check string".into())),
            text => pattern.parse(text.as_bytes(), None, &mut context),
        };
        parsed.map_err(|(_, message)| {
            format!("error: {message}, in -implicit-check-not='{text}'\n")
        })?;
        implicit.push(Directive {
            kind: Kind::Not,
            name: "IMPLICIT-CHECK-NOT".into(),
            origin: Origin::Implicit(index),
            pattern,
        });
    }
    Ok(Script {
        directives: Vec::new(),
        implicit,
        context,
    })
}

/// What stands between a prefix and its pattern.
struct Heading {
    kind: Kind,
    is_literal: bool,
    length: usize,
}

/// `None` if the prefix starts no directive.
fn heading(prefix: &str, after: &str) -> Result<Option<Heading>, String> {
    if regex!(r"^[-_]((DAG|NEXT|SAME|EMPTY)-NOT|NOT-(DAG|NEXT|SAME|EMPTY)):").is_match(after) {
        return Err(format!("unsupported -NOT combo on prefix '{prefix}'"));
    }
    let invalid_count = || format!("invalid count in -COUNT specification on prefix '{prefix}'");
    if after.starts_with("-COUNT-") && !regex!(r"^-COUNT-\d+[:{]").is_match(after) {
        return Err(invalid_count());
    }
    let form = regex!(r"^(?:[-_](?:COUNT-(\d+)|([A-Z]+)))?(\{ *LITERAL *(?:, *LITERAL *)*\})?:");
    let Some(parts) = form.captures(after) else {
        return Ok(None);
    };
    let kind = match (parts.get(1), parts.get(2)) {
        (Some(count), _) => match count.as_str().parse::<i32>() {
            Ok(count @ 1..) => Kind::Count(count as usize),
            _ => return Err(invalid_count()),
        },
        (_, Some(word)) => match SUFFIXES.iter().find(|suffix| suffix.0 == word.as_str()) {
            Some(suffix) => suffix.1,
            None => return Ok(None),
        },
        _ => Kind::Plain,
    };
    if parts[0].contains('_') {
        return Err(format!("misspelled directive '{prefix}{}'", &parts[0]));
    }
    Ok(Some(Heading {
        kind,
        is_literal: parts.get(3).is_some(),
        length: parts[0].len(),
    }))
}

struct Reader<'a> {
    checks: &'a Source<'a>,
    options: &'a Options,
    script: Script,
}

impl Reader<'_> {
    /// Reads the rest of a line, from a prefix at `start`. Gives whether it was a directive.
    fn directive(&mut self, prefix: &str, start: usize, line: &[u8]) -> Result<bool, String> {
        let checks = self.checks;
        let error = |at, message: String| checks.diagnostic(at, "error", &message);
        let up_to_colon = line.split_inclusive(|&byte| byte == b':').next();
        let after = String::from_utf8_lossy(&up_to_colon.unwrap_or(line)[prefix.len()..]);
        let Some(heading) = heading(prefix, &after).map_err(|text| error(start, text))? else {
            return Ok(false);
        };
        let kind = heading.kind;
        let mut text = &line[prefix.len() + heading.length..];
        let keeps_edges = self.options.strict_whitespace && self.options.match_full_lines;
        if !keeps_edges {
            text = text.trim_ascii_start();
        }
        let offset = start + line.len() - text.len();
        if !keeps_edges {
            text = text.trim_ascii_end();
        }
        let name = kind
            .suffix()
            .map_or(prefix.into(), |suffix| format!("{prefix}-{suffix}"));
        match (kind, text) {
            (Kind::Empty, [_, ..]) => Err(format!("found non-empty check string for '{name}:'")),
            (Kind::Empty, []) | (_, [_, ..]) => Ok(()),
            (_, []) => Err(format!("found empty check string with prefix '{prefix}:'")),
        }
        .map_err(|message| error(offset, message))?;

        let pattern = self.pattern(&heading, text, checks.position(start).0 + 1);
        let pattern = pattern.map_err(|(at, message)| error(offset + at, message))?;
        if kind == Kind::Label && pattern.has_variables() {
            let message = format!("found '{name}:' with variable definition or use");
            return Err(error(start, message));
        }
        let directives = &mut self.script.directives;
        if matches!(kind, Kind::Next | Kind::Same | Kind::Empty)
            && !directives.iter().rev().any(|it| it.kind.is_ordered())
        {
            let message = format!("found '{name}' without previous '{prefix}: line");
            return Err(error(start, message));
        }
        directives.push(Directive {
            kind,
            name,
            origin: Origin::Offset(offset),
            pattern,
        });
        Ok(true)
    }

    fn pattern(
        &mut self,
        heading: &Heading,
        text: &[u8],
        line: usize,
    ) -> Result<Pattern, (usize, String)> {
        let context = &mut self.script.context;
        let edges: [&[u8]; 2] = match heading.kind {
            Kind::Empty => [b"\n", b"$"],
            Kind::Not => [b"", b""],
            _ if !self.options.match_full_lines => [b"", b""],
            _ if self.options.strict_whitespace => [b"^", b"$"],
            _ => [b"^ *", b" *$"],
        };
        let add_edge = |pattern: &mut Pattern, edge: &[u8], context: &mut Context| {
            if !edge.is_empty() {
                pattern.add_regex(edge, context).expect("well formed");
            }
        };
        let mut pattern = Pattern::default();
        add_edge(&mut pattern, edges[0], context);
        if heading.is_literal {
            pattern.add_text(text);
        } else {
            pattern.parse(text, Some(line), context)?;
        }
        add_edge(&mut pattern, edges[1], context);
        Ok(pattern)
    }
}
