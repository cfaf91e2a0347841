//! Answers `llvm.objectsize`: how many bytes lie between a pointer and the end of its object.
//!
//! `_FORTIFY_SOURCE` checks a copy only if this has an answer. A search goes back through offsets,
//! selects and phis to the allocations, within a budget. If the call allows an answer at run time,
//! the same way is walked again to compute one.

use lindworm_analysis::address::{constant_offset, element_offset, own_parameter, size_of};
use lindworm_analysis::effects::CallFacts;
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::edit::Editor;
use lindworm_ir::fold::split_address;
use lindworm_ir::{
    Constant, Flags, GlobalKind, Inst, IntPredicate, Intrinsic, Opcode, Type, Value,
};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::support::library::{Routine, called_routine};

/// How many pointers one search visits.
const BUDGET: u32 = 128;

/// One step back from a pointer.
enum Source {
    /// It lies so many bytes into an object whose size is the product of these.
    Object(SmallVec<[Value; 2]>, i64),
    /// It is this pointer.
    Same(Value),
    /// A `getelementptr`.
    Offset(Inst),
    /// A `select` or a phi.
    Choice(Inst),
}

/// The bytes of the object that lie before a pointer and after it. Either is negative outside.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Span {
    before: i64,
    after: i64,
}

/// What to answer where a pointer may lead to several objects.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Bound {
    /// Nothing, unless they agree.
    Exact,
    Least,
    Greatest,
}

/// The answer to a call that no further inlining could change, if there is one yet.
pub fn exact_answer(editor: &Editor, call: Inst) -> Option<Value> {
    constant_answer(editor, call, Bound::Exact)
}

/// The best answer to a call, or else the one that stands for "unknown".
pub fn final_answer(editor: &mut Editor, call: Inst) -> Value {
    let is_set = |position| editor.operand(call, position) == Constant::TRUE.into();
    let (wants_least, may_compute) = (is_set(2), is_set(4));
    let (bound, unknown) = match wants_least {
        true => (Bound::Least, 0),
        false => (Bound::Greatest, -1),
    };
    exact_answer(editor, call)
        .or_else(|| may_compute.then(|| computed_answer(editor, call))?)
        .or_else(|| constant_answer(editor, call, bound))
        .unwrap_or_else(|| editor.module.int(editor.ty(call), unknown).into())
}

fn constant_answer(editor: &Editor, call: Inst, bound: Bound) -> Option<Value> {
    let span = span(editor, call, editor.operand(call, 1), bound, &mut {
        BUDGET
    })?;
    let bytes = if span.before < 0 {
        0
    } else {
        span.after.max(0)
    };
    let fits = i64::BITS - bytes.leading_zeros() <= editor.ty(call).int_bits()?;
    fits.then(|| editor.module.int(editor.ty(call), bytes).into())
}

fn literal(editor: &Editor, number: u64) -> Value {
    editor.module.int(Type::I64, number as i64).into()
}

fn source(editor: &Editor, question: Inst, pointer: Value) -> Option<Source> {
    let Some(inst) = pointer.as_inst() else {
        return constant_source(editor, question, pointer.as_constant()?);
    };
    let size = |ty| Some(literal(editor, size_of(editor.module, ty)?));
    Some(match editor.opcode(inst) {
        Opcode::Alloca => Source::Object(
            smallvec![size(editor.allocation(inst).ty)?, editor.operand(inst, 0)],
            0,
        ),
        Opcode::Argument => {
            let copied = editor
                .module
                .attributes
                .ty(own_parameter(editor, inst), AttributeKind::ByVal);
            Source::Object(smallvec![size(copied?)?], 0)
        }
        Opcode::Call | Opcode::Invoke => call_source(editor, inst)?,
        Opcode::GetElementPtr => {
            element_offset(editor, inst, |_, _| {}).map(|_| Source::Offset(inst))?
        }
        Opcode::Select | Opcode::Phi => Source::Choice(inst),
        _ => return None,
    })
}

fn constant_source(editor: &Editor, question: Inst, pointer: Constant) -> Option<Source> {
    let module = editor.module;
    let (base, offset) = split_address(module, pointer);
    if base == Constant::NULL && editor.operand(question, 3) == Constant::FALSE.into() {
        return Some(Source::Object(smallvec![literal(editor, 0)], offset));
    }
    let global = base.as_global().filter(|&it| !module.is_interposable(it))?;
    let data = &module.globals[global];
    match data.kind {
        GlobalKind::Alias(target) if offset == 0 => Some(Source::Same(target.into())),
        GlobalKind::Variable(_) if !data.is_declaration() => {
            let size = literal(editor, size_of(module, data.value_type)?);
            Some(Source::Object(smallvec![size], offset))
        }
        _ => None,
    }
}

fn call_source(editor: &Editor, call: Inst) -> Option<Source> {
    let facts = CallFacts::of(editor.module, editor, call);
    let arguments = editor.call_parts(call).arguments;
    if let Some(packed) = facts.number(AttributeKind::AllocSize) {
        // An absent second position is past every argument.
        let factors = [packed >> 32, packed & u64::from(u32::MAX)].into_iter();
        let factors = factors.filter_map(|at| arguments.get(at as usize).copied());
        return Some(Source::Object(factors.collect(), 0));
    }
    if called_routine(editor, call) == Some(Routine::Allocate) {
        return Some(Source::Object(arguments.into(), 0));
    }
    let returned = match editor.intrinsic(call) {
        Some(Intrinsic::ThreadLocalAddress | Intrinsic::LaunderInvariantGroup) => 0,
        _ => (0..arguments.len()).find(|&at| facts.parameter_has(at, AttributeKind::Returned))?,
    };
    Some(Source::Same(arguments[returned]))
}

/// The pointers that a `select` or a phi chooses from.
fn choices(editor: &Editor, choice: Inst) -> SmallVec<[Value; 4]> {
    match editor.opcode(choice) {
        Opcode::Select => editor.operands(choice)[1..].into(),
        _ => editor.incoming(choice).map(|it| it.0).collect(),
    }
}

/// A cycle of phis uses up the budget.
fn span(
    editor: &Editor,
    question: Inst,
    pointer: Value,
    bound: Bound,
    budget: &mut u32,
) -> Option<Span> {
    *budget = budget.checked_sub(1)?;
    let mut span_of = |pointer| span(editor, question, pointer, bound, budget);
    let (span, offset) = match source(editor, question, pointer)? {
        Source::Object(factors, offset) => {
            let multiply = |size: i64, &factor: &Value| {
                size.checked_mul(editor.module.as_unsigned(factor)?.try_into().ok()?)
            };
            let after = factors.iter().try_fold(1, multiply)?;
            (Span { before: 0, after }, offset)
        }
        Source::Same(other) => (span_of(other)?, 0),
        Source::Offset(step) => {
            let offset = constant_offset(editor, step)?;
            (span_of(editor.operand(step, 0))?, offset)
        }
        Source::Choice(choice) => {
            let mut spans = choices(editor, choice).into_iter().map(span_of);
            let first = spans.next()??;
            (
                spans.try_fold(first, |so_far, next| so_far.either(next?, bound))?,
                0,
            )
        }
    };
    Some(Span {
        before: span.before.checked_add(offset)?,
        after: span.after.checked_sub(offset)?,
    })
}

impl Span {
    fn either(self, other: Self, bound: Bound) -> Option<Self> {
        let pick = match bound {
            Bound::Exact => return (self == other).then_some(self),
            Bound::Least => i64::min,
            Bound::Greatest => i64::max,
        };
        Some(Self {
            before: pick(self.before, other.before),
            after: pick(self.after, other.after),
        })
    }
}

/// Whether every way back from a pointer ends at an object.
fn has_known_objects(editor: &Editor, question: Inst) -> bool {
    let mut found: SmallVec<[Value; 16]> = smallvec![editor.operand(question, 1)];
    for next in 0..BUDGET as usize {
        let Some(&pointer) = found.get(next) else {
            return true;
        };
        let earlier = match source(editor, question, pointer) {
            None => return false,
            Some(Source::Object(..)) => SmallVec::new(),
            Some(Source::Same(other)) => smallvec![other],
            Some(Source::Offset(step)) => smallvec![editor.operand(step, 0)],
            Some(Source::Choice(choice)) => choices(editor, choice),
        };
        for pointer in earlier {
            if !found.contains(&pointer) {
                found.push(pointer);
            }
        }
    }
    false
}

fn computed_answer(editor: &mut Editor, question: Inst) -> Option<Value> {
    if editor.ty(question) != Type::I64 || !has_known_objects(editor, question) {
        return None;
    }
    let pointer = editor.operand(question, 1);
    let mut computer = Computer {
        editor,
        question,
        known: FxHashMap::default(),
    };
    let [size, offset] = computer.place(pointer);
    let (nothing, mut cursor) = (literal(editor, 0), editor.at(question));
    let is_outside = cursor.compare(IntPredicate::Ult, size, offset);
    let left = cursor.binary(Opcode::Sub, Flags::empty(), size, offset);
    Some(cursor.select(is_outside, nothing, left))
}

/// Computes, beside each pointer, its object's size and its offset there.
struct Computer<'a, 'm> {
    editor: &'a mut Editor<'m>,
    question: Inst,
    known: FxHashMap<Value, [Value; 2]>,
}

impl Computer<'_, '_> {
    /// The depth is within the budget of [`has_known_objects`].
    fn place(&mut self, pointer: Value) -> [Value; 2] {
        if let Some(&known) = self.known.get(&pointer) {
            return known;
        }
        let place = match source(self.editor, self.question, pointer).expect("it was searched") {
            Source::Object(factors, offset) => [
                self.product(pointer, &factors),
                literal(self.editor, offset as u64),
            ],
            Source::Same(other) => self.place(other),
            Source::Offset(step) => self.after_step(step),
            Source::Choice(phi) if self.editor.opcode(phi) == Opcode::Phi => self.merged(phi),
            Source::Choice(select) => {
                let [condition, yes, no] = self.editor.first_operands(select);
                let (yes, no) = (self.place(yes), self.place(no));
                [0, 1].map(|part| {
                    self.editor
                        .at(select)
                        .select(condition, yes[part], no[part])
                })
            }
        };
        self.known.insert(pointer, place);
        place
    }

    fn product(&mut self, object: Value, factors: &[Value]) -> Value {
        let Some(maker) = object.as_inst().filter(|&it| self.editor.is_placed(it)) else {
            return factors[0];
        };
        let one = literal(self.editor, 1);
        let mut cursor = self.editor.at(maker);
        factors.iter().fold(one, |size, &factor| {
            let factor = cursor.resize(Opcode::ZExt, factor, Type::I64);
            cursor.binary(Opcode::Mul, Flags::empty(), size, factor)
        })
    }

    fn after_step(&mut self, step: Inst) -> [Value; 2] {
        let [size, before] = self.place(self.editor.operand(step, 0));
        let mut terms = Vec::new();
        let fixed = element_offset(self.editor, step, |index, stride| {
            terms.push((index, stride))
        });
        let mut cursor = self.editor.at(step);
        let mut offset = cursor.binary_with(Opcode::Add, before, fixed.expect("it was searched"));
        for (index, stride) in terms {
            let index = cursor.resize(Opcode::SExt, index, Type::I64);
            let bytes = cursor.binary_with(Opcode::Mul, index, stride as i64);
            offset = cursor.binary(Opcode::Add, Flags::empty(), offset, bytes);
        }
        [size, offset]
    }

    fn merged(&mut self, phi: Inst) -> [Value; 2] {
        let block = self.editor.block_of(phi);
        let phis = [(); 2].map(|()| self.editor.add_phi(block, Type::I64));
        self.known.insert(phi.into(), phis.map(Value::from));
        for (pointer, from) in self.editor.incoming(phi).collect::<Vec<_>>() {
            for (merged, part) in phis.into_iter().zip(self.place(pointer)) {
                self.editor.add_incoming(merged, part, from);
            }
        }
        phis.map(Value::from)
    }
}
