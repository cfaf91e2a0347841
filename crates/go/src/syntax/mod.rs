//! Go's syntax: the trees, and the scanner and parser that make them.
//!
//! Types are expressions here, since only the checker can tell `a[b]` or `*a` apart. A library
//! function's body is skipped at first, and parsed when the program turns out to reach it.

mod declarations;
mod expressions;
mod parser;
mod scanner;
mod statements;
mod token;
mod types;

pub use parser::{Bodies, parse_body, parse_file};
pub use scanner::find_in_tokens;
pub use token::Token;

use crate::error::Position;

#[derive(Clone, Copy)]
pub struct Identifier {
    pub text: &'static str,
    pub position: Position,
}

/// A comment that speaks to the compiler, without its `//`.
#[derive(Clone, Copy)]
pub struct Directive {
    pub text: &'static str,
    pub position: Position,
}

pub struct File {
    pub package: Identifier,
    pub imports: Vec<Import>,
    pub declarations: Vec<Declaration>,
    pub directives: Vec<Directive>,
}

pub struct Import {
    pub name: Option<Identifier>,
    pub path: String,
    pub position: Position,
}

pub enum Declaration {
    Constants(Vec<Values>),
    Variables(Values),
    Type(TypeDeclaration),
    Function(Function),
}

/// One line of constants or variables.
pub struct Values {
    pub names: Vec<Identifier>,
    pub ty: Option<Expression>,
    pub values: Vec<Expression>,
    pub directives: Vec<Directive>,
}

pub struct TypeDeclaration {
    pub name: Identifier,
    pub parameters: Vec<Field>,
    pub is_alias: bool,
    pub ty: Expression,
}

pub struct Function {
    pub name: Identifier,
    pub receiver: Option<Field>,
    pub type_parameters: Vec<Field>,
    pub signature: Signature,
    pub body: Option<Body>,
    pub directives: Vec<Directive>,
}

pub enum Body {
    Parsed(Block),
    /// From its `{` to its `}`.
    Skipped(Position, Position),
}

pub struct Signature {
    pub parameters: Vec<Field>,
    pub results: Vec<Field>,
}

/// Parameters, results, fields or methods that share a type. There may be no names.
pub struct Field {
    pub names: Vec<Identifier>,
    pub ty: Expression,
    pub tag: Option<&'static str>,
}

pub struct Expression {
    /// Of its first character.
    pub position: Position,
    pub form: Form,
}

type Operand = Box<Expression>;

pub enum Form {
    Name(&'static str),
    Literal(Token, &'static str),
    Composite(Option<Operand>, Vec<Element>),
    Function(Box<Signature>, Box<Block>),
    Parenthesized(Operand),
    Selector(Operand, Identifier),
    Index(Operand, Vec<Expression>),
    Slice(Operand, Box<[Option<Expression>; 3]>),
    /// Without a type, `x.(type)`.
    Assertion(Operand, Option<Operand>),
    Call(Box<Call>),
    Unary(Token, Operand),
    Binary(Token, Operand, Operand),
    /// Without a length, `[...]T`.
    ArrayType(Option<Operand>, Operand),
    SliceType(Operand),
    MapType(Operand, Operand),
    ChannelType(Direction, Operand),
    FunctionType(Box<Signature>),
    StructType(Vec<Field>),
    InterfaceType(Vec<Field>),
    /// `...T`
    Variadic(Operand),
}

/// What a channel is for. The numbers are `reflect`'s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    Receiving = 1,
    Sending = 2,
    Both = 3,
}

pub struct Call {
    pub callee: Expression,
    pub arguments: Vec<Expression>,
    pub has_dots: bool,
    /// Of its `)`.
    pub end: Position,
}

pub struct Element {
    pub key: Option<Expression>,
    pub value: Expression,
}

pub struct Block {
    pub statements: Vec<Statement>,
    /// Of its `}`.
    pub end: Position,
}

pub struct Statement {
    pub position: Position,
    pub action: Action,
}

pub enum Action {
    Empty,
    Declare(Vec<Declaration>),
    Labeled(Identifier, Box<Statement>),
    Evaluate(Expression),
    Send(Box<[Expression; 2]>),
    /// With `=` or `:=`.
    Assign(Token, Vec<Expression>, Vec<Expression>),
    /// `a += b` with the operator `+`. Without a value, `a++`.
    Update(Token, Box<Expression>, Option<Box<Expression>>),
    /// A call after `go` or `defer`.
    Postpone(Token, Expression),
    Return(Vec<Expression>),
    Branch(Token, Option<Identifier>),
    Block(Block),
    If(Box<If>),
    For(Box<For>),
    Range(Box<Range>),
    Switch(Box<Switch>),
    Select(Vec<Clause>),
}

pub struct If {
    pub first: Option<Statement>,
    pub condition: Expression,
    pub then: Block,
    pub otherwise: Option<Statement>,
}

pub struct For {
    pub first: Option<Statement>,
    pub condition: Option<Expression>,
    pub post: Option<Statement>,
    pub body: Block,
}

pub struct Range {
    pub places: Vec<Expression>,
    pub declares: bool,
    pub subject: Expression,
    pub body: Block,
}

pub struct Switch {
    pub first: Option<Statement>,
    pub tag: Option<Expression>,
    /// Whether the tag had `.(type)` after it, and then any name before it.
    pub is_on_types: bool,
    pub name: Option<Identifier>,
    pub clauses: Vec<Clause>,
}

/// Without cases or a communication, the default.
pub struct Clause {
    pub position: Position,
    pub cases: Vec<Expression>,
    pub communication: Option<Statement>,
    pub statements: Vec<Statement>,
}

impl Clause {
    pub fn is_default(&self) -> bool {
        self.cases.is_empty() && self.communication.is_none()
    }
}

impl Expression {
    pub fn without_parentheses(&self) -> &Self {
        let mut inner = self;
        while let Form::Parenthesized(operand) = &inner.form {
            inner = operand;
        }
        inner
    }

    pub fn as_name(&self) -> Option<Identifier> {
        match self.form {
            Form::Name(text) => Some(Identifier {
                text,
                position: self.position,
            }),
            _ => None,
        }
    }

    pub fn is_blank(&self) -> bool {
        matches!(self.without_parentheses().form, Form::Name("_"))
    }

    /// The `x` of `*x`, or any other expression itself.
    pub fn without_star(&self) -> &Self {
        match &self.without_parentheses().form {
            Form::Unary(Token::Star, operand) => operand.without_parentheses(),
            _ => self.without_parentheses(),
        }
    }

    /// The `x` and the list of `x[a, b]`, or any other expression and nothing.
    pub fn split_indices(&self) -> (&Self, &[Self]) {
        match &self.form {
            Form::Index(whole, indices) => (whole, indices),
            _ => (self, &[]),
        }
    }
}

/// Each parameter, result or field of a list, with its name if it has one.
pub fn entries(fields: &[Field]) -> impl Iterator<Item = (Option<Identifier>, &Field)> {
    fields.iter().flat_map(|field| {
        (0..field.names.len().max(1)).map(move |index| (field.names.get(index).copied(), field))
    })
}
