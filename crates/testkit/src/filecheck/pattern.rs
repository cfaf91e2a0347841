//! A directive's pattern: text, `{{expressions}}` and `[[variables]]`.

use std::ops::Range;

use memchr::memmem;
use num_bigint::BigInt;
use rustc_hash::{FxHashMap, FxHashSet};

use super::number::{Expression, Format, Formats, name_length};
use super::posix::{Regex, Regexes};
use super::search::{Step, search};

#[derive(Clone)]
enum Piece {
    Text(Vec<u8>),
    Regex(Regex),
    /// What an earlier piece of this pattern matched.
    Repeat(usize),
    Variable(String),
    /// An expression with its spelling and its format.
    Number(String, Expression, Format),
}

/// A variable that takes what a piece matched. It is numeric if it has a format.
#[derive(Clone)]
struct Capture {
    name: String,
    piece: usize,
    format: Option<Format>,
}

#[derive(Clone, Default)]
pub struct Pattern {
    pieces: Vec<Piece>,
    captures: Vec<Capture>,
}

/// What all patterns share, as they are read and as they are matched.
pub struct Context {
    regexes: Regexes,
    ignore_case: bool,
    string_names: FxHashSet<String>,
    formats: Formats,
    strings: FxHashMap<String, Vec<u8>>,
    numbers: FxHashMap<String, BigInt>,
}

impl Context {
    pub fn new(ignore_case: bool) -> Self {
        Self {
            regexes: Regexes::new(ignore_case),
            ignore_case,
            string_names: FxHashSet::default(),
            formats: Formats::default(),
            strings: FxHashMap::default(),
            numbers: FxHashMap::default(),
        }
    }

    /// Takes in `NAME=text` or `#NAME=expression`.
    pub fn define(&mut self, definition: &str) -> Result<(), String> {
        let (name, value) = definition.split_once('=').ok_or("missing equal sign")?;
        let Some(name) = name.strip_prefix('#') else {
            self.declare_string(name)?;
            self.strings.insert(name.into(), value.into());
            return Ok(());
        };
        let mut pattern = Pattern::default();
        pattern.add_numeric(&format!("{name}:{value}"), None, self)?;
        let ([Piece::Number(_, expression, _)], [capture]) =
            (&pattern.pieces[..], &pattern.captures[..])
        else {
            return Err("missing expression".into());
        };
        let value = expression.evaluate(&self.numbers)?;
        self.numbers.insert(capture.name.clone(), value);
        Ok(())
    }

    pub fn clear_local_variables(&mut self) {
        self.strings.retain(|name, _| name.starts_with('$'));
        self.numbers.retain(|name, _| name.starts_with('$'));
    }

    fn declare_string(&mut self, name: &str) -> Result<(), String> {
        check_name(name)?;
        if self.formats.contains_key(name) {
            return Err(format!(
                "numeric variable with name '{name}' already exists"
            ));
        }
        self.string_names.insert(name.into());
        Ok(())
    }

    fn declare_number(&mut self, name: &str, format: Format) -> Result<(), String> {
        check_name(name)?;
        if self.string_names.contains(name) {
            return Err(format!("string variable with name '{name}' already exists"));
        }
        if *self.formats.entry(name.into()).or_insert(format) != format {
            return Err("format different from previous variable definition".into());
        }
        Ok(())
    }
}

fn check_name(name: &str) -> Result<(), String> {
    if name.is_empty() {
        return Err("empty variable name".into());
    }
    if name_length(name) != Some(name.len()) || name.starts_with('@') {
        return Err(format!("invalid variable name '{name}'"));
    }
    Ok(())
}

/// The offset of the `]]` that closes a variable, whose expression may hold brackets.
fn variable_end(text: &[u8]) -> Option<usize> {
    let (mut depth, mut at) = (0_usize, 0);
    loop {
        match text.get(at..)? {
            [b']', b']', ..] if depth == 0 => return Some(at),
            [b'\\', ..] => at += 1,
            [b'[', ..] => depth += 1,
            [b']', ..] => depth = depth.checked_sub(1)?,
            _ => {}
        }
        at += 1;
    }
}

/// Reading.
impl Pattern {
    /// Adds the pieces of a text. An error has its offset in that text.
    pub fn parse(
        &mut self,
        text: &[u8],
        line: Option<usize>,
        context: &mut Context,
    ) -> Result<(), (usize, String)> {
        let mut at = 0;
        while at < text.len() {
            let length = self.add_next(&text[at..], line, context);
            at += length.map_err(|message| (at + 2, message))?;
        }
        Ok(())
    }

    /// Adds the piece that a text starts with, and gives its length.
    fn add_next(
        &mut self,
        text: &[u8],
        line: Option<usize>,
        context: &mut Context,
    ) -> Result<usize, String> {
        match text {
            [b'{', b'{', rest @ ..] => {
                let end = memmem::find(rest, b"}}");
                let end = end.ok_or("found start of regex string with no end '}}'")?;
                self.add_regex(&rest[..end], context)?;
                Ok(end + 4)
            }
            [b'[', b'[', rest @ ..] if rest.first() != Some(&b'[') => {
                let end = variable_end(rest).ok_or("invalid substitution block, no ]] found")?;
                self.add_variable(&rest[..end], line, context)?;
                Ok(end + 4)
            }
            _ => {
                let opens = |&at: &usize| matches!(text[at..], [b'{', b'{', ..] | [b'[', b'[', ..]);
                let length = (1..text.len()).find(opens).unwrap_or(text.len());
                self.add_text(&text[..length]);
                Ok(length)
            }
        }
    }

    pub fn add_text(&mut self, text: &[u8]) {
        self.pieces.push(Piece::Text(text.into()));
    }

    pub fn add_regex(&mut self, source: &[u8], context: &mut Context) -> Result<(), String> {
        self.pieces
            .push(Piece::Regex(context.regexes.compile(source)?));
        Ok(())
    }

    fn capture_last(&mut self, name: &str, format: Option<Format>) {
        self.captures.push(Capture {
            name: name.into(),
            piece: self.pieces.len() - 1,
            format,
        });
    }

    fn add_variable(
        &mut self,
        block: &[u8],
        line: Option<usize>,
        context: &mut Context,
    ) -> Result<(), String> {
        let text = String::from_utf8_lossy(block);
        if let Some(numeric) = text.strip_prefix('#') {
            return self.add_numeric(numeric, line, context);
        }
        if regex!(r"^@LINE([+-]\d+)?$").is_match(&text) {
            return self.add_numeric(&text, line, context);
        }
        if let Some((name, _)) = text.split_once(':') {
            context.declare_string(name)?;
            match &block[name.len() + 1..] {
                [] => self.add_text(b""),
                source => self.add_regex(source, context)?,
            }
            self.capture_last(name, None);
            return Ok(());
        }
        check_name(&text)?;
        let is_it = |capture: &&Capture| capture.name == text && capture.format.is_none();
        self.pieces.push(match self.captures.iter().rfind(is_it) {
            Some(capture) => Piece::Repeat(capture.piece),
            None => Piece::Variable(text.into()),
        });
        Ok(())
    }

    /// `%format,NAME:==expression`, any part of which may be missing.
    fn add_numeric(
        &mut self,
        block: &str,
        line: Option<usize>,
        context: &mut Context,
    ) -> Result<(), String> {
        let (stated, rest) = match block.split_once(',') {
            Some((format, rest)) if !format.contains('(') => (Format::parse(format)?, rest),
            _ => (None, block),
        };
        let (name, rest) = match rest.split_once(':') {
            Some((name, rest)) => (Some(name.trim()), rest.trim()),
            None => (None, rest.trim()),
        };
        let format = if rest.is_empty() {
            let format = stated.unwrap_or(Format::UNSIGNED);
            self.add_regex(format.wildcard().as_bytes(), context)?;
            format
        } else {
            let expression = Expression::parse(rest.strip_prefix("==").unwrap_or(rest), line)?;
            for name in expression.variables() {
                // A variable that is used before any definition is unsigned.
                context
                    .formats
                    .entry(name.clone())
                    .or_insert(Format::UNSIGNED);
                if self.captures.iter().any(|capture| capture.name == *name) {
                    return Err(format!(
                        "numeric variable '{name}' defined earlier in the same CHECK directive"
                    ));
                }
            }
            let format = match stated {
                None => expression.implicit_format(&context.formats)?,
                stated => stated,
            };
            let format = format.unwrap_or(Format::UNSIGNED);
            self.pieces
                .push(Piece::Number(block.into(), expression, format));
            format
        };
        if let Some(name) = name {
            context.declare_number(name, format)?;
            self.capture_last(name, Some(format));
        }
        Ok(())
    }

    pub fn has_variables(&self) -> bool {
        let is_use = |piece: &Piece| matches!(piece, Piece::Variable(_) | Piece::Number(..));
        self.pieces.iter().any(is_use) || self.captures.iter().any(|it| it.format.is_none())
    }
}

impl Piece {
    fn step(&self, context: &Context) -> Result<Step<'_>, String> {
        Ok(match self {
            Self::Text(text) => Step::Text(text.into()),
            Self::Regex(regex) => Step::Regex(*regex),
            Self::Repeat(piece) => Step::Repeat(*piece),
            Self::Variable(name) => {
                let undefined = || format!("undefined variable: {name}");
                Step::Text(
                    context
                        .strings
                        .get(name)
                        .ok_or_else(undefined)?
                        .clone()
                        .into(),
                )
            }
            Self::Number(_, expression, format) => {
                let shown = format.show(&expression.evaluate(&context.numbers)?);
                let shown =
                    shown.ok_or("unable to substitute numeric expression: overflow error")?;
                Step::Text(shown.into_bytes().into())
            }
        })
    }
}

/// Matching.
impl Pattern {
    /// The first match in a text. It sets the variables that the pattern defines.
    pub fn find(&self, text: &[u8], context: &mut Context) -> Result<Option<Range<usize>>, String> {
        let steps = self.pieces.iter().map(|piece| piece.step(context));
        let steps = steps.collect::<Result<Vec<_>, _>>()?;
        let Some(bounds) = search(&steps, text, &mut context.regexes, context.ignore_case)? else {
            return Ok(None);
        };
        for capture in &self.captures {
            let found = &text[bounds[capture.piece]..bounds[capture.piece + 1]];
            let name = capture.name.clone();
            match capture.format {
                Some(format) => drop(context.numbers.insert(name, format.read(found))),
                None => drop(context.strings.insert(name, found.into())),
            }
        }
        Ok(Some(bounds[0]..bounds[steps.len()]))
    }

    /// A note on each value that goes into the pattern.
    pub fn substitutions(&self, context: &Context) -> Vec<String> {
        let describe = |piece: &Piece| match (piece, piece.step(context).ok()?) {
            (Piece::Variable(name) | Piece::Number(name, ..), Step::Text(value)) => {
                let value = String::from_utf8_lossy(&value);
                Some(format!("with \"{name}\" equal to \"{value}\""))
            }
            _ => None,
        };
        self.pieces.iter().filter_map(describe).collect()
    }

    /// What a match would look like, without the parts that vary.
    pub fn example(&self, context: &Context) -> Vec<u8> {
        let text = |piece: &Piece| match piece.step(context) {
            Ok(Step::Text(text)) => text.into_owned(),
            _ => Vec::new(),
        };
        self.pieces.iter().flat_map(text).collect()
    }
}
