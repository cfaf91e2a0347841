//! What an instruction may do besides giving a value.

use lindworm_ir::attributes::{AttributeKind, AttributeKinds, MemoryEffects};
use lindworm_ir::{
    AttributeList, AttributeSet, ConstantKind, Inst, InstTable, Intrinsic, Module, Opcode,
    Ordering, gc,
};

/// What a call promises, by its own attributes and its callee's.
#[derive(Clone, Copy)]
pub struct CallFacts<'m> {
    module: &'m Module,
    own: AttributeList,
    callee: AttributeList,
    kinds: AttributeKinds,
    /// Whether something that attributes do not describe may touch any memory.
    is_opaque: bool,
}

impl<'m> CallFacts<'m> {
    /// The facts of a `call`, `invoke` or `callbr`.
    #[inline]
    pub fn of(module: &'m Module, table: &InstTable, inst: Inst) -> Self {
        let (call, target) = (table.call(inst), table.operand(inst, 0));
        let data = target.as_global().map(|global| &module.globals[global]);
        let data = data.filter(|data| data.value_type == call.function_type);
        let function = data.and_then(|data| data.as_function());
        let callee = function.map_or(AttributeList::EMPTY, |it| it.attributes_for(table));
        let kinds = |list| module.attributes.function_kinds(list);
        let is_assumption = || function.is_some_and(|it| it.intrinsic == Some(Intrinsic::Assume));
        let is_volatile_asm = || {
            let callee = target.as_constant().map(|it| module.constant(it));
            matches!(callee, Some(ConstantKind::InlineAsm(asm)) if asm.side_effects)
        };
        Self {
            module,
            own: call.attributes,
            callee,
            kinds: kinds(call.attributes).union(kinds(callee)),
            is_opaque: table.has_bundles(inst) && !is_assumption()
                || function.is_none() && is_volatile_asm(),
        }
    }

    /// Whether the call or its callee has a function attribute.
    #[inline]
    pub fn has(&self, kind: AttributeKind) -> bool {
        self.kinds.contains(kind)
    }

    /// The number of a function attribute: the call's, or else its callee's.
    pub fn number(&self, kind: AttributeKind) -> Option<u64> {
        let attributes = &self.module.attributes;
        let of = |list| attributes.int(attributes.function(list), kind);
        of(self.own).or_else(|| of(self.callee))
    }

    /// What it may do to memory. The copies of `byval` arguments are not counted.
    #[inline]
    pub fn memory(&self) -> MemoryEffects {
        if self.is_opaque || !self.has(AttributeKind::Memory) {
            return MemoryEffects::UNKNOWN;
        }
        let attributes = &self.module.attributes;
        let of = |list| attributes.memory(attributes.function(list));
        of(self.own).intersection(of(self.callee))
    }

    /// The attributes of an argument: the call's, and the callee's.
    #[inline]
    pub fn parameter(&self, index: usize) -> [AttributeSet; 2] {
        [self.own, self.callee].map(|list| self.module.attributes.parameter(list, index))
    }

    /// The attributes of the result: the call's, and the callee's.
    #[inline]
    pub fn result(&self) -> [AttributeSet; 2] {
        [self.own, self.callee].map(|list| self.module.attributes.result(list))
    }

    /// Whether an argument has an attribute.
    #[inline]
    pub fn parameter_has(&self, index: usize, kind: AttributeKind) -> bool {
        self.parameter(index)
            .iter()
            .any(|&set| self.module.attributes.has(set, kind))
    }

    /// Whether any argument has an attribute.
    #[inline]
    pub fn any_parameter_has(&self, kind: AttributeKind) -> bool {
        let has = |list| self.module.attributes.parameter_kinds(list).contains(kind);
        has(self.own) || has(self.callee)
    }

    /// Whether the result has an attribute.
    #[inline]
    pub fn result_has(&self, kind: AttributeKind) -> bool {
        self.result()
            .iter()
            .any(|&set| self.module.attributes.has(set, kind))
    }

    /// Whether it may read memory.
    pub fn reads(&self) -> bool {
        self.memory().reads() || self.any_parameter_has(AttributeKind::ByVal)
    }

    /// Whether it neither unwinds nor runs for ever.
    #[inline]
    pub fn comes_back(&self) -> bool {
        self.has(AttributeKind::NoUnwind) && self.has(AttributeKind::WillReturn)
    }

    /// Whether two such calls that see the same arguments and memory give the same.
    pub fn is_repeatable(&self) -> bool {
        !self.is_pinned()
            && !self.has(AttributeKind::StrictFp)
            && !self.result_has(AttributeKind::NoAlias)
    }

    /// Whether the call may be neither copied nor merged with another.
    pub fn is_pinned(&self) -> bool {
        const PINNING: AttributeKinds = AttributeKinds::of(&[
            AttributeKind::Convergent,
            AttributeKind::NoDuplicate,
            AttributeKind::NoMerge,
            AttributeKind::ReturnsTwice,
        ]);
        self.kinds.intersects(PINNING)
    }
}

/// Whether an instruction may change memory, or order other threads' changes.
#[inline(always)]
pub fn writes_memory(module: &Module, table: &InstTable, inst: Inst) -> bool {
    use Opcode::*;
    match table.opcode(inst) {
        Store | Fence | CmpXchg | AtomicRmw | VaArg | CatchPad | CatchRet => true,
        Load => table.access(inst).volatile || table.access(inst).ordering > Ordering::Unordered,
        Call | Invoke | CallBr => call_writes(module, table, inst),
        _ => false,
    }
}

#[inline(never)]
fn call_writes(module: &Module, table: &InstTable, call: Inst) -> bool {
    CallFacts::of(module, table, call).memory().writes()
}

/// Whether an instruction may read memory.
#[inline]
pub fn reads_memory(module: &Module, table: &InstTable, inst: Inst) -> bool {
    use Opcode::*;
    match table.opcode(inst) {
        Load | Fence | CmpXchg | AtomicRmw | VaArg | CatchPad | CatchRet => true,
        Store => !table.access(inst).is_plain(),
        Call | Invoke | CallBr => CallFacts::of(module, table, inst).reads(),
        _ => false,
    }
}

/// Whether the next instruction, or a successor, certainly runs after this one.
#[inline]
pub fn goes_on(module: &Module, table: &InstTable, inst: Inst) -> bool {
    use Opcode::*;
    match table.opcode(inst) {
        Call | Invoke | CallBr => CallFacts::of(module, table, inst).comes_back(),
        Load | Store | CmpXchg | AtomicRmw => !table.access(inst).volatile,
        Ret | Resume | Unreachable | CatchSwitch | CleanupRet => false,
        _ => true,
    }
}

/// Whether an instruction can go if its result is not used.
#[inline(always)]
pub fn is_removable(module: &Module, table: &InstTable, inst: Inst) -> bool {
    match table.opcode(inst) {
        Opcode::Call => is_removable_call(module, table, inst),
        opcode if opcode.is_terminator() || opcode.is_pad() => false,
        _ => !writes_memory(module, table, inst),
    }
}

#[inline(never)]
fn is_removable_call(module: &Module, table: &InstTable, call: Inst) -> bool {
    let facts = CallFacts::of(module, table, call);
    match module.intrinsic(table.operand(call, 0)) {
        Some(Intrinsic::StackSave | Intrinsic::LaunderInvariantGroup) => true,
        _ => facts.comes_back() && !facts.memory().writes(),
    }
}

/// Whether an instruction's result follows from its operands alone, and it does nothing else.
#[inline(always)]
pub fn is_pure(module: &Module, table: &InstTable, inst: Inst) -> bool {
    use Opcode::*;
    match table.opcode(inst) {
        Call => is_pure_call(module, table, inst),
        GetElementPtr | ICmp | FCmp | Select | Freeze | FNeg => true,
        ExtractElement | InsertElement | ShuffleVector | ExtractValue | InsertValue => true,
        opcode => {
            opcode.is_binary() || opcode.is_cast() && !gc::is_address_cast(module, table, inst)
        }
    }
}

#[inline(never)]
fn is_pure_call(module: &Module, table: &InstTable, call: Inst) -> bool {
    let facts = CallFacts::of(module, table, call);
    let is_plain = facts.comes_back() && facts.is_repeatable();
    is_plain
        && table.ty(call) != lindworm_ir::Type::TOKEN
        && !facts.reads()
        && !facts.memory().writes()
}

/// The attributes of a value that are undefined behaviour to break.
const DEMANDS: [AttributeKind; 3] = [
    AttributeKind::NoUndef,
    AttributeKind::Dereferenceable,
    AttributeKind::DereferenceableOrNull,
];

/// Whether an instruction that touches no memory may run where it did not before.
pub fn is_speculatable(module: &Module, table: &InstTable, inst: Inst) -> bool {
    let divisor = || module.as_signed(table.operand(inst, 1));
    match table.opcode(inst) {
        Opcode::UDiv | Opcode::URem => divisor().is_some_and(|it| it != 0),
        Opcode::SDiv | Opcode::SRem => divisor().is_some_and(|it| it != 0 && it != -1),
        Opcode::Call => {
            let facts = CallFacts::of(module, table, inst);
            let is_demanded = |kind| facts.any_parameter_has(kind) || facts.result_has(kind);
            facts.has(AttributeKind::Speculatable)
                && !DEMANDS.into_iter().any(is_demanded)
                && is_pure(module, table, inst)
        }
        _ => is_pure(module, table, inst),
    }
}

/// Whether an instruction may be copied to another path through its function.
pub fn is_duplicable(module: &Module, table: &InstTable, inst: Inst) -> bool {
    match table.opcode(inst) {
        _ if table.ty(inst) == lindworm_ir::Type::TOKEN => false,
        Opcode::Call | Opcode::Invoke => !CallFacts::of(module, table, inst).is_pinned(),
        Opcode::Alloca | Opcode::IndirectBr | Opcode::CallBr => false,
        Opcode::CatchRet | Opcode::CleanupRet => false,
        // A copy of a loop's first block moves the edge that gets its poll.
        _ => !gc::is_address_cast(module, table, inst),
    }
}

/// Whether an instruction is a call that may return again, as one of `setjmp` does.
#[inline]
pub fn returns_twice(module: &Module, table: &InstTable, inst: Inst) -> bool {
    table.opcode(inst).is_call()
        && CallFacts::of(module, table, inst).has(AttributeKind::ReturnsTwice)
}
