//! A checked function: what the checker makes, and the escape analysis and the lowering read.
//!
//! Every name is resolved, every value has a type, and whatever Go does implicitly is written out:
//! conversions, embedded fields, variadic slices, and the closures behind method values, `defer`,
//! `go` and ranges over functions. A generic body is checked once. Its instances are copies with
//! other types, so what an operation does may depend only on the types of its operands.

pub use crate::constant::Binary;
use crate::constant::Constant;
use crate::source::Position;
use crate::types::{Name, Selector, Ty, Types};

/// A package-level declaration.
pub type DeclarationId = usize;
/// These three count within one [`Body`].
pub type FunctionId = usize;
pub type LocalId = usize;
pub type Label = usize;

/// Something that has a body.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Routine {
    /// A function or method, with its type arguments.
    Declared(DeclarationId, Vec<Ty>),
    /// A method of a type's method set, as a function that takes that type first.
    Method(Ty, Name),
    /// What gives a package's variable its first value.
    Initializer(DeclarationId),
}

/// A function, which comes first, and the closures within it.
#[derive(Clone, Default)]
pub struct Body {
    pub functions: Vec<Function>,
    pub locals: Vec<Local>,
    /// The labels that a later `goto` names.
    pub loop_labels: Vec<Label>,
}

#[derive(Clone)]
pub struct Local {
    /// Empty for a temporary.
    pub name: &'static str,
    pub ty: Ty,
    pub position: Position,
    pub owner: FunctionId,
    pub is_used: bool,
}

#[derive(Clone, Default)]
pub struct Function {
    /// What follows the name of the body's routine: nothing, or such as `.func1`.
    pub suffix: String,
    pub position: Position,
    /// A receiver comes first.
    pub parameters: Vec<LocalId>,
    pub results: Vec<LocalId>,
    pub captures: Vec<LocalId>,
    /// None if it is declared without a body.
    pub statements: Option<Vec<Statement>>,
    /// It only stands for the function that it calls. `recover` and backtraces see through it.
    pub is_wrapper: bool,
    /// If it calls `recover`, a variable for the panic that this call of it may stop.
    pub claim: Option<LocalId>,
    /// If it has `defer`, a variable for the runtime's list of those calls.
    pub frame: Option<LocalId>,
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
    Global(DeclarationId),
    Function(Routine),
    Closure(FunctionId),
    Unary(Unary, Operand),
    Binary(Binary, Operand, Operand),
    Compare(Comparison, Operand, Operand),
    /// `&&` if the flag is set, and otherwise `||`.
    Logical(bool, Operand, Operand),
    Convert(Operand),
    Assert(Operand),
    /// Whether an assertion would hold.
    HasType(Operand, Ty),
    Receive(Operand),
    Dereference(Operand),
    /// Of a place, or of a new variable that holds any other value.
    Address(Operand),
    /// A field of a struct, or a member of a tuple.
    Field(Operand, usize),
    /// An element of an array, of one behind a pointer, or of a slice or string.
    Index(Operand, Operand),
    MapIndex(Operand, Operand),
    /// An assertion, a receive or a map's element, in a tuple with whether that succeeded.
    WithOk(Operand),
    /// Of a string, a slice, or a pointer to an array.
    Slice(Operand, [Option<Operand>; 3]),
    /// A struct or array, by the numbers of its fields or elements. The rest is zero.
    Composite(Vec<(u64, Expression)>),
    MapLiteral(Vec<[Expression; 2]>),
    Call(Callee, Vec<Expression>),
    Builtin(Builtin, Vec<Expression>),
    Sequence(Vec<Statement>, Operand),
}

#[derive(Clone)]
pub enum Callee {
    Static(Routine),
    /// The first argument is a function value.
    Value,
    /// The first argument is an interface.
    Interface(Selector),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unary {
    Negate,
    /// Of a boolean or of an integer's bits.
    Not,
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
    Clear,
    Close,
    Complex,
    Copy,
    Delete,
    Imag,
    Len,
    Make,
    Max,
    Min,
    New,
    Panic,
    Print,
    Println,
    Real,
    Recover,
    /// These are the package `unsafe`'s.
    Add,
    Alignof,
    Offsetof,
    Sizeof,
    Slice,
    SliceData,
    String,
    StringData,
    /// Takes a channel and a value.
    Send,
    /// Gives back a value, and panics if that is a nil interface.
    CheckNil,
    /// Gives back a value, which another goroutine may get.
    Publish,
    /// An assertion that is known to hold.
    Extract,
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
    While {
        condition: Option<Expression>,
        /// The variables of which each round has its own, a copy of the last round's.
        renewed: Vec<LocalId>,
        post: Vec<Statement>,
    },
    /// Each round declares a key and a value. The subject is neither a channel nor a function.
    Range(Expression, [Option<LocalId>; 2]),
}

impl Statement {
    pub fn declare(local: LocalId, value: Expression) -> Self {
        Self::Assign(vec![Target::New(local)], vec![value])
    }

    pub fn assign(place: Expression, value: Expression) -> Self {
        Self::Assign(vec![Target::Place(place)], vec![value])
    }

    /// Visits its own expressions, and the lists of statements within it.
    pub fn for_each_part<C>(
        &mut self,
        context: &mut C,
        expression: fn(&mut C, &mut Expression),
        list: fn(&mut C, &mut [Statement]),
    ) {
        let mut visit = |it: &mut Expression| expression(context, it);
        match self {
            Self::At(_) | Self::Label(_) | Self::Goto(_) | Self::Return => {}
            Self::Evaluate(only) => visit(only),
            Self::Assign(targets, values) => {
                for target in targets {
                    if let Target::Place(place) = target {
                        visit(place);
                    }
                }
                values.iter_mut().for_each(visit);
            }
            Self::Update(_, place, value) => [place, value].into_iter().for_each(visit),
            Self::Switch(tests, _) => tests.iter_mut().for_each(|it| visit(&mut it.0)),
            Self::Block(inner) => list(context, inner),
            Self::If(condition, then, otherwise) => {
                visit(condition);
                list(context, then);
                list(context, otherwise);
            }
            Self::Loop(repeated) => {
                match &mut repeated.header {
                    Header::Range(subject, _) => visit(subject),
                    Header::While {
                        condition, post, ..
                    } => {
                        condition.iter_mut().for_each(visit);
                        list(context, post);
                    }
                }
                list(context, &mut repeated.body);
            }
        }
    }
}

/// Visits the operands of a form in the order of the source, however it is borrowed.
macro_rules! visit_operands {
    ($form:expr, $visit:ident) => {
        match $form {
            Form::Constant(_) | Form::Zero | Form::Local(_) | Form::Global(_) => {}
            Form::Function(_) | Form::Closure(_) => {}
            Form::Unary(_, only) | Form::Convert(only) | Form::Assert(only) => $visit(only),
            Form::HasType(only, _) | Form::Receive(only) | Form::WithOk(only) => $visit(only),
            Form::Dereference(only) | Form::Address(only) | Form::Field(only, _) => $visit(only),
            Form::Sequence(_, only) => $visit(only),
            Form::Binary(_, left, right)
            | Form::Compare(_, left, right)
            | Form::Logical(_, left, right)
            | Form::Index(left, right)
            | Form::MapIndex(left, right) => {
                $visit(left);
                $visit(right);
            }
            Form::Slice(whole, bounds) => {
                $visit(whole);
                IntoIterator::into_iter(bounds)
                    .flatten()
                    .for_each(|it| $visit(it));
            }
            Form::Composite(parts) => IntoIterator::into_iter(parts).for_each(|(_, it)| $visit(it)),
            Form::MapLiteral(entries) => {
                IntoIterator::into_iter(entries).flatten().for_each($visit)
            }
            Form::Call(_, list) | Form::Builtin(_, list) => {
                IntoIterator::into_iter(list).for_each($visit)
            }
        }
    };
}

impl Expression {
    pub fn new(form: Form, ty: Ty, position: Position) -> Self {
        Self { form, ty, position }
    }

    pub fn integer(value: impl Into<i128>, ty: Ty, position: Position) -> Self {
        Self::new(
            Form::Constant(Constant::Integer(value.into())),
            ty,
            position,
        )
    }

    pub fn truth(value: bool, ty: Ty, position: Position) -> Self {
        Self::new(Form::Constant(Constant::Bool(value)), ty, position)
    }

    pub fn constant(&self) -> Option<&Constant> {
        match &self.form {
            Form::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    pub fn as_i128(&self) -> Option<i128> {
        self.constant()?.as_i128()
    }

    /// An expression at the same place that has this one as an operand.
    pub fn wrap(self, ty: Ty, form: impl FnOnce(Operand) -> Form) -> Self {
        let position = self.position;
        Self::new(form(Box::new(self)), ty, position)
    }

    /// A built-in function of this one value.
    pub fn through(self, builtin: Builtin, ty: Ty) -> Self {
        self.wrap(ty, |it| Form::Builtin(builtin, vec![*it]))
    }

    /// This value, after some statements that prepare it.
    pub fn after(self, statements: Vec<Statement>) -> Self {
        let ty = self.ty;
        if statements.is_empty() {
            self
        } else {
            self.wrap(ty, |it| Form::Sequence(statements, it))
        }
    }

    /// Whether it names a variable, or a part of some value. Such an expression need not be computed.
    pub fn is_place(&self) -> bool {
        matches!(
            self.form,
            Form::Local(_)
                | Form::Global(_)
                | Form::Dereference(_)
                | Form::Field(..)
                | Form::Index(..)
        )
    }

    /// Whether its value is made here, and is no part of another.
    pub fn is_fresh(&self) -> bool {
        matches!(
            self.form,
            Form::Zero | Form::Composite(_) | Form::Call(..) | Form::WithOk(_) | Form::Receive(_)
        )
    }

    pub fn for_each_operand<'e>(&'e self, mut visit: impl FnMut(&'e Self)) {
        visit_operands!(&self.form, visit)
    }

    pub fn for_each_operand_mut(&mut self, mut visit: impl FnMut(&mut Self)) {
        visit_operands!(&mut self.form, visit)
    }

    /// What `Sizeof`, `Alignof` or `Offsetof` says of it.
    pub fn measure(&self, builtin: Builtin, types: &Types) -> u64 {
        match (builtin, &self.form) {
            (Builtin::Sizeof, _) => types.size(self.ty),
            (Builtin::Alignof, _) => types.layout(self.ty).align,
            (_, Form::Field(whole, index)) => {
                whole.measure(builtin, types) + types.layout(whole.ty).offsets[*index]
            }
            _ => 0,
        }
    }

    /// Whether it has a call or a receive.
    pub fn has_call(&self) -> bool {
        let mut found = matches!(
            self.form,
            Form::Call(..) | Form::Builtin(..) | Form::Receive(_)
        );
        self.for_each_operand(|operand| found = found || operand.has_call());
        found
    }
}

impl Body {
    /// Replaces every type.
    pub fn change_types(&mut self, mut change: &dyn Fn(Ty) -> Ty) {
        fn in_list(change: &mut &dyn Fn(Ty) -> Ty, list: &mut [Statement]) {
            list.iter_mut()
                .for_each(|it| it.for_each_part(change, in_expression, in_list));
        }

        fn in_expression(change: &mut &dyn Fn(Ty) -> Ty, expression: &mut Expression) {
            expression.ty = change(expression.ty);
            match &mut expression.form {
                Form::Function(routine) | Form::Call(Callee::Static(routine), _) => match routine {
                    Routine::Declared(_, arguments) => {
                        arguments.iter_mut().for_each(|it| *it = change(*it))
                    }
                    Routine::Method(ty, _) => *ty = change(*ty),
                    Routine::Initializer(_) => {}
                },
                Form::HasType(_, ty) | Form::Call(Callee::Interface(Selector { ty, .. }), _) => {
                    *ty = change(*ty)
                }
                Form::Sequence(list, _) => in_list(change, list),
                _ => {}
            }
            expression.for_each_operand_mut(|it| in_expression(change, it));
        }

        self.locals.iter_mut().for_each(|it| it.ty = change(it.ty));
        let lists = self
            .functions
            .iter_mut()
            .filter_map(|it| it.statements.as_mut());
        lists.for_each(|list| in_list(&mut change, list));
    }
}
