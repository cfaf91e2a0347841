//! A context: the IR that handles name.
//!
//! In LLVM, types, constants and metadata belong to a context, and outlive its modules. So a context
//! is one module of our IR, which has the globals of all its modules without their names, and one set
//! of open functions. A module of the API is a list of those globals. Whatever prints, verifies,
//! optimizes or compiles one [exports](export) it as an ordinary module, and what is read or
//! optimized is [imported](import).

mod export;
mod import;
mod modules;
mod names;
mod nesting;
mod nodes;
mod operands;
mod printing;
mod registry;
mod uses;
mod verified;

use std::cell::RefCell;
use std::sync::{Mutex, MutexGuard, PoisonError};

use lindworm_ir::copy::StructsByName;
use lindworm_ir::open::OpenBodies;
use lindworm_ir::{DataLayout, Label, Module};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::prelude::*;

pub use export::Extent;
pub use modules::{GlobalNode, Kind, ModuleData, NamedList, TargetData};
pub use registry::Scope;

/// Ignores poisoning: whatever unwinds here ends the process.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A context's diagnostic handler, with its argument.
pub type Handler = (Option<extern "C" fn(Opaque, Opaque)>, Opaque);

#[derive(Default)]
pub struct Context {
    pub ir: Module,
    pub open: OpenBodies,
    pub structs: StructsByName,
    pub struct_suffix: usize,
    /// The named metadata of all modules.
    pub lists: Vec<NamedList>,
    /// The block that each `blockaddress` stands for.
    pub labels: FxHashMap<Label, Block>,
    /// What clients have said of `invoke`s, and may read back. The IR has no place for it.
    pub tail_hints: FxHashMap<Inst, LLVMTailCallKind>,
    pub handler: Handler,
    pub discards_names: bool,
    modules: Vec<Option<Box<ModuleData>>>,
    globals: Vec<GlobalNode>,
    /// The function of each open body.
    functions: Vec<Global>,
    garbage: modules::Garbage,
    names: names::LocalNames,
    nodes: nodes::Temporaries,
    users: uses::Users,
    verified: Option<Box<verified::Verified>>,
    /// How many expressions lie within each other in each that a client has made.
    depths: RefCell<FxHashMap<Constant, u32>>,
    /// How many types lie around each, at most, in those that a client has made.
    levels: RefCell<FxHashMap<Type, u32>>,
    texts: RefCell<FxHashSet<Box<[u8]>>>,
    number_lists: RefCell<FxHashSet<Box<[u32]>>>,
}

impl Context {
    /// A copy of some text that ends in a zero byte, and lasts as long as the context.
    pub fn keep(&self, text: &[u8]) -> Chars {
        let (mut texts, text) = (self.texts.borrow_mut(), [text, &[0]].concat());
        if !texts.contains(&*text) {
            texts.insert(text.as_slice().into());
        }
        Chars::at(texts.get(&*text).expect("it was just added"))
    }

    /// The same, for a function that also gives the length.
    pub fn keep_counted<N>(&self, text: &[u8], length: Out<N>) -> Chars
    where
        N: crate::ffi::Output + TryFrom<usize>,
    {
        length.set(N::try_from(text.len()).ok().or_stop("the text is too long"));
        self.keep(text)
    }

    pub fn keep_numbers(&self, numbers: &[u32]) -> Numbers {
        let mut lists = self.number_lists.borrow_mut();
        lists.insert(numbers.into());
        Numbers(lists.get(numbers).expect("it was just added").as_ptr())
    }

    #[inline]
    pub fn type_of(&self, value: impl Into<Value>) -> Type {
        self.open.type_of(&self.ir, value.into())
    }

    /// Has sizes and alignments follow a data layout from now on.
    #[inline]
    pub fn use_layout(&mut self, layout: &DataLayout) {
        if self.ir.types.data_layout().as_str() != layout.as_str() {
            self.ir.types.set_data_layout(layout.clone());
        }
    }

    #[inline]
    pub fn use_layout_of(&mut self, module: usize) {
        let layout = &self.module(module).layout.0;
        if self.ir.types.data_layout().as_str() != layout.as_str() {
            self.use_layout(&layout.clone());
        }
    }

    /// The instruction that a value is, unless it is a parameter or anything else.
    #[inline]
    pub fn instruction(&self, value: Value) -> Option<Inst> {
        let inst = value.as_inst()?;
        (self.open.opcode(inst) != Opcode::Argument).then_some(inst)
    }

    /// Stops unless an instruction is of one of these kinds.
    #[inline]
    pub fn expect(&self, inst: Inst, opcodes: &[Opcode]) {
        let found = self.open.opcode(inst);
        if !opcodes.contains(&found) {
            stop!(
                "expected `{}`, not `{}`",
                opcodes[0].keyword(),
                found.keyword()
            );
        }
    }

    /// The function that an instruction, parameter or block is in.
    #[inline]
    pub fn function_of(&self, local: Value) -> Option<Global> {
        let body = match local.kind() {
            ValueKind::Block(block) => self.open.body_of(block)?,
            ValueKind::Inst(inst) | ValueKind::Wrapped(inst) => match self.open.block_of(inst) {
                Some(block) => self.open.body_of(block)?,
                None => self.open.argument_place(inst)?.0,
            },
            _ => return None,
        };
        Some(self.functions[body.index()])
    }
}
