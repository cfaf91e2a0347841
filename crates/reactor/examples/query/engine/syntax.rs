//! Expressions, and their parser. Operators have spaces around them.

const MAX_WORDS: usize = 500;

pub enum Expression {
    Number(i64),
    Price,
    Quantity,
    Discount,
    Binary(Operator, Box<Expression>, Box<Expression>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Or,
    And,
    Equal,
    Less,
    AtMost,
    Add,
    Subtract,
    Multiply,
    Divide,
}

impl Expression {
    /// The conditions that `and` joins.
    pub fn conjuncts(&self) -> Vec<&Self> {
        match self {
            Self::Binary(Operator::And, a, b) => [a.conjuncts(), b.conjuncts()].concat(),
            _ => vec![self],
        }
    }
}

pub fn parse(text: &str) -> Result<Expression, String> {
    let spaced = text.replace('(', " ( ").replace(')', " ) ");
    let mut words: Vec<&str> = spaced.split_whitespace().rev().collect();
    if words.len() > MAX_WORDS {
        return Err(format!("an expression has at most {MAX_WORDS} words"));
    }
    let expression = binary(&mut words, 0)?;
    (words.pop()).map_or(Ok(expression), |word| Err(format!("unexpected `{word}`")))
}

/// The operator that a word names, and how tightly it binds.
fn operator(word: &str) -> Option<(Operator, u8)> {
    Some(match word {
        "or" => (Operator::Or, 1),
        "and" => (Operator::And, 2),
        "=" => (Operator::Equal, 3),
        "<" | ">" => (Operator::Less, 3),
        "<=" | ">=" => (Operator::AtMost, 3),
        "+" => (Operator::Add, 4),
        "-" => (Operator::Subtract, 4),
        "*" => (Operator::Multiply, 5),
        "/" => (Operator::Divide, 5),
        _ => return None,
    })
}

fn binary(words: &mut Vec<&str>, above: u8) -> Result<Expression, String> {
    let mut left = operand(words)?;
    while let Some(&word) = words.last()
        && let Some((operator, level)) = operator(word).filter(|it| it.1 > above)
    {
        words.pop();
        let mut right = binary(words, level)?;
        if word.starts_with('>') {
            std::mem::swap(&mut left, &mut right);
        }
        left = Expression::Binary(operator, left.into(), right.into());
    }
    Ok(left)
}

fn operand(words: &mut Vec<&str>) -> Result<Expression, String> {
    match words.pop().ok_or("the expression ends too soon")? {
        "price" => Ok(Expression::Price),
        "quantity" => Ok(Expression::Quantity),
        "discount" => Ok(Expression::Discount),
        "(" => match (binary(words, 0)?, words.pop()) {
            (inner, Some(")")) => Ok(inner),
            _ => Err("a `(` is never closed".into()),
        },
        word => (word.parse().map(Expression::Number)).map_err(|_| format!("unexpected `{word}`")),
    }
}
