//! A checked program: what the checker makes and the lowering reads.
//!
//! Every name is resolved, every value has a type, and whatever Go does implicitly is written out:
//! conversions, embedded fields, variadic slices, and the functions behind method values.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::constant::Constant;
use crate::source::Position;
use crate::types::{Selector, Ty, Types};

pub type FunctionId = usize;
pub type GlobalId = usize;
pub type LocalId = usize;
pub type Label = usize;

pub struct Program {
    pub types: Types,
    pub functions: Vec<Function>,
    pub globals: Vec<Global>,
    pub locals: Vec<Local>,
    /// A number for each method that some interface asks for.
    pub selectors: FxHashMap<Selector, usize>,
    /// The functions that answer selectors for a type. Each takes an interface's data word first.
    pub method_tables: FxHashMap<Ty, Vec<(usize, FunctionId)>>,
    /// The functions of the package `runtime`.
    pub runtime: FxHashMap<String, FunctionId>,
    /// Initializes the packages, and calls `main`.
    pub start: FunctionId,
}

pub struct Global {
    pub name: String,
    pub ty: Ty,
    pub position: Position,
}

pub struct Local {
    pub name: Rc<str>,
    pub ty: Ty,
    pub position: Position,
    pub owner: FunctionId,
    pub is_used: bool,
    pub is_captured: bool,
    /// Whether it changes after its declaration.
    pub is_assigned: bool,
    pub is_addressed: bool,
}

#[derive(Default)]
pub struct Function {
    pub name: String,
    pub position: Position,
    /// A receiver comes first.
    pub parameters: Vec<LocalId>,
    pub results: Vec<LocalId>,
    /// The only result's type, or a tuple.
    pub result: Ty,
    pub captures: Vec<LocalId>,
    /// None if the compiler or the host supplies it.
    pub body: Option<Vec<Statement>>,
    /// It is called through a function value, and takes that as its static chain.
    pub is_closure: bool,
    /// It only stands for the function that it calls, and `recover` sees through it.
    pub is_wrapper: bool,
    /// It is the host's, and never allocates.
    pub is_leaf: bool,
    pub never_returns: bool,
    pub defers: bool,
    pub recovers: bool,
}

#[derive(Clone)]
pub struct Expression {
    pub form: Form,
    pub ty: Ty,
    pub position: Position,
}

type Operand = Box<Expression>;

#[derive(Clone)]
pub enum Form {
    Constant(Constant),
    Zero,
    Local(LocalId),
    Global(GlobalId),
    Closure(FunctionId),
    Unary(Unary, Operand),
    Binary(Binary, Operand, Operand),
    Compare(Comparison, Operand, Operand),
    /// `&&` if the flag is set, and otherwise `||`.
    Logical(bool, Operand, Operand),
    Convert(Operand),
    /// If the type is a tuple, the form with `ok`.
    Assert(Operand),
    /// Whether an assertion would hold.
    HasType(Operand, Ty),
    Dereference(Operand),
    Address(Operand),
    /// A field of a struct, or a member of a tuple.
    Field(Operand, usize),
    /// An element of an array, slice or string.
    Index(Operand, Operand),
    /// If the type is a tuple, the form with `ok`.
    MapIndex(Operand, Operand),
    /// Of a string, a slice, or a pointer to an array.
    Slice(Operand, [Option<Operand>; 3]),
    /// A struct or array, by the numbers of its fields or elements. The rest is zero.
    Composite(Vec<(u64, Expression)>),
    MapLiteral(Vec<[Expression; 2]>),
    Call(Callee, Vec<Expression>),
    Builtin(Builtin, Vec<Expression>),
    Sequence(Box<Statement>, Operand),
}

#[derive(Clone, Copy)]
pub enum Callee {
    Static(FunctionId),
    /// The first argument is a function value.
    Value,
    /// The first argument is an interface, and this is the number of a selector.
    Interface(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unary {
    Negate,
    /// Of a boolean or of an integer's bits.
    Not,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    AndNot,
    ShiftLeft,
    ShiftRight,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Builtin {
    Append,
    /// `append(a, b...)`
    AppendAll,
    Cap,
    /// Gives back an interface, or panics if it is nil.
    CheckNil,
    Close,
    Complex,
    Copy,
    Delete,
    Imag,
    Len,
    Make,
    New,
    Panic,
    Print,
    Println,
    Real,
    Recover,
}

#[derive(Clone)]
pub enum Target {
    Blank,
    /// A variable that starts to exist here.
    New(LocalId),
    Place(Expression),
}

#[derive(Clone)]
pub enum Statement {
    /// The start of a statement in the source.
    At(Position),
    Evaluate(Expression),
    /// All values are computed before any is stored.
    Assign(Vec<Target>, Vec<Expression>),
    Update(Binary, Expression, Expression),
    Block(Vec<Statement>),
    If(Expression, Vec<Statement>, Vec<Statement>),
    Loop(Box<Loop>),
    /// Goes to the label of the first condition that holds, or else to the last label.
    Switch(Vec<(Expression, Label)>, Label),
    Label(Label),
    Goto(Label),
    /// Returns what the function's results hold.
    Return,
    /// Defers a call of a function value without parameters or results.
    Defer(Expression),
}

#[derive(Clone)]
pub struct Loop {
    pub header: Header,
    pub body: Vec<Statement>,
    pub next: Label,
    pub exit: Label,
}

#[derive(Clone)]
pub enum Header {
    /// A condition, and what follows each round.
    While(Option<Expression>, Vec<Statement>),
    /// Each round declares a key and a value. Without a value, an array is given as its length.
    Range(Expression, [Option<LocalId>; 2]),
}

impl Statement {
    pub fn declare(local: LocalId, value: Expression) -> Self {
        Self::Assign(vec![Target::New(local)], vec![value])
    }
}

impl Expression {
    pub fn constant(&self) -> Option<&Constant> {
        match &self.form {
            Form::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    /// An expression at the same place that has this one as an operand.
    pub fn wrap(self, ty: Ty, form: impl FnOnce(Operand) -> Form) -> Self {
        let position = self.position;
        Self {
            form: form(Box::new(self)),
            ty,
            position,
        }
    }

    /// Visits the operands in the order of the source.
    pub fn for_each_operand<'e>(&'e self, mut visit: impl FnMut(&'e Self)) {
        match &self.form {
            Form::Constant(_)
            | Form::Zero
            | Form::Local(_)
            | Form::Global(_)
            | Form::Closure(_) => {}
            Form::Unary(_, only)
            | Form::Convert(only)
            | Form::Assert(only)
            | Form::HasType(only, _)
            | Form::Dereference(only)
            | Form::Address(only)
            | Form::Field(only, _)
            | Form::Sequence(_, only) => visit(only),
            Form::Binary(_, left, right)
            | Form::Compare(_, left, right)
            | Form::Logical(_, left, right)
            | Form::Index(left, right)
            | Form::MapIndex(left, right) => {
                visit(left);
                visit(right);
            }
            Form::Slice(whole, bounds) => {
                visit(whole);
                bounds.iter().flatten().for_each(|bound| visit(bound));
            }
            Form::Composite(parts) => parts.iter().for_each(|part| visit(&part.1)),
            Form::MapLiteral(entries) => entries.iter().flatten().for_each(visit),
            Form::Call(_, arguments) | Form::Builtin(_, arguments) => {
                arguments.iter().for_each(visit)
            }
        }
    }

    pub fn has_call(&self) -> bool {
        let mut found = matches!(self.form, Form::Call(..) | Form::Builtin(..));
        self.for_each_operand(|operand| found = found || operand.has_call());
        found
    }
}
