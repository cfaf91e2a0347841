//! The formats and expressions of numeric variables.

use num_bigint::{BigInt, Sign};
use rustc_hash::FxHashMap;

const MAX_NESTING: usize = 64;

/// `%#.4x` and the like.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Format {
    /// `u`, `d`, `x` or `X`.
    letter: char,
    precision: u8,
    has_prefix: bool,
}

impl Format {
    pub const UNSIGNED: Self = Self {
        letter: 'u',
        precision: 0,
        has_prefix: false,
    };

    /// `None` for a `%` that names no notation.
    pub fn parse(text: &str) -> Result<Option<Self>, String> {
        let invalid = || "invalid matching format specification in expression".to_owned();
        let parts = regex!(r"^%(#?)(?:\.(\d+))?([udxX]?)$").captures(text.trim());
        let parts = parts.ok_or_else(invalid)?;
        let precision = parts.get(2).map_or(Ok(0), |digits| digits.as_str().parse());
        let format = Self {
            letter: parts[3].chars().next().unwrap_or('u'),
            precision: precision.map_err(|_| invalid())?,
            has_prefix: !parts[1].is_empty(),
        };
        if format.has_prefix && format.radix() != 16 {
            return Err("alternate form only supported for hex values".into());
        }
        Ok((format != Self::UNSIGNED || !parts[3].is_empty()).then_some(format))
    }

    fn radix(self) -> u32 {
        if matches!(self.letter, 'x' | 'X') {
            16
        } else {
            10
        }
    }

    /// The expression that matches any number in this format.
    pub fn wildcard(self) -> String {
        let (start, letters) = match self.letter {
            'd' => ("-?", ""),
            'x' => (self.prefix(), "a-f"),
            'X' => (self.prefix(), "A-F"),
            _ => ("", ""),
        };
        match self.precision {
            0 => format!("{start}[0-9{letters}]+"),
            count => format!("{start}([1-9{letters}][0-9{letters}]*)?[0-9{letters}]{{{count}}}"),
        }
    }

    fn prefix(self) -> &'static str {
        if self.has_prefix { "0x" } else { "" }
    }

    /// `None` for a negative number in an unsigned format.
    pub fn show(self, value: &BigInt) -> Option<String> {
        let sign = match (value.sign(), self.letter) {
            (Sign::Minus, 'd') => "-",
            (Sign::Minus, _) => return None,
            _ => "",
        };
        let mut digits = value.magnitude().to_str_radix(self.radix());
        if self.letter == 'X' {
            digits.make_ascii_uppercase();
        }
        let (prefix, width) = (self.prefix(), self.precision.into());
        Some(format!("{sign}{prefix}{digits:0>width$}"))
    }

    /// The value of a text that the wildcard matched.
    pub fn read(self, text: &[u8]) -> BigInt {
        BigInt::parse_bytes(&text[self.prefix().len()..], self.radix()).unwrap_or_default()
    }
}

/// What is known of numeric variables while directives are read: each one's format.
pub type Formats = FxHashMap<String, Format>;

#[derive(Clone)]
enum Term {
    Literal(BigInt),
    Variable(String),
    Operation(&'static str),
}

/// An expression in postfix order.
#[derive(Clone)]
pub struct Expression(Vec<Term>);

/// The length of the variable's name that a text starts with.
pub fn name_length(text: &str) -> Option<usize> {
    Some(regex!(r"^[$@]?[A-Za-z_]\w*").find(text)?.len())
}

impl Expression {
    /// `line` is the value of `@LINE`, where there is one.
    pub fn parse(text: &str, line: Option<usize>) -> Result<Self, String> {
        let mut parser = Parser {
            rest: text,
            line,
            terms: Vec::new(),
        };
        parser.sum(0)?;
        match parser.rest.trim().chars().next() {
            None => Ok(Self(parser.terms)),
            Some(other) => Err(format!("unsupported operation '{other}'")),
        }
    }

    pub fn variables(&self) -> impl Iterator<Item = &String> {
        self.0.iter().filter_map(|term| match term {
            Term::Variable(name) => Some(name),
            _ => None,
        })
    }

    /// The format that all its variables have, if it has any.
    pub fn implicit_format(&self, formats: &Formats) -> Result<Option<Format>, String> {
        let mut all = self.variables().filter_map(|name| formats.get(name));
        let first = all.next();
        if all.any(|format| Some(format) != first) {
            return Err("implicit format conflict, need an explicit format specifier".into());
        }
        Ok(first.copied())
    }

    pub fn evaluate(&self, values: &FxHashMap<String, BigInt>) -> Result<BigInt, String> {
        let mut stack = Vec::new();
        for term in &self.0 {
            let value = match term {
                Term::Literal(value) => value.clone(),
                Term::Variable(name) => {
                    let undefined = || format!("undefined variable: {name}");
                    values.get(name).ok_or_else(undefined)?.clone()
                }
                Term::Operation(name) => {
                    let (right, left) = stack.pop().zip(stack.pop()).expect("two operands");
                    apply(name, left, right).ok_or("division by zero")?
                }
            };
            stack.push(value);
        }
        Ok(stack.pop().expect("an expression has a value"))
    }
}

const FUNCTIONS: [&str; 6] = ["add", "sub", "mul", "div", "min", "max"];

fn apply(name: &str, left: BigInt, right: BigInt) -> Option<BigInt> {
    match name {
        "add" => Some(left + right),
        "sub" => Some(left - right),
        "mul" => Some(left * right),
        "div" => left.checked_div(&right),
        "min" => Some(left.min(right)),
        _ => Some(left.max(right)),
    }
}

struct Parser<'a> {
    rest: &'a str,
    line: Option<usize>,
    terms: Vec<Term>,
}

impl Parser<'_> {
    fn eat(&mut self, mark: char) -> bool {
        let after = self.rest.trim_start().strip_prefix(mark);
        after.inspect(|&after| self.rest = after).is_some()
    }

    fn sum(&mut self, depth: usize) -> Result<(), String> {
        if depth > MAX_NESTING {
            return Err(format!("expression past the limit of {MAX_NESTING} levels"));
        }
        self.operand(depth)?;
        let operators = [('+', "add"), ('-', "sub")];
        while let Some((_, name)) = operators.into_iter().find(|&(mark, _)| self.eat(mark)) {
            self.operand(depth)?;
            self.terms.push(Term::Operation(name));
        }
        Ok(())
    }

    fn operand(&mut self, depth: usize) -> Result<(), String> {
        if self.eat('(') {
            self.sum(depth + 1)?;
            let missing = || "missing ')' at end of nested expression".into();
            return self.eat(')').then_some(()).ok_or_else(missing);
        }
        self.rest = self.rest.trim_start();
        let Some(length) = name_length(self.rest) else {
            return self.literal();
        };
        let name;
        (name, self.rest) = self.rest.split_at(length);
        let term = match (name, self.line) {
            _ if self.eat('(') => self.call(name, depth)?,
            ("@LINE", Some(line)) => Term::Literal(line.into()),
            _ if name.starts_with('@') && name != "@LINE" => {
                return Err(format!("invalid pseudo numeric variable '{name}'"));
            }
            _ => Term::Variable(name.into()),
        };
        self.terms.push(term);
        Ok(())
    }

    fn call(&mut self, name: &str, depth: usize) -> Result<Term, String> {
        let function = FUNCTIONS.into_iter().find(|&known| known == name);
        let function = function.ok_or_else(|| format!("call to undefined function '{name}'"))?;
        for mark in [',', ')'] {
            self.sum(depth + 1)?;
            if !self.eat(mark) {
                return Err(format!("function '{name}' takes 2 arguments"));
            }
        }
        Ok(Term::Operation(function))
    }

    fn literal(&mut self) -> Result<(), String> {
        let literal = regex!(r"^(-?)(?:0[xX]([[:xdigit:]]+)|0[bB]([01]+)|0o?([0-7]+)|(\d+))");
        let parts = literal
            .captures(self.rest)
            .ok_or("invalid operand format")?;
        let mut notations = parts.iter().skip(2).zip([16, 2, 8, 10]);
        let value = notations
            .find_map(|(digits, radix)| BigInt::parse_bytes(digits?.as_str().as_bytes(), radix))
            .expect("one notation has matched");
        let is_negative = !parts[1].is_empty();
        self.terms
            .push(Term::Literal(if is_negative { -value } else { value }));
        self.rest = &self.rest[parts[0].len()..];
        Ok(())
    }
}
