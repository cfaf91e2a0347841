//! Terminators, phis and the pads of exceptions.

use lindworm_ir::{self as ir, ConstantKind, Error, Inst, Opcode, Operation, Result};

use crate::marshal::Held;
use crate::{Block, FunctionBuilder, Type, Value};

/// Control flow. Each block ends with one of these terminators, or with an `invoke` or `callbr`.
impl FunctionBuilder<'_> {
    /// Returns a value. A function that was declared by its C signature returns an aggregate from
    /// its address, or as an IR value.
    #[track_caller]
    pub fn ret(&mut self, value: impl Into<Value>) -> Value {
        self.emit("ret", |f| {
            let value = f.operand(value)?;
            if let Some(source) = f.source.clone() {
                let held: Held = f.held(source.signature.result(), value)?;
                return Ok(f.marshal().ret(&source.lowering.result, held));
            }
            f.expect_type(f.ty(value), f.result_type())?;
            f.end(Opcode::Ret, &[value])
        })
    }

    /// Returns from a function whose result is `void`.
    #[track_caller]
    pub fn ret_void(&mut self) -> Value {
        self.emit("ret_void", |f| {
            f.expect_type(ir::Type::VOID, f.result_type())?;
            f.end(Opcode::Ret, &[])
        })
    }

    /// Goes to a block.
    #[track_caller]
    pub fn br(&mut self, target: Block) -> Value {
        self.emit("br", |f| f.end(Opcode::Br, &[f.target(target)?]))
    }

    /// Goes to one of two blocks, as an `i1` says.
    #[track_caller]
    pub fn cond_br(&mut self, condition: Value, if_true: Block, if_false: Block) -> Value {
        self.emit("cond_br", |f| {
            let operands = [
                f.operand(condition)?,
                f.target(if_true)?,
                f.target(if_false)?,
            ];
            f.end(Opcode::CondBr, &operands)
        })
    }

    /// Goes to the block of the constant that an integer equals, or else to `default`.
    #[track_caller]
    pub fn switch(&mut self, value: Value, default: Block, cases: &[(Value, Block)]) -> Value {
        self.emit("switch", |f| {
            let mut operands = vec![f.operand(value)?, f.target(default)?];
            for &(constant, block) in cases {
                operands.extend([f.operand(constant)?, f.target(block)?]);
            }
            f.end(Opcode::Switch, &operands)
        })
    }

    /// The address of a block, as a constant for [`indirect_br`](Self::indirect_br).
    #[track_caller]
    pub fn block_address(&mut self, block: Block) -> Value {
        self.edit("block_address", |f| {
            f.target(block)?;
            let label = f
                .draft
                .open
                .label(block.0)
                .unwrap_or_else(|| f.ir.new_label());
            f.draft.open.set_label(block.0, label);
            f.module.functions.entry(f.function).or_default().has_labels = true;
            let kind = ConstantKind::BlockAddress(f.function, label);
            Ok(f.wrap_constant(f.ir.make_constant(ir::Type::PTR, kind)))
        })
    }

    /// Goes to the block with this address, which must be one of `targets`.
    #[track_caller]
    pub fn indirect_br(&mut self, address: Value, targets: &[Block]) -> Value {
        self.emit("indirect_br", |f| {
            let mut operands = f.targets(targets)?;
            operands.insert(0, f.operand(address)?);
            f.end(Opcode::IndirectBr, &operands)
        })
    }

    /// Promises that this point is never reached.
    #[track_caller]
    pub fn unreachable(&mut self) -> Value {
        self.emit("unreachable", |f| f.end(Opcode::Unreachable, &[]))
    }

    /// A phi at the start of the current block, for [`add_incoming`](Self::add_incoming) to fill.
    /// A [`variable`](Self::variable) is usually easier.
    #[track_caller]
    pub fn phi(&mut self, ty: Type) -> Value {
        self.edit("phi", |f| {
            let phi = f.push(Operation::new(Opcode::Phi, f.raw_type(ty)?), &[])?;

            Ok(f.wrap(phi))
        })
    }

    /// Gives a phi its value for one edge from a block.
    #[track_caller]
    pub fn add_incoming(&mut self, phi: Value, value: impl Into<Value>, from: Block) {
        self.edit("add_incoming", |f| {
            let (phi, value, from) = (f.operand(phi)?, f.operand(value)?, f.raw_block(from)?);
            f.expect_type(f.ty(value), f.ty(phi))?;
            let open = &mut f.draft.open;
            // The phis that stand for variables are in no block yet.
            let is_phi = |&it: &Inst| open.opcode(it) == Opcode::Phi && open.block_of(it).is_some();
            let phi = phi
                .as_inst()
                .filter(is_phi)
                .ok_or_else(|| Error::new("this value does not come from `phi`"))?;
            open.push_operands(phi, &[value, from.into()]);
            Ok(())
        })
    }

    fn end(&mut self, opcode: Opcode, operands: &[ir::Value]) -> Result<ir::Value> {
        self.push(Operation::new(opcode, ir::Type::VOID), operands)
    }

    fn result_type(&self) -> ir::Type {
        let ty = self.ir.globals[self.function].value_type;
        let declared = self.ir.types.signature(ty).result;
        (self.source.as_ref()).map_or(declared, |source| source.lowering.result.ty)
    }
}

/// Exceptions. A function that uses these needs a
/// [personality](crate::ModuleBuilder::set_personality). The funclets of Windows take a parent:
/// a pad, or `zero(Type::TOKEN)` for none.
impl FunctionBuilder<'_> {
    /// Starts the block that an `invoke` unwinds to. Gives `{ ptr, i32 }`: the exception and the
    /// clause that matched. A clause is a constant: a pointer to catch, or an array to filter.
    #[track_caller]
    pub fn landing_pad(&mut self, is_cleanup: bool, clauses: &[Value]) -> Value {
        self.emit("landing_pad", |f| {
            let ty = (f.ir.types).literal_struct(&[ir::Type::PTR, ir::Type::I32], false);
            let operation = Operation::new(Opcode::LandingPad, ty).with(is_cleanup);
            f.push(operation, &f.operands(clauses)?)
        })
    }

    /// Goes on unwinding with what a landing pad gave.
    #[track_caller]
    pub fn resume(&mut self, exception: Value) -> Value {
        self.emit("resume", |f| {
            f.end(Opcode::Resume, &[f.operand(exception)?])
        })
    }

    /// `catchswitch`: tries each handler, then unwinds to a block or to the caller.
    #[track_caller]
    pub fn catch_switch(
        &mut self,
        parent: Value,
        handlers: &[Block],
        unwind: Option<Block>,
    ) -> Value {
        self.emit("catch_switch", |f| {
            let mut operands = f.targets(&[handlers, unwind.as_slice()].concat())?;
            operands.insert(0, f.operand(parent)?);
            let operation = Operation::new(Opcode::CatchSwitch, ir::Type::TOKEN);
            f.push(operation.with(unwind.is_some()), &operands)
        })
    }

    /// `catchpad`: starts a handler of a `catchswitch`.
    #[track_caller]
    pub fn catch_pad(&mut self, switch: Value, arguments: &[Value]) -> Value {
        self.emit("catch_pad", |f| f.pad(Opcode::CatchPad, switch, arguments))
    }

    /// `cleanuppad`: starts a cleanup.
    #[track_caller]
    pub fn cleanup_pad(&mut self, parent: Value, arguments: &[Value]) -> Value {
        self.emit("cleanup_pad", |f| {
            f.pad(Opcode::CleanupPad, parent, arguments)
        })
    }

    /// `catchret`: ends a handler, and goes on at a block.
    #[track_caller]
    pub fn catch_ret(&mut self, pad: Value, target: Block) -> Value {
        self.emit("catch_ret", |f| {
            f.end(Opcode::CatchRet, &[f.operand(pad)?, f.target(target)?])
        })
    }

    /// `cleanupret`: ends a cleanup, and unwinds to a block or to the caller.
    #[track_caller]
    pub fn cleanup_ret(&mut self, pad: Value, unwind: Option<Block>) -> Value {
        self.emit("cleanup_ret", |f| {
            let mut operands = f.targets(unwind.as_slice())?;
            operands.insert(0, f.operand(pad)?);
            f.end(Opcode::CleanupRet, &operands)
        })
    }

    fn pad(&mut self, opcode: Opcode, parent: Value, arguments: &[Value]) -> Result<ir::Value> {
        let mut operands = self.operands(arguments)?;
        operands.insert(0, self.operand(parent)?);
        self.push(Operation::new(opcode, ir::Type::TOKEN), &operands)
    }
}
