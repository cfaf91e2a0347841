//! From a file's bytes to its syntax tree, or to the place and cause of what is wrong with it.

use encoding_rs::UTF_8;
use gosyn::token::{Operator, Token};
use gosyn::{LexicalToken, ast};

use super::{Error, File, Lines, MAIN, MAX_DEPTH, Result, tokens};

/// Offsets have 32 bits, and the parser takes many times a file's size in memory.
const MAX_BYTES: usize = 1 << 30;

/// An offset in characters, and what is wrong there.
type Fault = (usize, String);

impl File {
    pub(super) fn of_library(path: String, text: &str, package: usize) -> Self {
        Self {
            path,
            package,
            syntax: gosyn::parse_source(text).expect("the library is well formed"),
            lines: Lines::of(text),
        }
    }

    pub(super) fn of_user(path: String, bytes: &[u8]) -> Result<Self> {
        if bytes.len() > MAX_BYTES {
            return Err(Error(format!("{path}: it is past the limit of 1 GiB")));
        }
        let (text, _, is_damaged) = UTF_8.decode(bytes);
        let mut text = text.replace("\r\n", "\n") + "\n";
        // Go takes them for spaces, so one comment would swallow the rest of the program.
        if text.contains('\r') && text.lines().count() == 1 && !text.contains('\0') {
            let advice = "its lines end in bare carriage returns; save it with line feeds";
            return Err(Error(format!("{path}: {advice}")));
        }
        let parsed = parse(&mut text, is_damaged);
        let lines = Lines::of(&text);
        match parsed {
            Ok(syntax) => Ok(Self {
                path,
                package: MAIN,
                syntax,
                lines,
            }),
            Err((offset, reason)) => Err(match mistaken_for_go(&text) {
                Some(advice) => Error(format!("{path}: {advice}")),
                None => lines.error(&path, offset, reason),
            }),
        }
    }
}

/// In a text that `is_damaged`, replacement characters stand for bytes that could not be decoded.
fn parse(text: &mut String, is_damaged: bool) -> std::result::Result<ast::File, Fault> {
    let mut tokens = scan(text)?;
    if tokens::end_last_imports(text, &tokens) {
        tokens = scan(text)?;
    }
    let is_undecoded = |it: &&LexicalToken| match &it.token {
        Token::Literal(_, spelling) => spelling.contains(char::REPLACEMENT_CHARACTER),
        _ => false,
    };
    if is_damaged && let Some(literal) = tokens.iter().find(is_undecoded) {
        return Err((literal.start, NOT_UTF8.to_owned()));
    }
    let ends = tokens::line_ends(&tokens, &Lines::of(text));
    if let Some(offset) = tokens::too_deep(&tokens, &ends) {
        let reason = format!("nesting deeper than {MAX_DEPTH} levels is not supported");
        return Err((offset, reason));
    }
    gosyn::parse_source(&*text).map_err(|error| {
        // The parser counts a line again when it backtracks, but within one line it is exact.
        let again = gosyn::parse_source(tokens::on_one_line(text, &tokens, &ends)).err();
        let ((_, offset), reason) = explain(again.unwrap_or(error).downcast_ref(), text);
        (offset, reason)
    })
}

const NOT_UTF8: &str = "this is not UTF-8; save the file as UTF-8";

/// The tokens, without comments.
fn scan(text: &str) -> std::result::Result<Vec<LexicalToken>, Fault> {
    let mut tokens = gosyn::tokenize_source(text).map_err(|error| {
        // The scanner gives the first two lines one number.
        let again = gosyn::tokenize_source(format!("\n{text}")).err();
        let ((line, column), reason) = explain(again.unwrap_or(error).downcast_ref(), text);
        let offset = Lines::of(text).starts[line - 1] + column;
        match text.chars().nth(offset) {
            Some(char::REPLACEMENT_CHARACTER) => (offset, NOT_UTF8.to_owned()),
            _ => (offset, reason),
        }
    })?;
    tokens.retain(|it| !matches!(it.token, Token::Comment(_)));
    Ok(tokens)
}

/// The parser's line and column, and its complaint in our words.
fn explain(error: Option<&gosyn::Error>, text: &str) -> ((usize, usize), String) {
    let (location, reason) = match error {
        Some(gosyn::Error::UnexpectedToken {
            location, actual, ..
        }) => {
            let is_written = text.chars().nth(location.1) == Some(';');
            let found = match actual {
                Some(Token::Operator(Operator::SemiColon)) if !is_written => "newline".to_owned(),
                Some(token) => format!("{token:?}"),
                None => "end of file".to_owned(),
            };
            (*location, format!("unexpected {found}"))
        }
        Some(gosyn::Error::Else {
            location, reason, ..
        }) if reason == "too many depth" => {
            let reason = "brackets and types that nest more than about 60 deep are not supported";
            return (*location, reason.to_owned());
        }
        Some(gosyn::Error::Else {
            location, reason, ..
        }) => (*location, reason.clone()),
        _ => ((1, 0), "this cannot be parsed".to_owned()),
    };
    (location, format!("syntax error: {reason}"))
}

/// Says what a file is and what to do, if it is one that people give in place of Go source.
fn mistaken_for_go(text: &str) -> Option<&'static str> {
    let has_line = |start: &str| text.lines().any(|line| line.starts_with(start));
    let is_ir = text.starts_with("BC\u{fffd}") || has_line("define ") || has_line("target triple");
    Some(match () {
        () if text.starts_with("\x7fELF") => {
            "this is an ELF file, which is already compiled; give its Go source"
        }
        () if text.starts_with("!<arch>\n") => "this is an archive; give its Go source",
        () if has_line("package ") => return None,
        () if is_ir => "this is LLVM IR, not Go; give it to `lindworm`",
        () if has_line("#include") || has_line("int main") => {
            "this is C or C++ source, not Go; make IR for `lindworm` with `clang -c -emit-llvm`"
        }
        () if text.contains('\0') => {
            "this is a binary file, or UTF-16 without a byte order mark; give Go source in UTF-8"
        }
        () => return None,
    })
}
