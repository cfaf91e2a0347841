//! POSIX extended regular expressions, compiled to automata that report every match.

use std::fmt::Write;

use regex_automata::MatchKind;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;
use regex_automata::util::syntax;
use rustc_hash::FxHashMap;

/// An index into [`Regexes`].
#[derive(Clone, Copy)]
pub struct Regex(usize);

/// The expressions of one check. Most are used many times, so each is compiled once.
pub struct Regexes {
    ignore_case: bool,
    by_source: FxHashMap<Vec<u8>, Regex>,
    automata: Vec<(DFA, Cache)>,
}

impl Regexes {
    pub fn new(ignore_case: bool) -> Self {
        Self {
            ignore_case,
            by_source: FxHashMap::default(),
            automata: Vec::new(),
        }
    }

    pub fn compile(&mut self, source: &[u8]) -> Result<Regex, String> {
        if let Some(&known) = self.by_source.get(source) {
            return Ok(known);
        }
        let syntax = syntax::Config::new()
            .unicode(false)
            .utf8(false)
            .multi_line(true)
            .case_insensitive(self.ignore_case);
        let size_limit = Some(1 << 20);
        let automaton = DFA::builder()
            .configure(DFA::config().match_kind(MatchKind::All))
            .syntax(syntax)
            .thompson(
                thompson::Config::new()
                    .utf8(false)
                    .nfa_size_limit(size_limit),
            )
            .build(&translate(source).map_err(|fault| format!("invalid regex: {fault}"))?)
            .map_err(|_| "invalid regex: it is malformed or too large")?;
        let (regex, cache) = (Regex(self.automata.len()), automaton.create_cache());
        self.automata.push((automaton, cache));
        self.by_source.insert(source.into(), regex);
        Ok(regex)
    }

    pub fn automaton(&mut self, regex: Regex) -> &mut (DFA, Cache) {
        &mut self.automata[regex.0]
    }
}

fn push_byte(out: &mut String, byte: u8) {
    let _ = write!(out, "\\x{byte:02x}");
}

/// The same expression in the `regex` crate's syntax.
fn translate(mut rest: &[u8]) -> Result<String, &'static str> {
    let mut out = String::new();
    let mut depth = 0_usize;
    // Whether the alternative has anything yet, and whether that ends in something to repeat.
    let (mut is_started, mut can_repeat) = (false, false);
    while let Some(&byte) = rest.split_off_first() {
        let is_bound = byte == b'{' && rest.first().is_some_and(u8::is_ascii_digit);
        let is_repetition = is_bound || matches!(byte, b'*' | b'+' | b'?');
        match byte {
            _ if is_repetition && !can_repeat => return Err("repetition-operator operand invalid"),
            b'{' if is_bound => translate_bound(&mut rest, &mut out)?,
            b'|' if !is_started => return Err("empty (sub)expression"),
            b')' if out.ends_with('|') => return Err("empty (sub)expression"),
            b'(' => {
                depth += 1;
                out.push_str("(?:");
            }
            b')' => {
                depth = depth.checked_sub(1).ok_or("parentheses not balanced")?;
                out.push(')');
            }
            b'|' | b'*' | b'+' | b'?' | b'.' | b'^' | b'$' => out.push(byte.into()),
            b'[' => translate_class(&mut rest, &mut out)?,
            b'\\' => match *rest.split_off_first().ok_or("trailing backslash (\\)")? {
                b'1'..=b'9' => return Err("use a variable in place of a back reference"),
                escaped => push_byte(&mut out, escaped),
            },
            _ => push_byte(&mut out, byte),
        }
        is_started = !matches!(byte, b'(' | b'|');
        can_repeat = is_started && !is_repetition && byte != b'^';
    }
    match (depth, is_started) {
        (0, true) => Ok(out),
        (0, false) => Err("empty (sub)expression"),
        _ => Err("parentheses not balanced"),
    }
}

fn translate_bound(rest: &mut &[u8], out: &mut String) -> Result<(), &'static str> {
    let end = memchr::memchr(b'}', rest).ok_or("braces not balanced")?;
    let bounds = String::from_utf8_lossy(&rest[..end]);
    let is_count = |count: &str| count.is_empty() || count.parse::<u8>().is_ok();
    if !bounds.splitn(2, ',').all(is_count) {
        return Err("invalid repetition count(s)");
    }
    let _ = write!(out, "{{{bounds}}}");
    *rest = &rest[end + 1..];
    Ok(())
}

/// A backslash is an ordinary member, and a negated class never matches a newline.
fn translate_class(rest: &mut &[u8], out: &mut String) -> Result<(), &'static str> {
    const CLASSES: &str =
        "alnum alpha blank cntrl digit graph lower print punct space upper xdigit";
    let is_negated = rest.first() == Some(&b'^');
    *rest = &rest[usize::from(is_negated)..];
    out.push_str(if is_negated { "[^\\n" } else { "[" });
    for is_first in [true].into_iter().chain(std::iter::repeat(false)) {
        let length = match **rest {
            [] => break,
            [b']', ..] if !is_first => {
                *rest = &rest[1..];
                out.push(']');
                return Ok(());
            }
            [b'[', b':', ref after @ ..] => {
                let is_next = |name: &&str| after.starts_with(format!("{name}:]").as_bytes());
                let name = CLASSES.split(' ').find(is_next);
                let name = name.ok_or("invalid character class")?;
                let _ = write!(out, "[:{name}:]");
                name.len() + 4
            }
            [b'[', b'.' | b'=', member, b'.' | b'=', b']', ..] => {
                push_byte(out, member);
                5
            }
            [first, b'-', last, ..] if last != b']' => {
                if first > last {
                    return Err("invalid character range");
                }
                let _ = write!(out, "\\x{first:02x}-\\x{last:02x}");
                3
            }
            [member, ..] => {
                push_byte(out, member);
                1
            }
        };
        *rest = &rest[length..];
    }
    Err("brackets ([ ]) not balanced")
}
