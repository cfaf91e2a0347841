//! What must be done to a file's tokens for the sake of the parser, `gosyn`.

use std::collections::VecDeque;

use gosyn::LexicalToken;
use gosyn::token::{Keyword, Operator, Token};

use super::{Lines, MAX_DEPTH};

/// Adds the semicolons that Go lets `import ("fmt")` leave out. False if none is missing.
pub fn end_last_imports(text: &mut String, tokens: &[LexicalToken]) -> bool {
    use Keyword::{Const, Func, Type, Var};
    let is_import =
        |it: &&LexicalToken| !matches!(it.token, Token::Keyword(Const | Func | Type | Var));
    let imports = &tokens[..tokens.iter().take_while(is_import).count()];
    let ends = line_ends(imports, &Lines::of(text));
    let mut places = VecDeque::new();
    for ([path, next], ends_line) in imports.array_windows().zip(ends) {
        if let (Token::Literal(..), Token::Operator(Operator::ParenRight), false) =
            (&path.token, &next.token, ends_line)
        {
            places.push_back(next.start);
        }
    }
    if places.is_empty() {
        return false;
    }
    let characters = text.chars().enumerate().flat_map(|(offset, character)| {
        let added = places.pop_front_if(|place| *place == offset).map(|_| ';');
        added.into_iter().chain([character])
    });
    *text = characters.collect();
    true
}

/// For each token, whether the end of its line comes next and stands for a semicolon.
pub fn line_ends(tokens: &[LexicalToken], lines: &Lines) -> Vec<bool> {
    use Keyword::{Break, Continue, FallThrough, Return};
    use Operator::{BarackRight, BraceRight, Dec, Inc, ParenRight};
    let ends_line = |(index, own): (usize, &LexicalToken)| {
        let is_apart = |next: &LexicalToken| lines.place(next.start).0 > lines.place(own.end).0;
        let can_end = matches!(
            own.token,
            Token::Literal(..)
                | Token::Operator(Inc | Dec | ParenRight | BarackRight | BraceRight)
                | Token::Keyword(Break | Continue | FallThrough | Return)
        );
        can_end && tokens.get(index + 1).is_none_or(is_apart)
    };
    tokens.iter().enumerate().map(ends_line).collect()
}

/// What may have deepened the syntax tree between one pair of brackets.
#[derive(Default)]
struct Level {
    /// The depth at the opening bracket.
    outside: usize,
    /// Since the start of the statement or list item.
    operators: usize,
    /// In the present chain of `else if`.
    branches: usize,
}

/// The offset at which the syntax tree might get too deep. The parser recurses on it, and limits
/// only some kinds of nesting itself.
pub fn too_deep(tokens: &[LexicalToken], line_ends: &[bool]) -> Option<usize> {
    use Operator::*;
    let (mut level, mut outer) = (Level::default(), Vec::new());
    for (index, (own, &ends_line)) in tokens.iter().zip(line_ends).enumerate() {
        match own.token {
            Token::Operator(ParenLeft | BarackLeft | BraceLeft) => {
                level.operators += 1;
                let inner = Level {
                    outside: level.depth(),
                    ..Level::default()
                };
                outer.push(std::mem::replace(&mut level, inner));
            }
            Token::Operator(ParenRight | BarackRight | BraceRight) => {
                level = outer.pop().unwrap_or_default();
            }
            Token::Operator(Comma | SemiColon) | Token::Keyword(Keyword::Case) => {
                level.operators = 0;
            }
            Token::Operator(_) => level.operators += 1,
            Token::Keyword(Keyword::Else) => {
                (level.branches, level.operators) = (level.branches + 1, 0);
            }
            Token::Keyword(Keyword::If)
                if index > 0 && tokens[index - 1].token != Token::Keyword(Keyword::Else) =>
            {
                level.branches = 0;
            }
            _ => {}
        }
        if level.depth() > MAX_DEPTH {
            return Some(own.start);
        }
        if ends_line {
            level.operators = 0;
        }
    }
    None
}

impl Level {
    fn depth(&self) -> usize {
        self.outside + self.operators + self.branches
    }
}

/// The same tokens at the same offsets, with semicolons for the ends of lines and no comments.
pub fn on_one_line(text: &str, tokens: &[LexicalToken], line_ends: &[bool]) -> String {
    let characters = Vec::from_iter(text.chars().map(|it| if it == '\n' { ' ' } else { it }));
    let mut line = vec![' '; characters.len()];
    for (own, &ends_line) in tokens.iter().zip(line_ends) {
        line[own.start..own.end].copy_from_slice(&characters[own.start..own.end]);
        if ends_line {
            line[own.end] = ';';
        }
    }
    line.into_iter().collect()
}
