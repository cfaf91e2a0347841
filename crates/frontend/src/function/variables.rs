//! Mutable variables. While a function is built they only note each block's latest value, and a
//! read before any write in its block makes a phi that is not yet placed. `ssa.rs` does the rest.

use lindworm_ir::{self as ir, Inst, Opcode, Operation, Result};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::draft::Draft;
use crate::{FunctionBuilder, Value, Variable};

#[derive(Default)]
pub(super) struct Variables {
    pub types: Vec<ir::Type>,
    /// Each variable's value at the end of a block, so far.
    latest: FxHashMap<(u32, ir::Block), ir::Value>,
    /// For each variable, the blocks that set it, perhaps with repeats.
    pub writers: Vec<SmallVec<[ir::Block; 4]>>,
    pub merges: Vec<Merge>,
    /// The stack slots that keep copies for the debugger.
    pub shadows: FxHashMap<u32, ir::Value>,
}

/// The value of a variable at the start of a block.
#[derive(Clone, Copy)]
pub(super) struct Merge {
    pub variable: u32,
    pub block: ir::Block,
    pub phi: Inst,
}

impl Variables {
    pub fn read(&mut self, draft: &mut Draft, variable: u32, block: ir::Block) -> ir::Value {
        *self.latest.entry((variable, block)).or_insert_with(|| {
            let ty = self.types[variable as usize];
            let phi = draft.open.create(Operation::new(Opcode::Phi, ty), &[]);
            self.merges.push(Merge {
                variable,
                block,
                phi,
            });
            phi.into()
        })
    }
}

/// Mutable variables, which need no phis and no memory.
impl FunctionBuilder<'_> {
    /// A variable that is set to `initial` here, and keeps its type. On a path that has not set
    /// it, it reads as zero.
    #[track_caller]
    pub fn variable(&mut self, initial: impl Into<Value>) -> Variable {
        self.edit("variable", |f| {
            let initial = f.operand(initial)?;
            let (ty, index) = (f.ty(initial), f.variables.types.len() as u32);
            f.natural_align(ty)?;
            f.variables.types.push(ty);
            f.variables.writers.push(SmallVec::new());
            f.assign(index, initial)?;
            Ok(Variable(index, f.stamp))
        })
    }

    /// The value that a variable has here.
    #[track_caller]
    pub fn get(&mut self, variable: Variable) -> Value {
        self.emit("get", |f| {
            let (variable, block) = (f.raw_variable(variable)?, f.draft.current());
            Ok(f.variables.read(&mut f.draft, variable, block))
        })
    }

    /// Gives a variable a new value.
    #[track_caller]
    pub fn set(&mut self, variable: Variable, value: impl Into<Value>) {
        self.edit("set", |f| {
            f.assign(f.raw_variable(variable)?, f.operand(value)?)
        })
    }

    pub(super) fn raw_variable(&self, variable: Variable) -> Result<u32> {
        self.local(Some(variable.0), variable.1, "variable")
    }

    pub(super) fn assign(&mut self, variable: u32, value: ir::Value) -> Result<()> {
        self.check_open()?;
        self.expect_type(self.ty(value), self.variables.types[variable as usize])?;
        let block = self.draft.current();
        self.variables.latest.insert((variable, block), value);
        self.variables.writers[variable as usize].push(block);
        if let Some(&shadow) = self.variables.shadows.get(&variable) {
            self.marshal().store(value, shadow);
        }
        Ok(())
    }
}
