//! Making instructions at a place. Nothing is folded.

use smallvec::SmallVec;

use super::{Editor, Place};
use crate::{
    Access, Align, Allocation, Block, Call, Flags, Inst, IntPredicate, Intrinsic, Metadata, Opcode,
    Operation, Type, Value,
};

/// Adds instructions one after another, all with one debug location.
pub struct Cursor<'e, 'm> {
    /// The function that they are added to.
    pub editor: &'e mut Editor<'m>,
    place: Place,
    location: Option<Metadata>,
}

impl<'m> Editor<'m> {
    /// A cursor before an instruction, with its location, or at the end of a block.
    #[inline]
    pub fn at(&mut self, place: impl Into<Place>) -> Cursor<'_, 'm> {
        let place = place.into();
        let location = match place {
            Place::Before(inst) => self.location(inst),
            Place::End(_) => None,
        };
        Cursor {
            editor: self,
            place,
            location,
        }
    }

    /// Adds an `alloca` of one element at the start of the function.
    pub fn add_alloca(&mut self, ty: Type, align: Align) -> Inst {
        let space = self.module.types.data_layout().alloca_address_space();
        let detail = self.table.add_allocation(Allocation::new(ty, align));
        let operation = Operation::new(Opcode::Alloca, Type::pointer(space)).with(detail);
        let one = self.module.int(Type::I32, 1);
        self.insert(self.first_non_phi(Block::ENTRY), operation, &[one.into()])
    }

    /// The integer type in which offsets from a pointer of this type are counted.
    #[inline]
    pub fn index_type(&self, pointer: Type) -> Type {
        let types = &self.module.types;
        let space = types.scalar(pointer).address_space().expect("a pointer");
        Type::int(types.data_layout().index_bits(space))
    }
}

impl Cursor<'_, '_> {
    /// The same cursor with another location.
    #[must_use]
    pub fn located(self, location: Option<Metadata>) -> Self {
        Self { location, ..self }
    }

    /// Any instruction.
    #[inline]
    pub fn push(&mut self, operation: Operation, operands: &[Value]) -> Inst {
        let inst = self.editor.insert(self.place, operation, operands);
        self.editor.set_location(inst, self.location);
        inst
    }

    /// An operation on two values of one type.
    #[inline]
    pub fn binary(&mut self, opcode: Opcode, flags: Flags, lhs: Value, rhs: Value) -> Value {
        let operation = Operation::new(opcode, self.editor.value_type(lhs));
        self.push(operation.with_flags(flags), &[lhs, rhs]).into()
    }

    /// An operation without flags on a value and an integer.
    pub fn binary_with(&mut self, opcode: Opcode, lhs: Value, rhs: i64) -> Value {
        let rhs = self.editor.module.int(self.editor.value_type(lhs), rhs);
        self.binary(opcode, Flags::empty(), lhs, rhs.into())
    }

    /// A cast, or the value itself if it has the type.
    #[inline]
    pub fn cast(&mut self, opcode: Opcode, value: Value, ty: Type) -> Value {
        match self.editor.value_type(value) == ty {
            true => value,
            false => self.push(Operation::new(opcode, ty), &[value]).into(),
        }
    }

    /// An integer truncated, or extended by `extension`, to a type.
    pub fn resize(&mut self, extension: Opcode, value: Value, ty: Type) -> Value {
        let bits = |ty| self.editor.module.types.scalar(ty).int_bits();
        match bits(self.editor.value_type(value)) > bits(ty) {
            true => self.cast(Opcode::Trunc, value, ty),
            false => self.cast(extension, value, ty),
        }
    }

    /// `icmp`
    pub fn compare(&mut self, predicate: IntPredicate, lhs: Value, rhs: Value) -> Value {
        let shape = self.editor.value_type(lhs);
        let ty = self.editor.module.types.with_scalar(shape, Type::I1);
        self.push(
            Operation::new(Opcode::ICmp, ty).with(predicate),
            &[lhs, rhs],
        )
        .into()
    }

    /// `select`
    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        let operation = Operation::new(Opcode::Select, self.editor.value_type(yes));
        self.push(operation, &[condition, yes, no]).into()
    }

    /// `freeze`
    pub fn freeze(&mut self, value: Value) -> Value {
        let operation = Operation::new(Opcode::Freeze, self.editor.value_type(value));
        self.push(operation, &[value]).into()
    }

    /// `extractvalue` with one index.
    pub fn extract_value(&mut self, aggregate: Value, index: u32) -> Value {
        let (module, whole) = (self.editor.module, self.editor.value_type(aggregate));
        let ty = module.types.element(whole, index.into()).expect("a member");
        let operands = [aggregate, module.int(Type::I32, index.into()).into()];
        self.push(Operation::new(Opcode::ExtractValue, ty), &operands)
            .into()
    }

    /// `insertvalue` with one index.
    pub fn insert_value(&mut self, aggregate: Value, member: Value, index: u32) -> Value {
        let operation = Operation::new(Opcode::InsertValue, self.editor.value_type(aggregate));
        let index = self.editor.module.int(Type::I32, index.into());
        self.push(operation, &[aggregate, member, index.into()])
            .into()
    }

    /// `extractelement`
    pub fn lane(&mut self, vector: Value, lane: u32) -> Value {
        let module = self.editor.module;
        let operation = Operation::new(
            Opcode::ExtractElement,
            module.types.scalar(self.editor.value_type(vector)),
        );
        self.push(
            operation,
            &[vector, module.int(Type::I64, lane.into()).into()],
        )
        .into()
    }

    /// `insertelement`
    pub fn with_lane(&mut self, vector: Value, lane: u32, scalar: Value) -> Value {
        let operation = Operation::new(Opcode::InsertElement, self.editor.value_type(vector));
        let lane = self.editor.module.int(Type::I64, lane.into());
        self.push(operation, &[vector, scalar, lane.into()]).into()
    }

    /// `shufflevector` of one vector or two.
    pub fn shuffle(
        &mut self,
        first: Value,
        second: Option<Value>,
        lanes: impl IntoIterator<Item = u32>,
    ) -> Value {
        let (module, from) = (self.editor.module, self.editor.value_type(first));
        let mask: Vec<_> = lanes
            .into_iter()
            .map(|lane| module.int(Type::I32, lane.into()))
            .collect();
        let vector_of = |element| module.types.vector(element, mask.len() as u32);
        let operands = [
            first,
            second.unwrap_or(module.poison(from).into()),
            module.aggregate(vector_of(Type::I32), &mask).into(),
        ];
        self.push(
            Operation::new(Opcode::ShuffleVector, vector_of(module.types.scalar(from))),
            &operands,
        )
        .into()
    }

    /// A vector with a scalar in every lane.
    pub fn splat(&mut self, scalar: Value, lanes: u32) -> Value {
        let module = self.editor.module;
        let ty = module.types.vector(self.editor.value_type(scalar), lanes);
        if let Some(constant) = scalar.as_constant() {
            return module.aggregate(ty, &vec![constant; lanes as usize]).into();
        }
        let first = self.with_lane(module.poison(ty).into(), 0, scalar);
        self.shuffle(first, None, (0..lanes).map(|_| 0))
    }

    /// `getelementptr` with one index.
    pub fn element_address(
        &mut self,
        flags: Flags,
        element: Type,
        base: Value,
        index: Value,
    ) -> Value {
        let operation = Operation::new(Opcode::GetElementPtr, self.editor.value_type(base));
        self.push(operation.with(element).with_flags(flags), &[base, index])
            .into()
    }

    /// The address that lies some bytes further on.
    pub fn offset(&mut self, flags: Flags, base: Value, bytes: i64) -> Value {
        if bytes == 0 {
            return base;
        }
        let ty = self.editor.index_type(self.editor.value_type(base));
        self.element_address(
            flags,
            Type::I8,
            base,
            self.editor.module.int(ty, bytes).into(),
        )
    }

    /// A `load` that is neither volatile nor atomic.
    pub fn load(&mut self, ty: Type, address: Value, align: Align) -> Inst {
        self.push(
            Operation::new(Opcode::Load, ty).with(Access::plain(align)),
            &[address],
        )
    }

    /// A `store` that is neither volatile nor atomic.
    pub fn store(&mut self, value: Value, address: Value, align: Align) -> Inst {
        let operation = Operation::new(Opcode::Store, Type::VOID).with(Access::plain(align));
        self.push(operation, &[value, address])
    }

    /// A `call` without bundles.
    pub fn call(&mut self, call: Call, callee: Value, arguments: &[Value]) -> Inst {
        let result = self
            .editor
            .module
            .types
            .signature(call.function_type)
            .result;
        let operation = Operation::new(Opcode::Call, result).with(self.editor.add_call(call, &[]));
        let mut operands: SmallVec<[Value; 8]> = SmallVec::from_slice(&[callee]);
        operands.extend_from_slice(arguments);
        self.push(operation, &operands)
    }

    /// A call of an intrinsic, which is declared if need be.
    pub fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        overloads: &[Type],
        arguments: &[Value],
    ) -> Inst {
        let module = self.editor.module;
        let callee = module.declare_intrinsic(intrinsic, overloads);
        let call = Call::new(module.globals[callee].value_type, arguments.len());
        self.call(call, callee.into(), arguments)
    }

    /// `br` to one block.
    pub fn br(&mut self, target: Block) -> Inst {
        self.push(Operation::new(Opcode::Br, Type::VOID), &[target.into()])
    }

    /// `br` on a condition.
    pub fn cond_br(&mut self, condition: Value, yes: Block, no: Block) -> Inst {
        let operands = [condition, yes.into(), no.into()];
        self.push(Operation::new(Opcode::CondBr, Type::VOID), &operands)
    }
}
