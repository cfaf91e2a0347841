//! The declarations of intrinsics whose names or signatures have changed.

use rustc_hash::FxHashMap;

use crate::intrinsics::{Overloads, is_target_specific, mangled};
use crate::{Function, Global, GlobalData, GlobalKind, Intrinsic, Module, Type};

/// Old beginnings of names, after `llvm.`, and what has replaced each.
const RENAMED: [(&str, &str); 16] = [
    ("experimental.vector.reduce.v2.", "vector.reduce."),
    ("experimental.vector.reduce.", "vector.reduce."),
    (
        "experimental.vector.partial.reduce.",
        "vector.partial.reduce.",
    ),
    (
        "experimental.vector.extract.last.",
        "experimental.vector.extract.last.",
    ),
    ("experimental.vector.extract", "vector.extract"),
    ("experimental.vector.insert", "vector.insert"),
    ("experimental.vector.reverse", "vector.reverse"),
    ("experimental.vector.interleave2", "vector.interleave2"),
    ("experimental.vector.deinterleave2", "vector.deinterleave2"),
    ("experimental.vector.splice", "vector.splice.left"),
    ("experimental.stepvector", "stepvector"),
    ("vector.splice.v", "vector.splice.left.v"),
    ("vector.splice.nx", "vector.splice.left.nx"),
    ("flt.rounds", "get.rounding"),
    ("invariant.group.barrier", "launder.invariant.group"),
    ("dbg.addr", "dbg.value"),
];

/// The intrinsic that a name, old or new, stands for.
pub(super) fn intrinsic_named(name: &[u8]) -> Option<Intrinsic> {
    let stem = name.strip_prefix(b"llvm.")?;
    Intrinsic::from_name(name).or_else(|| {
        let (rest, new) = RENAMED
            .iter()
            .find_map(|(old, new)| Some((stem.strip_prefix(old.as_bytes())?, new)))?;
        Intrinsic::from_name(&[b"llvm.", new.as_bytes(), rest].concat())
    })
}

/// How the arguments of an old form differ from today's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Change {
    None,
    /// It lacked flags at the end, which are false, or pointers, which are null.
    Pad(usize, Type),
    /// It had this argument too.
    Drop(usize),
    /// This argument was the alignment of those pointers.
    Align(usize, &'static [usize]),
}

pub(super) fn change_for(intrinsic: Intrinsic, argument_count: usize) -> Change {
    use Intrinsic::*;
    match (intrinsic, argument_count) {
        (Ctlz | Cttz, 1) => Change::Pad(2, Type::I1),
        (ObjectSize, 2 | 3) => Change::Pad(4, Type::I1),
        (VarAnnotation | PtrAnnotation, 4) => Change::Pad(5, Type::PTR),
        (CoroEnd, 2) => Change::Pad(3, Type::TOKEN),
        (LifetimeStart | LifetimeEnd, 2) => Change::Drop(0),
        (MemCpy | MemMove, 5) => Change::Align(3, &[0, 1]),
        (MemSet, 5) => Change::Align(3, &[0]),
        (MaskedLoad | MaskedGather, 4) => Change::Align(1, &[0]),
        (MaskedStore | MaskedScatter, 4) => Change::Align(2, &[1]),
        _ => Change::None,
    }
}

/// The overloads of today's form of an intrinsic that was declared with this type.
pub(super) fn modern_overloads(
    module: &Module,
    intrinsic: Intrinsic,
    ty: Type,
) -> Option<Overloads> {
    let old = module.types.as_function(ty)?;
    let (mut parameters, mut result) = (old.parameters.to_vec(), old.result);
    match change_for(intrinsic, parameters.len()) {
        Change::None => {}
        Change::Pad(count, ty) => parameters.resize(count, ty),
        Change::Drop(index) | Change::Align(index, _) => drop(parameters.remove(index)),
    }
    if matches!(intrinsic, Intrinsic::CoroEnd | Intrinsic::CoroEndAsync) {
        result = Type::VOID;
    }
    let variadic = old.variadic && intrinsic != Intrinsic::CoroEnd;
    intrinsic.overloads(
        &module.types,
        module.types.function(result, &parameters, variadic),
    )
}

fn is_current(module: &Module, intrinsic: Intrinsic, data: &GlobalData) -> bool {
    // The suffix for a struct without a name is a number that only its module knows.
    let is_nameless = |&ty: &Type| {
        module
            .types
            .as_struct(ty)
            .is_some_and(|it| it.name == Some(&[]))
    };
    intrinsic
        .overloads(&module.types, data.value_type)
        .is_some_and(|overloads| {
            intrinsic.mangled_name(&module.types, &overloads) == data.name()
                || overloads.iter().any(is_nameless)
        })
}

/// Marks the intrinsics, and replaces the outdated declarations.
///
/// Gives the old ones by name, and the ones that it has added.
pub(super) fn upgrade_declarations(
    module: &mut Module,
) -> (FxHashMap<Box<[u8]>, Global>, Vec<Global>) {
    let mut outdated = Vec::new();
    for global in module.globals.ids().collect::<Vec<_>>() {
        let data = &module.globals[global];
        let Some(intrinsic) = intrinsic_named(data.name()).filter(|_| data.as_function().is_some())
        else {
            continue;
        };
        if data.is_declaration() && (intrinsic.is_debug() || !is_current(module, intrinsic, data)) {
            let overloads = modern_overloads(module, intrinsic, data.value_type)
                .filter(|_| !intrinsic.is_debug());
            if overloads.is_some() || intrinsic.is_debug() {
                outdated.push((global, intrinsic, overloads));
                continue;
            }
        }
        module.function_mut(global).intrinsic = Intrinsic::from_name(data.name());
    }
    let name = |global| Box::from(module.globals[global].name());
    let retired: FxHashMap<_, _> = outdated.iter().map(|it| (name(it.0), it.0)).collect();
    if !retired.is_empty() {
        module
            .globals
            .retain(|_, data| !retired.contains_key(data.name()));
    }
    let (mut added, first_new) = (Vec::new(), module.globals.id_count());
    for (old, intrinsic, overloads) in outdated {
        let Some(overloads) = overloads else { continue };
        let parameters = &module
            .types
            .signature(module.globals[old].value_type)
            .parameters;
        let new = match (change_for(intrinsic, parameters.len()), &**parameters) {
            (Change::Drop(0), &[size, _]) => declare_size_overload(module, intrinsic, size),
            _ => module.declare_intrinsic(intrinsic, &overloads),
        };
        module.globals.adopt_late_declarations();
        added.extend((new.index() >= first_new).then_some(new));
    }
    (retired, added)
}

/// LLVM 22 turns the declaration of an old lifetime marker into an overload for its size's type,
/// which nothing can call. We do the same, so that both read such a file as the same module.
fn declare_size_overload(module: &Module, intrinsic: Intrinsic, size: Type) -> Global {
    let name = intrinsic.mangled_name(&module.types, &[size]);
    module.globals.find_or_declare(&name, || {
        let function = Function {
            intrinsic: Some(intrinsic),
            ..Function::default()
        };
        let ty = module.types.function(Type::VOID, &[size], false);
        GlobalData::new(&name, ty, GlobalKind::Function(function))
    })
}

/// Moves the declarations that replace old ones to the end, where LLVM has them.
/// A lifetime marker that a body has declared follows its overload for the size.
pub(super) fn order_replacements(module: &mut Module, added: &[Global]) {
    let Some(first) = added.iter().min() else {
        return;
    };
    let intrinsic = |global: Global| module.intrinsic(global.into());
    let mut ranks = FxHashMap::default();
    for (rank, &global) in added.iter().enumerate() {
        ranks.entry(global).or_insert(rank);
    }
    for marker in [Intrinsic::LifetimeStart, Intrinsic::LifetimeEnd].map(Some) {
        let Some(rank) = added.iter().position(|&it| intrinsic(it) == marker) else {
            continue;
        };
        let overloads = module
            .globals
            .ids()
            .filter(|it| it > first && intrinsic(*it) == marker);
        ranks.extend(overloads.map(|global| (global, rank)));
    }
    module.globals.sort_by_key(|global| ranks.get(global));
}

/// Declares an intrinsic that text calls with this type but never declares.
///
/// If the call has an old form, the declaration is today's, and the call is upgraded with its body.
pub fn declare_called(module: &Module, name: &[u8], function_type: Type) -> Option<Global> {
    let declare = |name: &[u8], intrinsic| {
        module.globals.find_or_declare(name, || {
            let function = Function {
                intrinsic,
                ..Function::default()
            };
            GlobalData::new(name, function_type, GlobalKind::Function(function))
        })
    };
    match intrinsic_named(name) {
        Some(intrinsic) if intrinsic.is_debug() => Some(declare(name, Some(intrinsic))),
        Some(intrinsic) => {
            let overloads = modern_overloads(module, intrinsic, function_type)?;
            Some(module.declare_intrinsic(intrinsic, &overloads))
        }
        None if is_target_specific(name) => Some(match declare(name, None) {
            plain if module.globals[plain].value_type == function_type => plain,
            // Another overload. Any suffix will do, for LLVM puts it right when it reads the name.
            _ => declare(&mangled(&module.types, name, &[function_type]), None),
        }),
        None => None,
    }
}

pub(super) fn remove_debug_intrinsics(module: &mut Module) {
    let is_debug = |data: &GlobalData| {
        data.as_function()
            .and_then(|it| it.intrinsic)
            .is_some_and(Intrinsic::is_debug)
    };
    if module.globals.has_late_declarations() {
        module.globals.retain(|_, data| !is_debug(data));
    }
}
