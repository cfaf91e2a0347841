//! Asks for the facts that attributes can state, and states them.

use lindworm_analysis::address::own_parameter;
use lindworm_ir::attributes::AttributeKind::{self, *};
use lindworm_ir::attributes::{Attribute, MemoryAccess, MemoryEffects, MemoryLocation};
use lindworm_ir::{AttributeList, AttributeSet, Global, Inst, Module, Type};

use super::alignment::ALIGNMENT;
use super::dereferenceable::EXTENT;
use super::float_classes::{ALL_CLASSES, CLASSES};
use super::memory::MEMORY;
use super::no_alias::{SHARED, STALE};
use super::no_undef::UNDEFINED;
use super::non_null::NULLNESS;
use super::promises::{BROKEN, CONVERGES};
use super::recursion::RECURSES;
use super::returned::ORIGIN;
use super::solver::{Kind, Position, Solution, Solver};
use super::usage::USAGE;
use super::values::is_passed_plainly;
use crate::ipo::behaviour::{Usage, kept_promises};
use crate::ipo::program::{Member, Program};

pub fn deduce(module: &mut Module, max_rounds: u32) {
    let program = Program::open(module);
    let solution = solve(&program, max_rounds);
    // A call that names a convergence token needs a convergent callee.
    let makes_tokens = |name: &[u8]| name.starts_with(b"llvm.experimental.convergence.");
    let has_tokens = module.globals.iter().any(|it| makes_tokens(it.1.name()));
    let describe = |member: &Member| {
        let function = member.editor.function;
        let found = Findings {
            module,
            solution: &solution,
            function,
        };
        (function, found.list(member, has_tokens))
    };
    let exact = program.members().filter(|it| it.is_exact);
    let lists: Vec<_> = exact.map(describe).collect();
    drop(program);
    for (function, list) in lists {
        module.function_mut(function).attributes = list;
    }
}

/// The facts that go with a value's type.
fn kinds_for(ty: Type) -> Vec<&'static Kind> {
    match ty {
        Type::PTR => vec![
            &UNDEFINED.kind,
            &NULLNESS.kind,
            &ALIGNMENT.kind,
            &EXTENT.kind,
        ],
        _ if ty.is_float() => vec![&UNDEFINED.kind, &CLASSES.kind],
        _ if ty.is_scalar() => vec![&UNDEFINED.kind],
        _ => Vec::new(),
    }
}

fn result_type(module: &Module, function: Global) -> Type {
    module
        .types
        .signature(module.globals[function].value_type)
        .result
}

/// Asks for what comes from callees bottom up, and for what comes from callers top down.
fn solve(program: &Program, max_rounds: u32) -> Solution {
    let mut solver = Solver::new(program, max_rounds);
    let exact = || program.members().filter(|it| it.is_exact);
    for Member { editor, .. } in exact() {
        let (function, result) = (
            editor.function,
            result_type(program.module, editor.function),
        );
        for pointer in editor.arguments().filter(|&it| editor.ty(it).is_pointer()) {
            solver.ask(&USAGE, function, Position::Value(pointer));
        }
        solver.ask(&MEMORY, function, Position::Function);
        solver.ask(&BROKEN, function, Position::Function);
        let mut kinds = kinds_for(result);
        kinds.extend((result != Type::VOID).then_some(&ORIGIN));
        kinds.extend((result == Type::PTR).then_some(&STALE));
        for kind in kinds {
            solver.ask(kind, function, Position::Result);
        }
    }
    for Member { editor, .. } in exact().rev() {
        solver.ask(&RECURSES, editor.function, Position::Function);
        // On the other parameters, `align` and its like say how to pass them.
        for argument in editor
            .arguments()
            .filter(|&it| is_passed_plainly(editor, it))
        {
            let mut kinds = kinds_for(editor.ty(argument));
            kinds.extend((editor.ty(argument) == Type::PTR).then_some(&SHARED));
            for kind in kinds {
                solver.ask(kind, editor.function, Position::Value(argument));
            }
        }
    }
    solver.solve()
}

/// What was found out about one function.
struct Findings<'a> {
    module: &'a Module,
    solution: &'a Solution,
    function: Global,
}

impl Findings<'_> {
    fn get(&self, kind: &'static Kind, position: Position) -> u64 {
        self.solution.get(kind, self.function, position)
    }

    fn flag(
        &self,
        kind: &'static Kind,
        position: Position,
        flag: AttributeKind,
    ) -> Option<Attribute> {
        (self.get(kind, position) == 0).then_some(flag.into())
    }

    fn list(&self, member: &Member, has_tokens: bool) -> AttributeList {
        let (attributes, old) = (
            &self.module.attributes,
            self.module.function(self.function).attributes,
        );
        let returns = member.returns().next().is_some();
        let mut own = self.function_set(attributes.function(old), returns);
        if self.get(&BROKEN, Position::Function) & CONVERGES == 0 && !has_tokens {
            own = attributes.without(own, Convergent);
        }
        let mut result = attributes.result(old);
        if returns {
            result = self.value_set(result, Position::Result);
            result = attributes.with(result, self.flag(&STALE, Position::Result, NoAlias));
        }
        let is_marked = attributes.parameter_kinds(old).contains(Returned);
        let returned = Some(self.get(&ORIGIN, Position::Result)).filter(|_| !is_marked);
        let writes = attributes
            .memory(own)
            .at(MemoryLocation::Argument)
            .contains(MemoryAccess::WRITE);
        let describe = |argument: Inst| {
            let mut set = own_parameter(&member.editor, argument);
            if !writes {
                set = attributes.without(set, Writable);
            }
            let is_returned =
                returned == Some(argument.index() as u64) && !attributes.has(set, StructRet);
            set = attributes.with(set, is_returned.then_some(Returned.into()));
            self.parameter_set(set, Position::Value(argument))
        };
        let parameters: Vec<_> = member.editor.arguments().map(describe).collect();
        attributes.list(own, result, &parameters)
    }

    fn function_set(&self, set: AttributeSet, returns: bool) -> AttributeSet {
        let mut facts: Vec<_> = kept_promises(self.get(&BROKEN, Position::Function)).collect();
        if facts.contains(&WillReturn.into()) {
            facts.push(MustProgress.into());
        }
        facts.extend(self.flag(&RECURSES, Position::Function, NoRecurse));
        facts.extend((!returns).then_some(NoReturn.into()));
        let memory = self.get(&MEMORY, Position::Function);
        facts
            .extend((memory != MemoryEffects::UNKNOWN.0).then_some(Attribute::Int(Memory, memory)));
        self.module.attributes.with(set, facts)
    }

    fn parameter_set(&self, set: AttributeSet, position: Position) -> AttributeSet {
        let (attributes, usage) = (
            &self.module.attributes,
            Usage::unpack(self.get(&USAGE, position)),
        );
        let set = usage.describe(attributes, self.value_set(set, position));
        let keeps = (!usage.frees).then_some(NoFree.into());
        attributes.with(
            set,
            keeps
                .into_iter()
                .chain(self.flag(&SHARED, position, NoAlias)),
        )
    }

    /// An amount that is still the best belongs to a value that no code ever gives.
    fn value_set(&self, set: AttributeSet, position: Position) -> AttributeSet {
        let attributes = &self.module.attributes;
        let stated = |kind| attributes.int(set, kind).unwrap_or(0);
        let mut facts = Vec::new();
        facts.extend(self.flag(&UNDEFINED.kind, position, NoUndef));
        facts.extend(self.flag(&NULLNESS.kind, position, NonNull));
        for (kind, property, least) in [(Align, &ALIGNMENT, 2), (Dereferenceable, &EXTENT, 1)] {
            let amount = self.get(&property.kind, position);
            if (least.max(stated(kind))..=1 << 32).contains(&amount) {
                facts.push(Attribute::Int(kind, amount));
            }
        }
        let excluded = ALL_CLASSES & !self.get(&CLASSES.kind, position);
        if excluded != 0 && excluded != ALL_CLASSES {
            facts.push(Attribute::Int(NoFpClass, excluded | stated(NoFpClass)));
        }
        attributes.with(set, facts)
    }
}
