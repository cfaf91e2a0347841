//! Turns the names and numbers in lines of IR into FileCheck's variables.

use rustc_hash::{FxHashMap, FxHashSet};

use super::names::Scope;
use super::options::Options;
use super::output::{Output, REGEX_EDGES};
use super::stable::{self, Shape};

/// The attachments whose nodes have a stem of their own. Any other node's is `META`.
const STEMS: [(&str, &str); 8] = [
    ("!dbg ", "DBG"),
    ("!DIAssignID ", "DIASSIGNID"),
    ("!prof ", "PROF"),
    ("!tbaa ", "TBAA"),
    ("!tbaa.struct ", "TBAA_STRUCT"),
    ("!range ", "RNG"),
    ("!llvm.loop ", "LOOP"),
    ("!llvm.access.group ", "ACC_GRP"),
];

/// One appearance of something that gets a variable.
struct Mention<'a> {
    /// The text since the mention before.
    lead: &'a str,
    /// With its sigil: `%x`, `!7`, `#0` or `@1`.
    key: String,
    /// What is written before and after the bare name.
    around: (&'a str, &'a str),
    /// What its variable is called, if this is the first mention and no old check knows better.
    natural: String,
}

struct Line<'a> {
    mentions: Vec<Mention<'a>>,
    tail: &'a str,
}

pub struct Generalizer<'a> {
    pub options: &'a Options,
    pub output: &'a Output,
    pub warnings: &'a mut Vec<String>,
    /// Outside functions, `%` starts only types, and every node is `META`.
    pub in_function: bool,
}

impl Generalizer<'_> {
    /// The patterns for some lines. `old` are the patterns that they replace.
    pub fn patterns(&mut self, lines: &[&str], old: &[&str], names: &mut Scope) -> Vec<String> {
        let lines: Vec<_> = lines.iter().map(|line| self.scan(line)).collect();
        let mentions = || lines.iter().flat_map(|line| &line.mentions);

        // A variable takes in the `%` or `:` around a name if every mention has the same.
        let mut first = FxHashMap::default();
        let mut varied = FxHashSet::default();
        for mention in mentions() {
            if *first.entry(&mention.key).or_insert(mention.around) != mention.around {
                varied.insert(&mention.key);
            }
        }
        let is_bare = |mention: &Mention| {
            varied.contains(&mention.key) || mention.key.starts_with(['#', '@'])
        };

        let shape = |line: &Line| Shape {
            skeleton: render(line, is_bare, |_| "[[]]".into()).trim().into(),
            variables: line.mentions.iter().map(|it| it.key.clone()).collect(),
        };

        stable::keep_old_names(&lines.iter().map(shape).collect::<Vec<_>>(), old, names);
        stable::name_the_rest(mentions().map(|it| (&it.key, &it.natural)), names);

        let mut defined = FxHashSet::default();
        let mut variable = |mention: &Mention| {
            let name = names.get(&mention.key).expect("every key has a name");
            if !names.is_own(&mention.key) || !defined.insert(mention.key.clone()) {
                return format!("[[{name}]]");
            }
            let is_local = mention.key.starts_with('%');
            let core = if is_local { ".*" } else { "[0-9]+" };
            let (before, after) = if is_bare(mention) {
                ("", "")
            } else {
                mention.around
            };
            format!("[[{name}:{before}{core}{after}]]")
        };
        lines
            .iter()
            .map(|line| render(line, is_bare, &mut variable))
            .collect()
    }

    fn scan<'l>(&mut self, line: &'l str) -> Line<'l> {
        let form = regex!(r#"\x01.*?\x02|"[^"]*"|(^|label %|%|[!#@])([-\w.$]+)(:?)"#);
        let has_labels = self.options.version >= 5;
        let (mut mentions, mut done) = (Vec::new(), 0);
        for parts in form
            .captures_iter(line)
            .filter(|_| !self.options.preserve_names)
        {
            let (Some(sigil), Some(name)) = (parts.get(1), parts.get(2)) else {
                continue;
            };
            let is_number = name.as_str().bytes().all(|byte| byte.is_ascii_digit());
            let is_whole = regex!(r"^([\s,()}]|$)").is_match(&line[name.end()..]);
            let (around, stem) = match sigil.as_str() {
                "" if has_labels && &parts[3] == ":" => (("", ":"), "BB"),
                _ if !is_whole => continue,
                "%" if !self.in_function => continue,
                "!" if is_number && !self.in_function => (("!", ""), "META"),
                "label %" if has_labels => (("label %", ""), "BB"),
                "label %" | "%" => (("%", ""), "TMP"),
                "#" if is_number => (("#", ""), "ATTR"),
                "@" if is_number => (("@", ""), "GLOB"),
                "!" if is_number => {
                    let is_it = |stem: &&(&str, &str)| line[..sigil.start()].ends_with(stem.0);
                    (
                        ("!", ""),
                        STEMS.iter().find(is_it).map_or("META", |it| it.1),
                    )
                }
                _ => continue,
            };
            let is_local = matches!(stem, "BB" | "TMP");
            mentions.push(Mention {
                lead: &line[done..name.start() - around.0.len()],
                key: [if is_local { "%" } else { around.0 }, name.as_str()].concat(),
                around,
                natural: match is_number {
                    true => self.numbered(stem, name.as_str()),
                    false => self.named(name.as_str()),
                },
            });
            done = name.end() + around.1.len();
        }
        let tail = &line[done..];
        Line { mentions, tail }
    }

    fn numbered(&self, stem: &str, number: &str) -> String {
        let is_typed = stem == "TBAA" && self.options.version >= 6;
        match is_typed.then(|| self.output.access_type(number)).flatten() {
            Some(word) => format!("{word}_{stem}{number}"),
            None => format!("{stem}{number}"),
        }
    }

    fn named(&mut self, name: &str) -> String {
        let spelled = name
            .strip_prefix('.')
            .map_or(name.into(), |rest| format!("dot{rest}"));
        let mut prefix = "";
        if regex!(r"(?i)^tmp\d+$").is_match(name) {
            match &self.options.prefix_filecheck_ir_name {
                Some(given) => prefix = given,
                None => self.warnings.push(format!(
                    "%{name} may clash with a numbered value; rename it, or use \
                     --prefix-filecheck-ir-name"
                )),
            }
        }
        format!("{prefix}{spelled}")
            .replace(['.', '-', '$'], "_")
            .to_uppercase()
    }
}

fn render(
    line: &Line,
    is_bare: impl Fn(&Mention) -> bool,
    mut variable: impl FnMut(&Mention) -> String,
) -> String {
    let mut out = String::new();
    for mention in &line.mentions {
        let (before, after) = if is_bare(mention) {
            mention.around
        } else {
            ("", "")
        };
        out.extend([&escaped(mention.lead), before, &variable(mention), after]);
    }
    out + &escaped(line.tail)
}

/// A pattern that matches this text, apart from the expressions that we have put in.
pub fn escaped(text: &str) -> String {
    let parts = text.split(REGEX_EDGES).enumerate();
    let spell = |(index, part): (usize, &str)| match index % 2 {
        0 => part.replace("{{", r"{{\{\{}}").replace("[[", r"{{\[\[}}"),
        _ => format!("{{{{{part}}}}}"),
    };
    parts.map(spell).collect()
}
