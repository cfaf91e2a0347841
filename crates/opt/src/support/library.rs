//! What the C and C++ libraries' functions are known to do, and `inferattrs`, which says so in
//! attributes.

use lindworm_analysis::effects::CallFacts;
use lindworm_ir::attributes::{
    Attribute, AttributeKind, MemoryAccess, MemoryEffects, MemoryLocation,
};
use lindworm_ir::edit::Editor;
use lindworm_ir::{AttributeList, Global, Inst, Intrinsic, Module, Type};

/// The functions for which `instcombine` has rules.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Routine {
    StringLength,
    StringCompare,
    Compare,
    Transfer(Intrinsic),
    /// The same, with the size of the destination as its last argument.
    CheckedTransfer(Intrinsic),
    Magnitude,
    IsDigit,
    Allocate,
    Release,
    Other,
}

/// What a function does to memory.
#[derive(Clone, Copy)]
enum Habit {
    /// It reads through its pointers, and keeps none.
    Reads,
    /// The same, but it returns a pointer into its first.
    Searches,
    /// It writes through its first pointer, which it returns.
    Fills,
    Allocates,
    Frees,
    /// It may set `errno`.
    Computes,
    /// A program may replace it, or it may stop the program.
    Unknown,
}

/// A function's kind, habit, and signature as a letter for the result and for each parameter.
fn row(name: &[u8]) -> Option<(Routine, Habit, &'static [u8])> {
    use {Habit::*, Routine::*};
    Some(match name {
        b"strlen" => (StringLength, Reads, b"lp"),
        b"strnlen" => (Other, Reads, b"lpl"),
        b"strspn" | b"strcspn" => (Other, Reads, b"lpp"),
        b"strcmp" => (StringCompare, Reads, b"ipp"),
        b"strncmp" => (Other, Reads, b"ippl"),
        b"memcmp" | b"bcmp" => (Compare, Reads, b"ippl"),
        b"memchr" => (Other, Searches, b"ppil"),
        b"strchr" | b"strrchr" => (Other, Searches, b"ppi"),
        b"memcpy" => (Transfer(Intrinsic::MemCpy), Fills, b"pppl"),
        b"memmove" => (Transfer(Intrinsic::MemMove), Fills, b"pppl"),
        b"memset" => (Transfer(Intrinsic::MemSet), Fills, b"ppil"),
        b"__memcpy_chk" => (CheckedTransfer(Intrinsic::MemCpy), Unknown, b"pppll"),
        b"__memmove_chk" => (CheckedTransfer(Intrinsic::MemMove), Unknown, b"pppll"),
        b"__memset_chk" => (CheckedTransfer(Intrinsic::MemSet), Unknown, b"ppill"),
        b"strcpy" => (Other, Fills, b"ppp"),
        b"isdigit" => (IsDigit, Unknown, b"ii"),
        b"abs" => (Magnitude, Computes, b"ii"),
        b"labs" | b"llabs" => (Magnitude, Computes, b"ll"),
        b"malloc" => (Allocate, Allocates, b"pl"),
        b"calloc" => (Allocate, Allocates, b"pll"),
        b"free" => (Release, Frees, b"vp"),
        b"_Znwm" | b"_Znam" => (Allocate, Unknown, b"pl"),
        b"_ZdlPv" | b"_ZdaPv" => (Release, Unknown, b"vp"),
        b"_ZdlPvm" | b"_ZdaPvm" => (Release, Unknown, b"vpl"),
        b"sqrt" | b"sin" | b"cos" | b"tan" | b"exp" | b"log" | b"log2" | b"log10" => {
            (Other, Computes, b"dd")
        }
        b"pow" | b"fmod" | b"atan2" => (Other, Computes, b"ddd"),
        b"sqrtf" | b"sinf" | b"cosf" | b"expf" | b"logf" => (Other, Computes, b"ff"),
        _ => return None,
    })
}

/// The row of a declaration that has a library function's name and signature.
fn recognize(module: &Module, function: Global) -> Option<(Routine, Habit)> {
    let data = &module.globals[function];
    // Apple's headers give `isdigit` a body, which looks in a table.
    let is_librarys = |routine| {
        data.is_declaration()
            || routine == Routine::IsDigit
                && data.linkage == lindworm_ir::Linkage::AvailableExternally
    };
    let (routine, habit, letters) = row(data.name()).filter(|it| is_librarys(it.0))?;
    let signature = data
        .as_function()
        .map(|_| module.types.signature(data.value_type))?;
    let letter = |ty: &Type| match *ty {
        Type::VOID => b'v',
        Type::PTR => b'p',
        Type::I32 => b'i',
        Type::I64 => b'l',
        Type::FLOAT => b'f',
        Type::DOUBLE => b'd',
        _ => b'?',
    };
    let types = std::iter::once(&signature.result).chain(&signature.parameters);
    (!signature.variadic && types.map(letter).eq(letters.iter().copied()))
        .then_some((routine, habit))
}

/// Whether a function is one of the libraries' allocators.
pub fn is_allocator(module: &Module, function: Global) -> bool {
    recognize(module, function).is_some_and(|it| it.0 == Routine::Allocate)
}

/// Whether a function asks that calls from it mean no more than they say.
fn forbids_builtins(module: &Module, attributes: AttributeList) -> bool {
    let set = module.attributes.function(attributes);
    let mut keys = module
        .attributes
        .members(set)
        .iter()
        .filter_map(Attribute::key);
    keys.any(|key| key.starts_with(b"no-builtin"))
}

/// Whether a function's own code may become a call of the C library. It may not in a function that
/// could be the one called, nor where a collector has to see each access.
pub fn may_call_library(editor: &Editor) -> bool {
    let (module, function) = (editor.module, editor.function);
    !forbids_builtins(module, editor.attributes)
        && row(module.globals[function].name()).is_none()
        && module.function(function).collector.is_none()
}

/// The library function that a call may be taken for.
pub fn called_routine(editor: &Editor, call: Inst) -> Option<Routine> {
    let (module, callee) = (editor.module, editor.operand(call, 0).as_global()?);
    let (routine, _) = recognize(module, callee)?;
    let facts = CallFacts::of(module, editor, call);
    let is_plain = editor.call(call).function_type == module.globals[callee].value_type
        && editor.call(call).tail != Some(lindworm_ir::Tail::Must)
        && editor.bundles(call).is_empty();
    let is_allowed = facts.has(AttributeKind::Builtin) || !facts.has(AttributeKind::NoBuiltin);
    (is_plain && is_allowed && !forbids_builtins(module, editor.attributes)).then_some(routine)
}

pub fn infer_attributes(module: &mut Module) {
    if module
        .defined_functions()
        .any(|function| forbids_builtins(module, module.function(function).attributes))
    {
        return;
    }
    for function in module.globals.ids().collect::<Vec<_>>() {
        if let Some((_, habit)) = recognize(module, function)
            && !module.attributes.function_has(
                module.function(function).attributes,
                AttributeKind::NoBuiltin,
            )
        {
            describe(module, function, habit);
        }
    }
}

fn describe(module: &mut Module, function: Global, habit: Habit) {
    let only = MemoryEffects::only;
    let errno = MemoryEffects::NONE.with(MemoryLocation::Errno, MemoryAccess::WRITE);
    let (memory, first_uncaptured) = match habit {
        Habit::Reads => (
            only(MemoryLocation::Argument).intersection(MemoryEffects::READ),
            0,
        ),
        Habit::Searches => (
            only(MemoryLocation::Argument).intersection(MemoryEffects::READ),
            1,
        ),
        Habit::Fills => (only(MemoryLocation::Argument), 1),
        Habit::Allocates => (only(MemoryLocation::Inaccessible).union(errno), 0),
        Habit::Frees => (
            only(MemoryLocation::Inaccessible).union(only(MemoryLocation::Argument)),
            0,
        ),
        Habit::Computes => (errno, 0),
        Habit::Unknown => return,
    };
    let (attributes, mut list) = (&module.attributes, module.function(function).attributes);
    let set = attributes.function(list);
    let memory = Attribute::Int(
        AttributeKind::Memory,
        memory.intersection(attributes.memory(set)).0,
    );
    let facts = [
        memory,
        AttributeKind::NoUnwind.into(),
        AttributeKind::WillReturn.into(),
    ];
    list = attributes.with_function(list, attributes.with(set, facts));
    if matches!(habit, Habit::Allocates) {
        list = attributes.with_result(
            list,
            attributes.with(attributes.result(list), [AttributeKind::NoAlias.into()]),
        );
    }
    let parameters = module
        .types
        .signature(module.globals[function].value_type)
        .parameters
        .iter()
        .enumerate();
    for (index, _) in parameters
        .skip(first_uncaptured)
        .filter(|it| it.1.is_pointer())
    {
        let set = attributes.with(
            attributes.parameter(list, index),
            [Attribute::Int(AttributeKind::Captures, 0)],
        );
        list = attributes.with_parameter(list, index, set);
    }
    module.function_mut(function).attributes = list;
}
