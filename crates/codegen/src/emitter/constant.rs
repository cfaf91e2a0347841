//! Constants as operands. Each use computes its own copy, so none stays in a register for long.

use lindworm_code::{Referent, SymbolModel, THREAD_LOCAL_HELPER, is_near};
use lindworm_ir::{
    Constant, ConstantKind, Error, Expression, Global, Opcode, Result, ThreadLocalModel, Type,
    truncate,
};
use smallvec::{SmallVec, smallvec};

use super::{Parts, Place, Terms, scalar_class, word_bits};
use crate::{Address, Base, Class, Emitter, Origin, Target, Term, Virtual};

/// How code in an object finds a thread-local.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThreadAccess {
    /// The linker knows its offset from the thread pointer.
    Offset,
    /// A table entry holds that offset.
    OffsetEntry,
    /// A function of the loader's finds it.
    Descriptor,
    /// On Windows, the thread has a list of blocks, and the linker knows the offset in this image's.
    Indexed,
    /// On macOS, its symbol is a record that starts with the function to ask.
    Getter,
}

impl<T: Target> Emitter<'_, T> {
    /// Refuses a constant if anything in it cannot be computed. No other may become a term.
    #[inline]
    pub(crate) fn check_constant(&mut self, constant: Constant) -> Result<()> {
        match constant.as_small().is_some() || constant.as_global().is_some() {
            true => Ok(()),
            false => self.check_members(constant),
        }
    }

    fn check_members(&mut self, whole: Constant) -> Result<()> {
        let mut pending: SmallVec<[Constant; 8]> = smallvec![whole];
        while let Some(constant) = pending.pop() {
            match self.module.constant(constant) {
                ConstantKind::PtrAuth(_) => return Err(Error::unsupported("`ptrauth` as a value")),
                ConstantKind::Splat(lane) => pending.push(lane),
                ConstantKind::Aggregate(members) if self.tables.checked.insert(constant) => {
                    pending.extend_from_slice(members)
                }
                ConstantKind::Expression(expression) if self.tables.checked.insert(constant) => {
                    self.check_expression(expression)?;
                    pending.extend_from_slice(&expression.operands);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn check_expression(&mut self, expression: &Expression) -> Result<()> {
        let opcode = expression.opcode;
        for &operand in &expression.operands {
            self.check_use(opcode, self.module.constant_type(operand))?;
        }
        match opcode {
            Opcode::GetElementPtr => self.check_indexed(expression.source_type),
            Opcode::ExtractElement | Opcode::InsertElement | Opcode::ShuffleVector => Ok(()),
            _ if opcode.is_cast() || opcode.is_binary() => Ok(()),
            _ => Err(Error::unsupported(format!(
                "a constant `{}`",
                opcode.keyword()
            ))),
        }
    }

    /// The term for a constant.
    #[inline]
    pub(crate) fn constant(&mut self, constant: Constant) -> Term {
        match constant.as_small() {
            Some((ty, _)) => Term::at(ty, Place::Constant(constant)),
            None => self.large_constant(constant),
        }
    }

    fn large_constant(&mut self, constant: Constant) -> Term {
        let ty = self.module.constant_type(constant);
        match self.module.constant(constant) {
            ConstantKind::Expression(expression) => self.evaluate(expression, ty),
            _ => Term::at(ty, Place::Constant(constant)),
        }
    }

    /// An integer constant, truncated or sign-extended to its type.
    #[inline]
    pub fn int(&self, ty: Type, value: i64) -> Term {
        let int_type = if ty.is_pointer() { Type::I64 } else { ty };
        Term::at(ty, Place::Constant(self.module.int(int_type, value)))
    }

    /// The constant whose bits are all zero.
    pub fn zero(&self, ty: Type) -> Term {
        Term::at(ty, Place::Constant(self.module.zero(ty)))
    }

    /// The constant that a term is, if it is one.
    pub fn literal(&self, term: Term) -> Option<Constant> {
        term.as_constant()
    }

    /// The sign-extended value of a word that is a literal.
    #[inline]
    pub fn immediate(&self, word: Term) -> Option<i64> {
        let constant = word.as_constant()?;
        match constant.as_small() {
            Some((_, value)) => Some(value.into()),
            // Only the null of address space 0 is small.
            None if word.ty.is_pointer() => self.module.is_zero(constant).then_some(0),
            None => i64::try_from(self.module.as_signed(constant)?).ok(),
        }
    }

    /// The global that a pointer names, if an instruction can hold its distance from the code.
    pub(super) fn near_global(&self, pointer: Term) -> Option<Global> {
        let global = pointer.as_constant()?.as_global()?;
        let is_shared = self.module.globals[global].thread_local.is_none();
        (is_shared && is_near(self.module, global, self.model)).then_some(global)
    }

    pub(super) fn small_integer(&mut self, ty: Type, value: i32) -> Virtual {
        let bits = word_with(ty, value);
        let word = T::integer(self, bits);
        self.note_zero_from(word, 64 - bits.leading_zeros());
        word
    }

    pub(super) fn constant_parts(&mut self, constant: Constant) -> Parts {
        let ty = self.module.constant_type(constant);
        let term = Term::at(ty, Place::Constant(constant));
        match self.module.constant(constant) {
            ConstantKind::Int(bits) if word_bits(ty).is_some() => {
                smallvec![T::integer(self, bits as u64)]
            }
            ConstantKind::Int(_) | ConstantKind::WideInt(_) => {
                let limbs = self.limbs(term);
                limbs.into_iter().map(|limb| self.register(limb)).collect()
            }
            ConstantKind::Float(bits) => {
                smallvec![self.part_with_bits(scalar_class(ty), [bits, 0])]
            }
            // One operation may read an operand several times, and must find the same value.
            ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => {
                let classes = self.classes(ty).into_iter();
                classes
                    .map(|class| self.part_with_bits(class, [0; 2]))
                    .collect()
            }
            ConstantKind::Aggregate(_) | ConstantKind::Splat(_) if ty.is_vector() => {
                self.vector_constant(term)
            }
            ConstantKind::Aggregate(_) | ConstantKind::Data(_) | ConstantKind::Splat(_) => {
                let members = self.split(term);
                members.into_iter().flat_map(|m| self.parts(m)).collect()
            }
            ConstantKind::Global(global)
            | ConstantKind::DsoLocalEquivalent(global)
            | ConstantKind::NoCfi(global) => smallvec![self.global_address(global)],
            ConstantKind::BlockAddress(_, label) => {
                smallvec![T::symbol(self, Referent::Label(label))]
            }
            ConstantKind::Expression(expression) => {
                let value = self.evaluate(expression, ty);
                self.parts(value)
            }
            ConstantKind::PtrAuth(_) | ConstantKind::InlineAsm(_) => {
                unreachable!("the constant has been checked, and assembly is only called")
            }
        }
    }

    fn global_address(&mut self, global: Global) -> Virtual {
        if self.module.globals[global].thread_local.is_some() {
            self.thread_local_address(global)
        } else if is_near(self.module, global, self.model) {
            T::address_of(self, Address::new(Base::Symbol(global), 0))
        } else {
            T::symbol(self, Referent::Global(global))
        }
    }

    fn thread_local_address(&mut self, variable: Global) -> Virtual {
        let access = match (self.model, self.module.globals[variable].thread_local) {
            (SymbolModel::Jit, _) => {
                let key = Term::new(Type::PTR, T::symbol(self, Referent::Global(variable)));
                let address = self.call_runtime(THREAD_LOCAL_HELPER, &[key], Type::PTR);
                return self.register(address);
            }
            _ if self.system.is_windows() => ThreadAccess::Indexed,
            _ if self.system == lindworm_target::System::Darwin => ThreadAccess::Getter,
            (_, Some(ThreadLocalModel::LocalExec)) => ThreadAccess::Offset,
            (SymbolModel::Static, _) | (_, Some(ThreadLocalModel::InitialExec)) => {
                ThreadAccess::OffsetEntry
            }
            _ => ThreadAccess::Descriptor,
        };
        T::thread_local(self, variable, access)
    }

    /// A part with as many of these bits, the low ones first, as its class holds.
    pub fn part_with_bits(&mut self, class: Class, both: [u128; 2]) -> Virtual {
        let bits = both[0];
        let part = match class {
            Class::Int => return T::integer(self, bits as u64),
            Class::Float | Class::Vector if let Some(part) = T::literal(self, class, bits) => part,
            Class::Float if self.optimizes && bits == 0 => T::zero_vector(self, class),
            Class::Float if !self.optimizes => {
                let word = T::integer(self, bits as u64);
                T::transfer(self, word, class)
            }
            Class::WideVector if both == [0; 2] => T::zero_vector(self, class),
            Class::Vector if bits == 0 => T::zero_vector(self, class),
            _ => {
                let offset = self.code.pool_constant(both, class == Class::WideVector);
                T::load(self, class, class.bytes(), Address::new(Base::Pool, offset))
            }
        };
        self.note_origin(part, Origin::Literal(both));
        part
    }

    fn vector_constant(&mut self, vector: Term) -> Parts {
        let lanes = self.lanes(vector);
        if let Some(parts) = self.literal_parts(vector.ty, &lanes) {
            return parts;
        }
        let built = self.join_lanes(vector.ty, &lanes);
        self.parts(built)
    }

    /// The parts of a vector whose lanes are packed and all known.
    pub(crate) fn literal_parts(&mut self, ty: Type, lanes: &[Term]) -> Option<Parts> {
        let (halves, class) = (self.packed_literals(ty, lanes)?, self.packing(ty).class);
        let parts = halves.chunks(class.bytes() as usize / 16);
        Some(
            parts
                .map(|bits| self.part_with_bits(class, [bits[0], bits[bits.len() - 1]]))
                .collect(),
        )
    }

    /// The bits of each 16 bytes of a vector whose lanes are packed and all known. A short splat fills
    /// its whole register, and any other vector leaves zeros in the rest.
    fn packed_literals(&self, ty: Type, lanes: &[Term]) -> Option<Vec<u128>> {
        let stride = self.packing(ty).stride? as usize;
        let literal = |lane: &Term| match self.module.constant(lane.as_constant()?) {
            ConstantKind::Int(bits) | ConstantKind::Float(bits) => {
                Some(truncate(bits, 8 * stride as u32))
            }
            ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => Some(0),
            _ => None,
        };
        let pack = |lanes: &[Term]| {
            let is_splat = lanes.iter().all(|lane| *lane == lanes[0]);
            let spare_count = usize::from(is_splat) * (16 / stride - lanes.len());
            let spare = std::iter::repeat_n(&lanes[0], spare_count);
            let mut highest_first = spare.chain(lanes.iter().rev());
            highest_first.try_fold(0, |bits, lane| Some(bits << (8 * stride) | literal(lane)?))
        };
        lanes.chunks(16 / stride).map(pack).collect()
    }

    fn evaluate(&mut self, expression: &Expression, ty: Type) -> Term {
        let operands = expression.operands.iter();
        let operands: Terms = operands.map(|&operand| self.constant(operand)).collect();
        match (expression.opcode, &operands[..]) {
            (Opcode::GetElementPtr, _) => self
                .element_pointer(expression.source_type, &operands, ty)
                .expect("a checked type"),
            (Opcode::ExtractElement, &[vector, index]) => self.extract_lane(vector, index),
            (Opcode::InsertElement, &[vector, lane, index]) => {
                self.insert_lane(vector, lane, index)
            }
            (Opcode::ShuffleVector, &[lhs, rhs, mask]) => self.shuffle([lhs, rhs], mask, ty),
            (opcode, &[operand]) if opcode.is_cast() => self.cast(opcode, operand, ty),
            (opcode, &[lhs, rhs]) if opcode.is_binary() => self.binary(opcode, lhs, rhs),
            _ => unreachable!("the constant has been checked"),
        }
    }
}

/// The bits of a word that holds a small integer. Upper bits that do not matter are left zero, which
/// has the shortest encoding.
#[inline]
pub(super) fn word_with(ty: Type, value: i32) -> u64 {
    match word_bits(ty) {
        Some(..=32) => u64::from(value as u32),
        _ => value as u64,
    }
}
