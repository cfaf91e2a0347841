//! From each intrinsic to the operations that do its work.

use lindworm_ir::{ConstantKind, IntPredicate, Intrinsic, Opcode, Type};

use crate::{Emitter, Target, Term};

/// Whether an intrinsic's result is its first argument.
fn is_identity(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(
        intrinsic,
        Expect
            | ExpectWithProbability
            | Annotation
            | PtrAnnotation
            | LaunderInvariantGroup
            | StripInvariantGroup
            | SsaCopy
            | ArithmeticFence
            | CallBrLandingPad
            | AdjustTrampoline
    )
}

impl<T: Target> Emitter<'_, T> {
    /// A call to an intrinsic with the result type `ty`, unless we cannot compile it.
    pub(crate) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[Term],
        ty: Type,
    ) -> Option<Term> {
        use Intrinsic::*;
        Some(match (intrinsic, arguments) {
            (MemCpy | MemCpyInline | MemMove | MemSet | MemSetInline, &[to, source, length, _]) => {
                self.transfer_bytes(intrinsic, [to, source, length]);
                Term::VOID
            }
            (_, &[first, ..]) if is_identity(intrinsic) => first,
            (ThreadLocalAddress, &[variable]) => self.computed(variable),
            (
                StackSave
                | StackAddress
                | FrameAddress
                | ReturnAddress
                | AddressOfReturnAddress
                | SpOnEntry
                | EhDwarfCfa
                | GetDynamicAreaOffset,
                _,
            ) => self.frame_intrinsic(intrinsic, arguments, ty)?,
            (
                MemCpyElementUnorderedAtomic
                | MemMoveElementUnorderedAtomic
                | MemSetElementUnorderedAtomic,
                &[to, source, length, size],
            ) => {
                self.transfer_elements(intrinsic, [to, source, length, size])?;
                Term::VOID
            }
            (MemSetPattern, &[to, pattern, count, _]) => {
                self.fill_with_pattern(to, pattern, count);
                Term::VOID
            }
            // No collector that we know has barriers.
            (GcRead, &[_, field]) => {
                let field = self.address(field);
                self.load(ty, field)
            }
            (GcWrite, &[value, _, field]) | (StackProtector, &[value, field]) => {
                let field = self.address(field);
                self.store(value, field);
                Term::VOID
            }
            (ReadSteadyCounter, _) => self.zero(ty),
            (GetFpEnv | SetFpEnv | ResetFpEnv | GetFpMode | SetFpMode | ResetFpMode, _) => {
                T::intrinsic(self, intrinsic, arguments, ty)
                    .or_else(|| self.environment(intrinsic, arguments, ty))?
            }
            (VaCopy, &[to, from]) => {
                self.copy_variadic(to, from);
                Term::VOID
            }
            (InvariantStart, _) => self.zero(ty),
            (AllowRuntimeCheck | AllowUbsanCheck | WidenableCondition, _) => self.int(ty, 1),
            (VScale, _) => self.int(ty, 1),
            (IsConstant, &[operand]) => self.int(ty, self.is_literal(operand).into()),
            // Unknown: 0 if the least size is asked for, and otherwise -1.
            (ObjectSize, &[_, least, ..]) => {
                self.int(ty, if self.immediate(least)? == 0 { -1 } else { 0 })
            }

            (LoadRelative, &[table, offset]) => {
                let start = self.address(table);
                let entry = self.indexed(start, offset, 1);
                let distance = self.load(Type::I32, entry);
                let target = self.indexed(start, distance, 1);
                self.pointer(target)
            }

            _ => match self.across_lanes(intrinsic, arguments, ty) {
                Some(result) => result,
                None => self
                    .among_lanes(intrinsic, arguments, ty)
                    .or_else(|| self.on_each_lane(intrinsic, arguments, ty))?,
            },
        })
    }

    fn is_literal(&self, term: Term) -> bool {
        use ConstantKind::*;
        let kind = term
            .as_constant()
            .map(|constant| self.module.constant(constant));
        matches!(kind, Some(Int(_) | WideInt(_) | Float(_) | Zero | Data(_)))
    }

    pub(super) fn on_each_lane(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[Term],
        ty: Type,
    ) -> Option<Term> {
        let types = &self.module.types;
        let Some(vector) = arguments
            .first()
            .and_then(|first| types.as_vector(first.ty))
        else {
            return self.arithmetic(intrinsic, arguments, ty);
        };
        if let Some(packed) = self.packed_intrinsic(intrinsic, arguments, ty) {
            return Some(packed);
        }
        let has_same_lanes =
            |&ty: &Type| types.as_vector(ty).is_some_and(|v| v.lanes == vector.lanes);
        let results = types
            .as_struct(ty)
            .map_or(std::slice::from_ref(&ty), |s| s.fields);
        let mut vectors = arguments
            .iter()
            .map(|term| term.ty)
            .filter(|ty| ty.is_vector());
        let mut supported =
            results.iter().all(has_same_lanes) && vectors.all(|ty| has_same_lanes(&ty));
        let result = supported.then(|| {
            self.map_lanes(arguments, ty, |emitter, lanes, ty| {
                let result = emitter.arithmetic(intrinsic, lanes, ty);
                supported &= result.is_some();
                result.unwrap_or_else(|| emitter.undefined(ty))
            })
        });
        result.filter(|_| supported)
    }

    /// An intrinsic on scalars.
    pub(super) fn arithmetic(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[Term],
        ty: Type,
    ) -> Option<Term> {
        use Intrinsic::*;
        if let Some(result) = T::intrinsic(self, intrinsic, arguments, ty) {
            return Some(result);
        }
        let mut checked = |opcode, signed| {
            let both = self.checked(opcode, signed, arguments[0], arguments[1]);
            self.join(ty, &both)
        };
        Some(match (intrinsic, arguments) {
            (SAddWithOverflow, _) => checked(Opcode::Add, true),
            (UAddWithOverflow, _) => checked(Opcode::Add, false),
            (SSubWithOverflow, _) => checked(Opcode::Sub, true),
            (USubWithOverflow, _) => checked(Opcode::Sub, false),
            (SMulWithOverflow, _) => checked(Opcode::Mul, true),
            (UMulWithOverflow, _) => checked(Opcode::Mul, false),
            (SAddSat | UAddSat, &[a, b]) => {
                self.saturating(Opcode::Add, intrinsic == SAddSat, a, b)
            }
            (SSubSat | USubSat, &[a, b]) => {
                self.saturating(Opcode::Sub, intrinsic == SSubSat, a, b)
            }
            (SShlSat | UShlSat, &[a, b]) => {
                self.saturating(Opcode::Shl, intrinsic == SShlSat, a, b)
            }
            (SMax, &[a, b]) => self.prefer(IntPredicate::Sgt, a, b),
            (SMin, &[a, b]) => self.prefer(IntPredicate::Slt, a, b),
            (UMax, &[a, b]) => self.prefer(IntPredicate::Ugt, a, b),
            (UMin, &[a, b]) => self.prefer(IntPredicate::Ult, a, b),
            (SCmp, &[a, b]) => self.three_way(IntPredicate::Sgt, a, b, ty),
            (UCmp, &[a, b]) => self.three_way(IntPredicate::Ugt, a, b, ty),
            (
                SMulFix | SMulFixSat | UMulFix | UMulFixSat | SDivFix | SDivFixSat | UDivFix
                | UDivFixSat,
                &[a, b, scale],
            ) => self.fixed_point(intrinsic, [a, b], self.immediate(scale)?),
            (Clmul, &[a, b]) => self.carryless_product(a, b),
            (ConvertFromFp16, &[bits]) if ty.is_float() => {
                let half = self.bitcast(bits, Type::HALF);
                self.convert_float(half, ty)
            }
            (ConvertToFp16, &[number]) => {
                let half = self.convert_float(number, Type::HALF);
                self.as_integer(half)
            }
            (Abs, &[a, _]) => self.absolute(a),
            (Ctpop, &[a]) => self.count_ones(a),
            (Ctlz, &[a, excludes_zero]) => {
                self.leading_zeros(a, self.immediate(excludes_zero)? == 0)
            }
            (Cttz, &[a, excludes_zero]) => {
                self.trailing_zeros(a, self.immediate(excludes_zero)? == 0)
            }
            (BSwap | BitReverse, &[a]) => self.reverse(a, intrinsic == BitReverse),
            (FShl | FShr, &[a, b, amount]) => self.funnel_shift(intrinsic == FShl, [a, b, amount]),
            (PtrMask, &[pointer, mask]) => self.binary(Opcode::And, pointer, mask).retyped(ty),
            (FAbs, &[a]) => self.magnitude(a),
            (CopySign, &[a, b]) => self.copy_sign(a, b),
            (MinNum | MinimumNum, &[a, b]) => self.extreme(true, false, a, b),
            (MaxNum | MaximumNum, &[a, b]) => self.extreme(false, false, a, b),
            (Minimum | Maximum, &[a, b]) => self.extreme(intrinsic == Minimum, true, a, b),
            (FMulAdd, &[a, b, addend]) => {
                let product = self.binary(Opcode::FMul, a, b);
                self.binary(Opcode::FAdd, product, addend)
            }
            (Round, &[a])
                if let Some(nudged) = self.nudged_outward(a)
                    && let Some(rounded) = T::intrinsic(self, Trunc, &[nudged], ty) =>
            {
                rounded
            }
            (Canonicalize, &[a]) => {
                let one = self.float(ty, super::float::Format::of(ty).power_of_two(0));
                self.binary(Opcode::FMul, a, one)
            }
            (IsFpClass, &[a, classes]) => self.is_in_class(a, self.immediate(classes)? as u32),
            (FpToSiSat | FpToUiSat, &[a]) => {
                self.float_to_int_saturating(a, ty, intrinsic == FpToSiSat)
            }
            _ => return self.math(intrinsic, arguments, ty),
        })
    }
}
