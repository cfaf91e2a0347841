//! Statements.

use super::parser::{Parser, refuse};
use super::{Action, Block, Clause, Expression, For, Form, If, Range, Statement, Switch, Token};
use crate::error::Result;

/// What stands between `if`, `for` or `switch` and the block.
#[derive(Default)]
struct Header {
    first: Option<Statement>,
    middle: Option<Statement>,
    post: Option<Statement>,
}

impl Parser {
    pub fn block(&mut self) -> Result<Block> {
        self.expect(Token::OpenBrace)?;
        let statements = self.enclosed(Self::statements)?;
        Ok(Block {
            statements,
            end: self.expect(Token::CloseBrace)?,
        })
    }

    fn statements(&mut self) -> Result<Vec<Statement>> {
        let mut statements = Vec::new();
        while !matches!(
            self.token(),
            Token::CloseBrace | Token::Case | Token::Default | Token::End
        ) {
            let statement = self.statement()?;
            statements.extend((!matches!(statement.action, Action::Empty)).then_some(statement));
            if self.token() != Token::CloseBrace && !self.passes(Token::Semicolon)? {
                return self.unexpected("the end of the statement");
            }
        }
        Ok(statements)
    }

    fn statement(&mut self) -> Result<Statement> {
        let position = self.position();
        Ok(Statement {
            position,
            action: self.nested(Self::action)?,
        })
    }

    fn action(&mut self) -> Result<Action> {
        use Token::*;
        match self.token() {
            Semicolon | CloseBrace => Ok(Action::Empty),
            Const | Type | Var => self.declarations().map(Action::Declare),
            OpenBrace => self.block().map(Action::Block),
            keyword @ (Go | Defer | Return | Break | Continue | Goto | Fallthrough | If | For
            | Switch | Select) => {
                self.advance()?;
                self.after_keyword(keyword)
            }
            _ => match self.simple_statement()?.action {
                Action::Evaluate(label)
                    if let Some(name) = label.as_name()
                        && self.passes(Colon)? =>
                {
                    if matches!(self.token(), Case | Default) {
                        return refuse(name.position, "missing statement after label");
                    }
                    Ok(Action::Labeled(name, self.statement()?.into()))
                }
                action => Ok(action),
            },
        }
    }

    fn after_keyword(&mut self, keyword: Token) -> Result<Action> {
        let has_ended = matches!(self.token(), Token::Semicolon | Token::CloseBrace);
        Ok(match keyword {
            Token::Go | Token::Defer => match self.expression()? {
                call @ Expression {
                    form: Form::Call(_),
                    ..
                } => Action::Postpone(keyword, call),
                other => {
                    return refuse(
                        other.position,
                        "a call without parentheses around it must follow",
                    );
                }
            },
            Token::Return if has_ended => Action::Return(Vec::new()),
            Token::Return => Action::Return(self.with_commas(Self::expression)?),
            Token::If => self.if_statement()?,
            Token::For => self.for_statement()?,
            Token::Switch => self.switch()?,
            Token::Select => Action::Select(self.clauses(|this, clause| {
                this.simple_statement()
                    .map(|it| clause.communication = Some(it))
            })?),
            Token::Fallthrough => Action::Branch(keyword, None),
            Token::Break | Token::Continue if has_ended => Action::Branch(keyword, None),
            _ => Action::Branch(keyword, Some(self.identifier()?)),
        })
    }

    fn simple_statement(&mut self) -> Result<Statement> {
        let left = self.with_commas(Self::expression)?;
        self.finish_simple_statement(left)
    }

    fn finish_simple_statement(&mut self, mut left: Vec<Expression>) -> Result<Statement> {
        let (token, position, spelling) = (self.token(), left[0].position, self.scanner.spelling());
        if self.passes(Token::Assign)? || self.passes(Token::Define)? {
            let action = Action::Assign(token, left, self.with_commas(Self::expression)?);
            return Ok(Statement { position, action });
        }
        let Some(only) = left.pop().filter(|_| left.is_empty()) else {
            return self.unexpected(":= or =");
        };
        if !matches!(
            token,
            Token::Update | Token::Increment | Token::Decrement | Token::Arrow
        ) {
            return Ok(Statement {
                position,
                action: Action::Evaluate(only),
            });
        }
        self.advance()?;
        let action = match Token::of_mark(&spelling[..spelling.len() - 1]).expect("an operator") {
            _ if token == Token::Arrow => Action::Send([only, self.expression()?].into()),
            operator if token == Token::Update => {
                Action::Update(operator, only.into(), Some(self.expression()?.into()))
            }
            operator => Action::Update(operator, only.into(), None),
        };
        Ok(Statement { position, action })
    }

    fn optional_statement(&mut self) -> Result<Option<Statement>> {
        let is_there = !matches!(self.token(), Token::Semicolon | Token::OpenBrace);
        is_there.then(|| self.simple_statement()).transpose()
    }

    /// The rest of a header, after what may be its first statement.
    fn header(&mut self, first: Option<Statement>, has_post: bool) -> Result<Header> {
        let mut header = Header {
            middle: first,
            ..Header::default()
        };
        if self.passes(Token::Semicolon)? {
            header.first = std::mem::replace(&mut header.middle, self.optional_statement()?);
            if has_post {
                self.expect(Token::Semicolon)?;
                header.post = self.optional_statement()?;
            }
        }
        self.is_in_header = false;
        Ok(header)
    }

    fn short_header(&mut self) -> Result<Header> {
        self.is_in_header = true;
        let first = self.optional_statement()?;
        self.header(first, false)
    }

    fn if_statement(&mut self) -> Result<Action> {
        let Header { first, middle, .. } = self.short_header()?;
        let Some(condition) = condition(middle)? else {
            return self.unexpected("a condition");
        };
        let then = self.block()?;
        let otherwise = match self.passes(Token::Else)? {
            true if matches!(self.token(), Token::If | Token::OpenBrace) => Some(self.statement()?),
            true => return self.unexpected("if or {"),
            false => None,
        };
        Ok(Action::If(
            If {
                first,
                condition,
                then,
                otherwise,
            }
            .into(),
        ))
    }

    fn for_statement(&mut self) -> Result<Action> {
        self.is_in_header = true;
        let places = match self.token() {
            Token::Semicolon | Token::OpenBrace | Token::Range => Vec::new(),
            _ => self.with_commas(Self::expression)?,
        };
        let declares = self.token() == Token::Define;
        if (declares || self.token() == Token::Assign) && self.ahead().next() == Some(Token::Range)
        {
            self.advance()?;
        } else if !places.is_empty() || self.token() != Token::Range {
            let first = (!places.is_empty())
                .then(|| self.finish_simple_statement(places))
                .transpose()?;
            let Header {
                first,
                middle,
                post,
            } = self.header(first, true)?;
            if let Some(Statement {
                position,
                action: Action::Assign(Token::Define, ..),
            }) = post
            {
                return refuse(
                    position,
                    "cannot declare in the post statement of a for loop",
                );
            }
            return Ok(Action::For(
                For {
                    first,
                    condition: condition(middle)?,
                    post,
                    body: self.block()?,
                }
                .into(),
            ));
        }
        self.expect(Token::Range)?;
        let subject = self.expression()?;
        self.is_in_header = false;
        Ok(Action::Range(
            Range {
                places,
                declares,
                subject,
                body: self.block()?,
            }
            .into(),
        ))
    }

    fn switch(&mut self) -> Result<Action> {
        let Header {
            first, mut middle, ..
        } = self.short_header()?;
        let mut name = None;
        if let Some(Statement { action, .. }) = &mut middle
            && let Action::Assign(Token::Define, left, right) = action
            && let (
                [only],
                [
                    Expression {
                        form: Form::Assertion(_, None),
                        ..
                    },
                ],
            ) = (&left[..], &right[..])
            && only.as_name().is_some()
        {
            name = only.as_name();
            *action = Action::Evaluate(right.remove(0));
        }
        let (tag, is_on_types) = match condition(middle)? {
            Some(Expression {
                form: Form::Assertion(subject, None),
                ..
            }) => (Some(*subject), true),
            tag => (tag, false),
        };
        let clauses = self.clauses(|this, clause| {
            this.with_commas(Self::expression)
                .map(|it| clause.cases = it)
        })?;
        Ok(Action::Switch(
            Switch {
                first,
                tag,
                is_on_types,
                name,
                clauses,
            }
            .into(),
        ))
    }

    fn clauses(
        &mut self,
        case: impl Fn(&mut Self, &mut Clause) -> Result<()>,
    ) -> Result<Vec<Clause>> {
        let mut clauses = Vec::new();
        self.expect(Token::OpenBrace)?;
        while !self.passes(Token::CloseBrace)? {
            let mut clause = Clause {
                position: self.position(),
                cases: Vec::new(),
                communication: None,
                statements: Vec::new(),
            };
            if !self.passes(Token::Default)? {
                self.expect(Token::Case)?;
                case(self, &mut clause)?;
            }
            self.expect(Token::Colon)?;
            clauses.push(Clause {
                statements: self.statements()?,
                ..clause
            });
        }
        Ok(clauses)
    }
}

/// The expression that a header's statement has to be.
fn condition(statement: Option<Statement>) -> Result<Option<Expression>> {
    match statement {
        None => Ok(None),
        Some(Statement {
            action: Action::Evaluate(expression),
            ..
        }) => Ok(Some(expression)),
        Some(other) => refuse(other.position, "a statement stands where a value is needed"),
    }
}
