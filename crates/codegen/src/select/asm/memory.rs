//! How a template reaches its operands in memory, and the symbols among its operands.
//!
//! Where addresses can have offsets, what lies in the frame or near the code takes no register.

use lindworm_code::{SymbolModel, is_far, name_in_assembly};
use lindworm_ir::{Constant, ConstantKind, Global, GlobalKind, Linkage, Opcode, fold};

use super::AsmOperand;
use crate::select::Selector;
use crate::{Address, Base, Reached, Target};

/// What stands for the distances from the frame pointer to the locals and to what the caller left.
/// Only the finished function knows them.
const LOCALS: &str = ".Llindworm.locals";
const INCOMING: &str = ".Llindworm.incoming";

pub fn sum(name: &str, offset: i64) -> String {
    if offset == 0 {
        name.into()
    } else {
        format!("{name}{offset:+}")
    }
}

impl<T: Target> Selector<'_, '_, T> {
    /// A constant as a global's address plus a number.
    pub(super) fn symbol_and_offset(&self, mut constant: Constant) -> Option<(Global, i64)> {
        let mut offset = 0_i64;
        loop {
            let (base, added) = fold::split_address(self.module, constant);
            offset = offset.wrapping_add(added);
            let expression = match self.module.constant(base) {
                ConstantKind::Global(global) | ConstantKind::DsoLocalEquivalent(global) => {
                    return Some((global, offset));
                }
                ConstantKind::Expression(expression) => expression,
                _ => return None,
            };
            match (expression.opcode, &expression.operands[..]) {
                (Opcode::PtrToInt | Opcode::IntToPtr | Opcode::BitCast, _) => {}
                (Opcode::Add, &[_, addend]) => {
                    offset = offset.wrapping_add(self.module.as_signed(addend)? as i64)
                }
                _ => return None,
            }
            constant = expression.operands[0];
        }
    }

    /// The address of an operand in memory. A direct input is stored first.
    pub(super) fn asm_address(&mut self, operand: &AsmOperand) -> Address {
        let argument = operand
            .argument
            .expect("an operand in memory has an argument");
        if !operand.constraint.is_indirect {
            let room = self.emitter.scratch(self.emitter.size(operand.ty));
            self.emitter.store(argument, room);
            return room;
        }
        match operand.constant.and_then(|it| self.symbol_and_offset(it)) {
            Some((global, offset))
                if T::HAS_OFFSETS
                    && let Ok(offset) = i32::try_from(offset) =>
            {
                Address::new(Base::Symbol(global), offset)
            }
            _ => self.emitter.address(argument),
        }
    }

    /// How a template reaches an address without a register of its own, if it can.
    pub(super) fn reach_directly(&mut self, address: Address) -> Option<Reached> {
        let (base, name) = match address.base {
            _ if !T::HAS_OFFSETS || address.index.is_some() => return None,
            Base::Frame => (Some(T::FRAME_REGISTER), LOCALS.into()),
            Base::Incoming => (Some(T::FRAME_REGISTER), INCOMING.into()),
            Base::Symbol(global) if self.lies_near(global) => (None, name_in_assembly(global)),
            _ => return None,
        };
        self.emitter.code.frame.needs_pointer |= base.is_some();
        Some(Reached {
            base,
            offset: sum(&name, address.offset.into()),
        })
    }

    /// A template may leave no register for a table's entry, so here `dso_local` is taken at its word.
    fn lies_near(&self, global: Global) -> bool {
        let (data, model) = (&self.module.globals[global], self.emitter.model);
        lindworm_code::is_near(self.module, global, model)
            || data.is_dso_local()
                && model != SymbolModel::Jit
                && data.linkage != Linkage::ExternWeak
                && data.thread_local.is_none()
                && !matches!(data.kind, GlobalKind::IFunc(_))
                && !is_far(self.module, global)
    }

    /// Tells each fragment where the frame's parts lie.
    #[inline]
    pub(in crate::select) fn finish_fragments(&mut self) {
        let code = &mut self.emitter.code;
        for text in code
            .function
            .fragments
            .iter_mut()
            .filter(|_| T::HAS_OFFSETS)
        {
            let (locals, incoming) = (code.frame.anchor.locals, code.frame.anchor.incoming);
            let distances = format!(".set {LOCALS},{locals};.set {INCOMING},{incoming};");
            text.splice(..0, distances.bytes());
        }
    }
}
