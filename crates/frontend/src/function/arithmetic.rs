//! Instructions that only compute: arithmetic, casts, comparisons, aggregates and vectors.

use lindworm_ir::verify::{check_compound_type, field_type};
use lindworm_ir::{self as ir, Detail, Opcode, Operation, Result};

use super::Operands;
use crate::{FloatPredicate, FunctionBuilder, IntPredicate, Type, Value};

macro_rules! binary {
    ($($method:ident $opcode:ident $meaning:literal;)*) => {$(
        #[doc = $meaning]
        #[track_caller]
        pub fn $method(&mut self, left: Value, right: Value) -> Value {
            self.emit(stringify!($method), |f| f.binary(Opcode::$opcode, left, right))
        }
    )*};
}

macro_rules! casts {
    ($($method:ident $opcode:ident $meaning:literal;)*) => {$(
        #[doc = $meaning]
        #[track_caller]
        pub fn $method(&mut self, value: impl Into<Value>, ty: Type) -> Value {
            self.emit(stringify!($method), |f| f.cast(Opcode::$opcode, value.into(), ty))
        }
    )*};
}

/// Arithmetic, on scalars or lane by lane. Both operands have one type.
impl FunctionBuilder<'_> {
    binary! {
        add Add "The sum of integers, which wraps.";
        sub Sub "The difference of integers, which wraps.";
        mul Mul "The product of integers, which wraps.";
        udiv UDiv "The unsigned quotient. Division by zero is undefined.";
        sdiv SDiv "The signed quotient. Division by zero and overflow are undefined.";
        urem URem "The unsigned remainder. Division by zero is undefined.";
        srem SRem "The remainder with the sign of `left`. Undefined where `sdiv` is.";
        shl Shl "Shifts left. Poison if `right` is not below the width.";
        lshr LShr "Shifts right, filling with zeros. Poison if `right` is not below the width.";
        ashr AShr "Shifts right, filling with the sign. Poison if `right` is not below the width.";
        and And "The bits that are in both.";
        or Or "The bits that are in either.";
        xor Xor "The bits that are in exactly one.";
        fadd FAdd "The sum of floating-point numbers.";
        fsub FSub "The difference of floating-point numbers.";
        fmul FMul "The product of floating-point numbers.";
        fdiv FDiv "The quotient of floating-point numbers.";
        frem FRem "The remainder of floating-point numbers, as C's `fmod`.";
    }

    /// A floating-point number with its sign flipped.
    #[track_caller]
    pub fn fneg(&mut self, value: Value) -> Value {
        self.emit("fneg", |f| f.unary(Opcode::FNeg, value))
    }

    /// The value itself, or some fixed value if it is poison or `undef`.
    #[track_caller]
    pub fn freeze(&mut self, value: Value) -> Value {
        self.emit("freeze", |f| f.unary(Opcode::Freeze, value))
    }

    /// Compares integers or pointers, giving an `i1` for each lane.
    #[track_caller]
    pub fn icmp(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.emit("icmp", |f| {
            f.compare(Opcode::ICmp, predicate.raw().into(), left, right)
        })
    }

    /// Compares floating-point numbers, giving an `i1` for each lane.
    #[track_caller]
    pub fn fcmp(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        self.emit("fcmp", |f| {
            f.compare(Opcode::FCmp, predicate.raw().into(), left, right)
        })
    }

    /// Chooses between two values, without branching.
    #[track_caller]
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.emit("select", |f| {
            let operands = f.operands(&[condition, if_true, if_false])?;
            f.push(Operation::new(Opcode::Select, f.ty(operands[1])), &operands)
        })
    }

    fn unary(&mut self, opcode: Opcode, value: Value) -> Result<ir::Value> {
        let value = self.operand(value)?;
        self.push(Operation::new(opcode, self.ty(value)), &[value])
    }

    fn binary(&mut self, opcode: Opcode, left: Value, right: Value) -> Result<ir::Value> {
        let operands = [self.operand(left)?, self.operand(right)?];
        self.push(Operation::new(opcode, self.ty(operands[0])), &operands)
    }

    fn compare(&mut self, opcode: Opcode, test: Detail, a: Value, b: Value) -> Result<ir::Value> {
        let operands = [self.operand(a)?, self.operand(b)?];
        let ty = (self.ir.types).with_scalar(self.ty(operands[0]), ir::Type::I1);
        self.push(Operation::new(opcode, ty).with(test), &operands)
    }
}

/// Casts to the type `ty`.
impl FunctionBuilder<'_> {
    casts! {
        trunc Trunc "Keeps the low bits of an integer.";
        zext ZExt "Widens an integer with zeros.";
        sext SExt "Widens an integer with its sign.";
        fptoui FpToUi "Rounds towards zero to an unsigned integer. Poison if it does not fit.";
        fptosi FpToSi "Rounds towards zero to a signed integer. Poison if it does not fit.";
        uitofp UiToFp "The floating-point number nearest to an unsigned integer.";
        sitofp SiToFp "The floating-point number nearest to a signed integer.";
        fptrunc FpTrunc "Rounds to a narrower floating-point type.";
        fpext FpExt "Converts to a wider floating-point type.";
        ptrtoint PtrToInt "A pointer as an integer, from which it can be made again.";
        ptrtoaddr PtrToAddr "A pointer's address, without the right to use its memory.";
        inttoptr IntToPtr "An integer as a pointer.";
        bitcast BitCast "The same bits, as another type of the same width.";
        addrspacecast AddrSpaceCast "A pointer as one into another address space.";
    }

    fn cast(&mut self, opcode: Opcode, value: Value, ty: Type) -> Result<ir::Value> {
        let operation = Operation::new(opcode, self.raw_type(ty)?);
        self.push(operation, &[self.operand(value)?])
    }
}

/// Aggregates and vectors as values.
impl FunctionBuilder<'_> {
    /// The part of a struct or array that a path of indices leads to.
    #[track_caller]
    pub fn extract_value(&mut self, aggregate: Value, indices: &[u32]) -> Value {
        self.emit("extract_value", |f| {
            let operands = f.with_indices(&[aggregate], indices)?;
            let path = indices.iter().map(|&index| index.into());
            let ty = field_type(&f.ir.types, f.ty(operands[0]), path)?;
            f.push(Operation::new(Opcode::ExtractValue, ty), &operands)
        })
    }

    /// A struct or array with one part replaced.
    #[track_caller]
    pub fn insert_value(&mut self, aggregate: Value, part: Value, indices: &[u32]) -> Value {
        self.emit("insert_value", |f| {
            let operands = f.with_indices(&[aggregate, part], indices)?;
            let operation = Operation::new(Opcode::InsertValue, f.ty(operands[0]));
            f.push(operation, &operands)
        })
    }

    /// A lane of a vector. Poison if there is none at `index`.
    #[track_caller]
    pub fn extract_element(&mut self, vector: Value, index: Value) -> Value {
        self.emit("extract_element", |f| {
            let operands = f.operands(&[vector, index])?;
            let ty = f.ir.types.scalar(f.ty(operands[0]));
            f.push(Operation::new(Opcode::ExtractElement, ty), &operands)
        })
    }

    /// A vector with one lane replaced.
    #[track_caller]
    pub fn insert_element(&mut self, vector: Value, lane: Value, index: Value) -> Value {
        self.emit("insert_element", |f| {
            let operands = f.operands(&[vector, lane, index])?;
            let operation = Operation::new(Opcode::InsertElement, f.ty(operands[0]));
            f.push(operation, &operands)
        })
    }

    /// The vector of the lanes that `mask` picks from `left` followed by `right`.
    /// A negative entry gives a poison lane.
    #[track_caller]
    pub fn shuffle_vector(&mut self, left: Value, right: Value, mask: &[i32]) -> Value {
        self.emit("shuffle_vector", |f| {
            f.shuffle(f.operand(left)?, f.operand(right)?, mask)
        })
    }

    /// A vector with one value in every lane.
    #[track_caller]
    pub fn splat(&mut self, lane: Value, lanes: u32) -> Value {
        self.emit("splat", |f| {
            let lane = f.operand(lane)?;
            ensure!(f.ty(lane).is_scalar(), "a lane must be a number or pointer");
            check_compound_type(&f.ir.types, f.ir.types.vector(f.ty(lane), lanes))?;
            let one = f.ir.types.vector(f.ty(lane), 1);
            let (poison, first) = (f.ir.poison(one).into(), f.ir.int(ir::Type::I32, 0).into());
            let insert = Operation::new(Opcode::InsertElement, one);
            let single = f.push(insert, &[poison, lane, first])?;
            f.shuffle(single, poison, &vec![0; lanes as usize])
        })
    }

    fn shuffle(&mut self, left: ir::Value, right: ir::Value, mask: &[i32]) -> Result<ir::Value> {
        let (module, is_vector) = (&self.module.ir, self.ty(left).is_vector());
        ensure!(
            is_vector && !mask.is_empty(),
            "a shuffle needs vectors and lanes"
        );
        let lane = |&index: &i32| match index {
            ..0 => module.poison(ir::Type::I32),
            _ => module.int(ir::Type::I32, index.into()),
        };
        let mask_type = module.types.vector(ir::Type::I32, mask.len() as u32);
        let mask = module.aggregate(mask_type, &mask.iter().map(lane).collect::<Vec<_>>());
        let ty = (module.types).with_scalar(mask_type, module.types.scalar(self.ty(left)));
        let operation = Operation::new(Opcode::ShuffleVector, ty);
        self.push(operation, &[left, right, mask.into()])
    }

    fn with_indices(&self, values: &[Value], indices: &[u32]) -> Result<Operands> {
        let mut operands = self.operands(values)?;
        let constant = |&index: &u32| ir::Value::from(self.ir.int(ir::Type::I32, index.into()));
        operands.extend(indices.iter().map(constant));
        Ok(operands)
    }
}
