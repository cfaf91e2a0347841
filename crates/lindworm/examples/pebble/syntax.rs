//! Pebble's syntax: numbers, strings, words, and lists of them in parentheses.

use std::iter::Peekable;
use std::str::Chars;

const MAX_DEPTH: usize = 100;

pub enum Form {
    Number(i64),
    Text(String),
    Word(String),
    List(Vec<Form>),
}

/// The forms on a line.
pub fn parse(line: &str) -> Result<Vec<Form>, String> {
    let mut input = line.chars().peekable();
    let (mut forms, mut outer) = (Vec::new(), Vec::new());
    while let Some(first) = input.next() {
        match first {
            '(' if outer.len() == MAX_DEPTH => return Err("this nests too deeply".into()),
            '(' => outer.push(std::mem::take(&mut forms)),
            ')' => {
                let around = outer.pop().ok_or("this `)` closes nothing")?;
                let list = std::mem::replace(&mut forms, around);
                forms.push(Form::List(list));
            }
            '"' => forms.push(text(&mut input)?),
            _ if first.is_whitespace() => {}
            _ => forms.push(word(first, &mut input)),
        }
    }
    match outer.is_empty() {
        true => Ok(forms),
        false => Err("a `)` is missing".into()),
    }
}

fn text(input: &mut Peekable<Chars>) -> Result<Form, String> {
    let text: String = std::iter::from_fn(|| input.next_if(|&next| next != '"')).collect();
    input.next().ok_or("a `\"` is missing")?;
    Ok(Form::Text(text))
}

fn word(first: char, input: &mut Peekable<Chars>) -> Form {
    let goes_on = |next: &char| !next.is_whitespace() && !"()\"".contains(*next);
    let rest = std::iter::from_fn(|| input.next_if(goes_on));
    let word: String = [first].into_iter().chain(rest).collect();
    word.parse().map_or(Form::Word(word), Form::Number)
}
