//! What can be said of an instruction once it has been made.

use lindworm_ir::verify::is_floating;
use lindworm_ir::{self as ir, Access, Bundle, Error, Inst, Opcode, Result};

use crate::module::alignment;
use crate::{
    Attribute, Block, Convention, Flags, FunctionBuilder, Metadata, Position, Tail, Value,
};

/// Properties of instructions.
impl FunctionBuilder<'_> {
    /// Names a parameter or result in printed IR. Names need not be unique; a constant takes none.
    #[track_caller]
    pub fn set_name(&mut self, value: Value, name: &str) {
        self.edit("set_name", |f| {
            if let Some(inst) = f.operand(value)?.as_inst() {
                f.draft.open.set_name(inst, name.as_bytes());
            }
            Ok(())
        })
    }

    /// Names a block in printed IR.
    #[track_caller]
    pub fn set_block_name(&mut self, block: Block, name: &str) {
        self.edit("set_block_name", |f| {
            let block = f.raw_block(block)?;
            f.draft.open.set_block_name(block, name.as_bytes());
            Ok(())
        })
    }

    /// Replaces an instruction's flags, such as `nsw`, `inbounds` or `fast`.
    #[track_caller]
    pub fn set_flags(&mut self, instruction: Value, flags: Flags) {
        self.edit("set_flags", |f| {
            let inst = f.instruction(instruction)?;
            let operation = f.draft.open.operation(inst);
            ensure!(
                f.allowed_flags(operation).contains(flags.0),
                "these flags do not apply to this `{}`",
                operation.opcode.keyword()
            );
            (f.draft.open).set_operation(inst, operation.with_flags(flags.0));
            Ok(())
        })
    }

    /// Sets the alignment in bytes that an `alloca` provides, or that an access assumes.
    #[track_caller]
    pub fn set_align(&mut self, instruction: Value, bytes: u64) {
        self.edit("set_align", |f| {
            let (inst, align) = (f.instruction(instruction)?, alignment(bytes)?);
            if f.draft.open.opcode(inst) != Opcode::Alloca {
                return f.change_access(inst, ADDRESSED, |access| access.align = align);
            }
            f.draft.open.allocation_mut(inst).align = align;
            Ok(())
        })
    }

    /// Makes an access `volatile`.
    #[track_caller]
    pub fn set_volatile(&mut self, access: Value) {
        self.edit("set_volatile", |f| {
            f.change_access(f.instruction(access)?, ADDRESSED, |it| it.volatile = true)
        })
    }

    /// Lets a `cmpxchg` fail even if memory holds what it expects.
    #[track_caller]
    pub fn set_weak(&mut self, cmpxchg: Value) {
        self.edit("set_weak", |f| {
            let inst = f.instruction(cmpxchg)?;
            f.change_access(inst, &[Opcode::CmpXchg], |access| access.weak = true)
        })
    }

    /// Narrows whom an atomic access or a fence synchronizes with, as `singlethread` does.
    #[track_caller]
    pub fn set_sync_scope(&mut self, atomic: Value, scope: &str) {
        self.edit("set_sync_scope", |f| {
            let (inst, scope) = (f.instruction(atomic)?, f.ir.sync_scope(scope.as_bytes())?);
            let opcodes = [ADDRESSED, &[Opcode::Fence]].concat();
            f.change_access(inst, &opcodes, |access| access.scope = scope)?;
            let is_atomic = f.draft.open.access(inst).ordering.is_atomic();
            ensure!(is_atomic, "this access is not atomic");
            Ok(())
        })
    }

    /// Marks a call as a tail call, or as never one.
    #[track_caller]
    pub fn set_tail(&mut self, call: Value, tail: Tail) {
        self.edit("set_tail", |f| {
            let inst = f.instruction_of(f.instruction(call)?, &[Opcode::Call])?;
            f.draft.open.call_mut(inst).tail = Some(tail.raw());
            Ok(())
        })
    }

    /// Sets the convention of a call of an address.
    #[track_caller]
    pub fn set_call_convention(&mut self, call: Value, convention: Convention) {
        self.edit("set_call_convention", |f| {
            let inst = f.call_instruction(call)?;
            f.draft.open.call_mut(inst).convention = convention.0;
            Ok(())
        })
    }

    /// Adds an attribute to a call, its result or one of its IR arguments.
    #[track_caller]
    pub fn add_call_attribute(&mut self, call: Value, position: Position, attribute: Attribute) {
        self.edit("add_call_attribute", |f| {
            let inst = f.call_instruction(call)?;
            let call = f.draft.open.call_mut(inst);
            let (old, slots) = (call.attributes, call.argument_count as usize);
            call.attributes = f.module.with_attribute(old, slots, position, attribute)?;
            Ok(())
        })
    }

    /// Adds an operand bundle, such as `deopt` or `gc-live`, to a call.
    #[track_caller]
    pub fn add_bundle(&mut self, call: Value, tag: &str, operands: &[Value]) {
        self.edit("add_bundle", |f| {
            let (inst, added) = (f.call_instruction(call)?, f.operands(operands)?);
            let bundle = Bundle {
                tag: f.ir.intern_text(tag.as_bytes()),
                operand_count: added.len() as u32,
            };
            let open = &mut f.draft.open;
            let (old, targets) = (open.operands(inst), open.call_parts(inst).destinations);
            let operands = [&old[..old.len() - targets.len()], &added, targets].concat();
            let bundles = [open.bundles(inst), &[bundle]].concat();
            let (call, operation) = (*open.call(inst), open.operation(inst));
            let detail = open.add_call(call, &bundles);
            open.set_operation(inst, operation.with(detail));
            open.set_operands(inst, &operands);
            Ok(())
        })
    }

    /// Attaches a tuple to an instruction, under a name such as `range`, `tbaa` or `prof`.
    #[track_caller]
    pub fn attach(&mut self, instruction: Value, name: &str, tuple: Metadata) {
        self.edit("attach", |f| {
            let (inst, kind) = (f.instruction(instruction)?, f.attachment_kind(name)?);
            let node = f.raw_tuple(tuple)?;
            f.draft.open.attach(inst, kind, node);
            Ok(())
        })
    }

    fn instruction(&self, value: Value) -> Result<Inst> {
        let is_made = |&inst: &Inst| match self.draft.open.opcode(inst) {
            Opcode::Argument => false,
            // The others stand for variables, and may yet vanish.
            Opcode::Phi => self.draft.open.block_of(inst).is_some(),
            _ => true,
        };
        let inst = self.handle(value)?.as_inst().filter(is_made);
        inst.ok_or_else(|| Error::new("this value is not an instruction"))
    }

    fn instruction_of(&self, inst: Inst, opcodes: &[Opcode]) -> Result<Inst> {
        let opcode = self.draft.open.opcode(inst);
        let keyword = opcode.keyword();
        ensure!(
            opcodes.contains(&opcode),
            "this does not apply to `{keyword}`"
        );
        Ok(inst)
    }

    fn call_instruction(&self, call: Value) -> Result<Inst> {
        let calls = [Opcode::Call, Opcode::Invoke, Opcode::CallBr];
        self.instruction_of(self.instruction(call)?, &calls)
    }

    fn change_access(
        &mut self,
        inst: Inst,
        opcodes: &[Opcode],
        change: impl FnOnce(&mut Access),
    ) -> Result<()> {
        let mut access = self.draft.open.access(self.instruction_of(inst, opcodes)?);
        change(&mut access);
        let open = &mut self.draft.open;
        let operation = open.operation(inst).with(access);
        open.set_operation(inst, operation);
        Ok(())
    }

    fn allowed_flags(&self, operation: ir::Operation) -> ir::Flags {
        use Opcode::*;
        use ir::Flags as F;
        match operation.opcode {
            Add | Sub | Mul | Shl | Trunc => F::NO_UNSIGNED_WRAP | F::NO_SIGNED_WRAP,
            UDiv | SDiv | LShr | AShr => F::EXACT,
            Or => F::DISJOINT,
            ZExt | UiToFp => F::NON_NEGATIVE,
            ICmp => F::SAME_SIGN,
            GetElementPtr => F::IN_BOUNDS | F::NO_UNSIGNED_WRAP,
            FNeg | FAdd | FSub | FMul | FDiv | FRem | FCmp | FpTrunc | FpExt => F::FAST,
            Phi | Select | Call if is_floating(&self.ir.types, operation.ty) => F::FAST,
            _ => F::empty(),
        }
    }
}

/// The accesses that have an address.
const ADDRESSED: &[Opcode] = &[
    Opcode::Load,
    Opcode::Store,
    Opcode::CmpXchg,
    Opcode::AtomicRmw,
];
