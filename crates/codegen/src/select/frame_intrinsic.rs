//! The intrinsics that reach into the frame or the registers, and others that need more of their
//! call than its arguments' values.

use lindworm_code::{Referent, SymbolModel};
use lindworm_ir::{Body, Error, Inst, Intrinsic, Module, Opcode, Result, Type, Value};

use super::Selector;
use crate::{Address, Target, Term};

/// After these, other code may find or overwrite any register that the caller expects back.
const SAVING_ALL: [Intrinsic; 4] = [
    Intrinsic::EhUnwindInit,
    Intrinsic::EhSjljSetjmp,
    Intrinsic::Patchpoint,
    Intrinsic::PatchpointVoid,
];

/// Whether a module declares an intrinsic whose callers [save all registers](saves_all).
pub(crate) fn may_save_all(module: &Module) -> bool {
    let mut intrinsics = module
        .globals
        .iter()
        .filter_map(|it| it.1.as_function()?.intrinsic);
    intrinsics.any(|intrinsic| SAVING_ALL.contains(&intrinsic))
}

/// Whether a function must save every callee-saved register, and keep nothing in one.
pub(crate) fn saves_all(module: &Module, body: &Body) -> bool {
    let mut intrinsics = body
        .operand_pool()
        .iter()
        .filter_map(|&it| module.intrinsic(it));
    intrinsics.any(|intrinsic| SAVING_ALL.contains(&intrinsic))
}

impl<'m, T: Target> Selector<'_, 'm, T> {
    /// One of those intrinsics, or `None` for any other.
    #[cold]
    pub(super) fn rare_intrinsic(
        &mut self,
        id: Intrinsic,
        inst: Inst,
        arguments: &[Term],
    ) -> Result<Option<Term>> {
        use Intrinsic::*;
        let (values, ty) = (self.body.call_parts(inst).arguments, self.body.ty(inst));
        Ok(Some(match (id, arguments) {
            (ReadRegister | ReadVolatileRegister | WriteRegister, [_, new @ ..]) => {
                let name = self.stated_name(values[0]).unwrap_or_default();
                let name = String::from_utf8_lossy(name).to_ascii_lowercase();
                let done = self.access_register(&name, new.first().copied(), ty);
                done.ok_or_else(|| {
                    Error::unsupported(format!("this access to the register `{name}`"))
                })?
            }
            // The address is never used, but brings the symbol into the link.
            (RelocNone, _) if let Some(name) = self.stated_name(values[0]) => {
                let address =
                    T::symbol(self.emitter, Referent::Named(self.module.intern_text(name)));
                self.emitter
                    .step(crate::Step::Define, &[], &[address.read()]);
                Term::VOID
            }
            (InitTrampoline, _) => {
                self.request_executable(values[0])?;
                return Ok(T::intrinsic(self.emitter, id, arguments, ty));
            }
            // What stands for the frame is a table of the escaped slots' addresses.
            (LocalAddress | LocalEscape, _) => {
                let table = self.escaped_slots();
                for (index, &slot) in (0_u64..).zip(arguments) {
                    self.emitter.store(slot, table.plus(8 * index));
                }
                if id == LocalAddress {
                    self.emitter.pointer(table)
                } else {
                    Term::VOID
                }
            }
            (LocalRecover, &[_, table, index]) => {
                let table = self.emitter.address(table);
                let entry = self.emitter.indexed(table, index, 8);
                self.emitter.load(ty, entry)
            }
            // A test that is only assumed is a hint. Any other is a check that a linker's pass fills in.
            (TypeTest | PublicTypeTest, _) if self.is_only_assumed(inst) => self.emitter.int(ty, 1),
            _ if let Some(name) = id.name().strip_prefix("llvm.objc.") => match id {
                ObjcClangArcUse | ObjcClangArcNoopUse => Term::VOID,
                _ if name.starts_with("arc.") => return Ok(None),
                _ => {
                    let name = format!("objc_{}", name.replace('.', "_"));
                    let callee = Referent::Named(self.module.intern_text(name.as_bytes()));
                    self.emitter.call_symbol(callee, arguments, ty)
                }
            },
            _ => return Ok(None),
        }))
    }

    fn is_only_assumed(&self, inst: Inst) -> bool {
        let next = Inst::from_index(inst.index() + 1);
        match self.tables.survey.usage(inst).count {
            0 => true,
            1 => {
                self.intrinsic_of(next) == Some(Intrinsic::Assume)
                    && self.body.operand(next, 1) == inst.into()
            }
            _ => false,
        }
    }

    /// The string in an argument such as `metadata !{!"sp"}`.
    fn stated_name(&self, value: Value) -> Option<&'m [u8]> {
        let (store, id) = (&self.module.metadata, value.as_metadata()?);
        store
            .string(id)
            .or_else(|| store.string((*store.operands(id).first()?)?))
    }

    /// Reads a register that never holds a value, or writes it.
    fn access_register(&mut self, name: &str, new: Option<Term>, ty: Type) -> Option<Term> {
        let emitter = &mut *self.emitter;
        new.map_or(ty, |new| new.ty)
            .int_bits()
            .filter(|&bits| bits <= 64)?;
        let [stack_pointer, frame_pointer] = T::POINTER_NAMES.map(|names| names.contains(&name));
        match new {
            None if stack_pointer => emitter.frame_intrinsic(Intrinsic::StackSave, &[], ty),
            None if frame_pointer => {
                emitter.frame_intrinsic(Intrinsic::FrameAddress, &[emitter.zero(Type::I32)], ty)
            }
            Some(new) if stack_pointer && new.ty == Type::I64 => {
                T::intrinsic(emitter, Intrinsic::StackRestore, &[new], ty)
            }
            _ => T::special_register(emitter, name, new, ty),
        }
    }

    /// A trampoline in an `alloca` needs a stack from which code can run.
    fn request_executable(&mut self, mut place: Value) -> Result<()> {
        while let Some(inst) = place.as_inst() {
            match self.body.opcode(inst) {
                Opcode::GetElementPtr | Opcode::BitCast
                    if self.body.operand(inst, 0).as_inst() < Some(inst) =>
                {
                    place = self.body.operand(inst, 0)
                }
                Opcode::Alloca if self.emitter.model == SymbolModel::Jit => {
                    return Err(Error::unsupported("in the JIT, a trampoline on the stack"));
                }
                opcode => {
                    self.emitter.code.function.runs_stack |= opcode == Opcode::Alloca;
                    break;
                }
            }
        }
        Ok(())
    }

    fn escaped_slots(&mut self) -> Address {
        if self.entry.escaped_slots.is_none() {
            let escape = self
                .body
                .block_insts(lindworm_ir::Block::ENTRY)
                .find(|&it| self.intrinsic_of(it) == Some(Intrinsic::LocalEscape));
            let count = escape.map_or(1, |call| self.body.operands(call).len() as u64);
            self.entry.escaped_slots = Some(self.emitter.code.frame.allocate(8 * count, 8));
        }
        Address::frame(self.entry.escaped_slots.expect("it has just been reserved"))
    }
}
