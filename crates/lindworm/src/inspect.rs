//! Reading a module's functions, for linters, cost models and tests, and [changing](Edits) them.
//!
//! The views borrow their module, and are cheap to copy. Opcodes and types are spelled as in
//! LLVM's text.
//!
//! ```
//! let module = lindworm::Module::read(
//!     "declare void @retain(ptr)
//!      define void @keep(ptr %object) {
//!        call void @retain(ptr %object)
//!        ret void
//!      }",
//! )?;
//! let instructions = module.functions().flat_map(|function| function.instructions());
//! assert_eq!(instructions.filter(|it| it.callee() == Some("retain")).count(), 1);
//! # Ok::<(), lindworm::Error>(())
//! ```

mod changes;
mod edits;
mod extract;

use std::fmt;

use lindworm_ir::{self as ir, ValueKind};

use crate::{Linkage, Module};
pub use edits::Edits;

/// Reading.
impl Module {
    /// The functions that the module defines or declares, in its order.
    pub fn functions(&self) -> impl Iterator<Item = Function<'_>> {
        self.ir
            .globals
            .ids()
            .filter_map(|id| Function::of(&self.ir, id))
    }

    /// The function of this name.
    pub fn function(&self, name: &str) -> Option<Function<'_>> {
        Function::of(&self.ir, self.ir.globals.find(name.as_bytes())?)
    }
}

fn text(name: &[u8]) -> Option<&str> {
    str::from_utf8(name).ok().filter(|it| !it.is_empty())
}

/// A function of a module.
#[derive(Clone, Copy)]
pub struct Function<'m> {
    module: &'m ir::Module,
    id: ir::Global,
}

/// A block of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block<'m> {
    function: Function<'m>,
    id: ir::Block,
}

/// An instruction of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction<'m> {
    function: Function<'m>,
    id: ir::Inst,
}

/// What an instruction uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operand<'m> {
    /// A parameter of the function, counted from zero.
    Parameter(usize),
    /// The result of an instruction.
    Instruction(Instruction<'m>),
    /// A block.
    Block(Block<'m>),
    /// A function's address.
    Function(Function<'m>),
    /// The address of a variable, alias or ifunc, with its name if that is text.
    Global(Option<&'m str>),
    /// An integer constant that fits, read as signed. So `true` is -1.
    Integer(i128),
    /// Any other constant, or metadata. Later versions may tell more of these apart.
    #[non_exhaustive]
    Other,
}

impl<'m> Function<'m> {
    fn of(module: &'m ir::Module, id: ir::Global) -> Option<Self> {
        module.globals[id]
            .as_function()
            .map(|_| Self { module, id })
    }

    fn data(self) -> &'m ir::GlobalData {
        &self.module.globals[self.id]
    }

    fn body(self) -> &'m ir::Body {
        self.data()
            .body()
            .expect("a function with blocks has a body")
    }

    /// Its name, unless it has none or that is not UTF-8.
    pub fn name(self) -> Option<&'m str> {
        text(self.data().name())
    }

    /// Its type, such as `i32 (ptr, i64)`.
    pub fn type_name(self) -> String {
        self.module
            .types
            .display(self.data().value_type)
            .to_string()
    }

    /// How it is linked.
    pub fn linkage(self) -> Linkage {
        lindworm_frontend::embedding::linkage(self.data().linkage)
    }

    /// Whether it has no body here.
    pub fn is_declaration(self) -> bool {
        self.data().is_declaration()
    }

    /// Its blocks, starting with the entry.
    pub fn blocks(self) -> impl Iterator<Item = Block<'m>> {
        let ids = self.data().body().into_iter().flat_map(ir::Body::blocks);
        ids.map(move |id| Block { function: self, id })
    }

    /// The instructions of all its blocks.
    pub fn instructions(self) -> impl Iterator<Item = Instruction<'m>> {
        self.blocks().flat_map(Block::instructions)
    }

    fn operand(self, value: ir::Value) -> Operand<'m> {
        if let Some(global) = value.as_global() {
            let name = text(self.module.globals[global].name());
            return Self::of(self.module, global).map_or(Operand::Global(name), Operand::Function);
        }
        match value.kind() {
            ValueKind::Inst(id) if id.index() < self.body().argument_count() => {
                Operand::Parameter(id.index())
            }
            ValueKind::Inst(id) => Operand::Instruction(Instruction { function: self, id }),
            ValueKind::Block(id) => Operand::Block(Block { function: self, id }),
            ValueKind::Constant(constant) if self.module.constant_type(constant).is_int() => self
                .module
                .as_signed(constant)
                .map_or(Operand::Other, Operand::Integer),
            _ => Operand::Other,
        }
    }
}

impl PartialEq for Function<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.module, other.module) && self.id == other.id
    }
}

impl Eq for Function<'_> {}

impl fmt::Debug for Function<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "@{}", ir::spelling::name(self.data().name()))
    }
}

impl<'m> Block<'m> {
    /// Its name, unless it has none or that is not UTF-8.
    pub fn name(self) -> Option<&'m str> {
        text(self.function.body().block_name(self.id))
    }

    /// Its instructions. The last is its terminator.
    pub fn instructions(self) -> impl Iterator<Item = Instruction<'m>> {
        let function = self.function;
        let ids = function.body().block_insts(self.id);
        ids.map(move |id| Instruction { function, id })
    }

    /// The blocks that its terminator can go to.
    pub fn successors(self) -> impl Iterator<Item = Block<'m>> {
        let function = self.function;
        let ids = function.body().successors(self.id);
        ids.map(move |id| Block { function, id })
    }
}

impl<'m> Instruction<'m> {
    /// Its opcode, such as `add` or `getelementptr`.
    pub fn opcode(self) -> &'static str {
        self.function.body().opcode(self.id).keyword()
    }

    /// The name of its result, unless it has none or that is not UTF-8.
    pub fn name(self) -> Option<&'m str> {
        text(self.function.body().name(self.id))
    }

    /// The type of its result, which may be `void`.
    pub fn type_name(self) -> String {
        let ty = self.function.body().ty(self.id);
        self.function.module.types.display(ty).to_string()
    }

    /// The block that it is in.
    pub fn block(self) -> Block<'m> {
        let function = self.function;
        Block {
            function,
            id: function.body().block_of(self.id),
        }
    }

    /// What it uses. A call's callee comes before its arguments.
    pub fn operands(self) -> impl Iterator<Item = Operand<'m>> {
        let values = self.function.body().operands(self.id).iter();
        values.map(move |&value| self.function.operand(value))
    }

    /// The name of what it calls, if it is a direct `call` or `invoke`.
    pub fn callee(self) -> Option<&'m str> {
        let body = self.function.body();
        let callee = body
            .opcode(self.id)
            .is_call()
            .then(|| body.call_parts(self.id).callee)?;
        text(self.function.module.globals[callee.as_global()?].name())
    }
}
