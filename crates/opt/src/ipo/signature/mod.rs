//! The one rewriter of signatures, for out-argument packing, `argpromotion` and `deadargelim`.
//!
//! A pass decides on a [`Plan`] for each function. All plans are then carried out together, so a
//! function is opened once however many of its callees change.

mod accesses;
mod callee;
mod caller;

use lindworm_ir::attributes::AttributeKind::{self, *};
use lindworm_ir::attributes::{Attribute, MemoryLocation};
use lindworm_ir::edit::Editor;
use lindworm_ir::{
    Align, AttributeList, AttributeSet, CallingConvention, Definition, Function, Global,
    GlobalData, GlobalKind, Linkage, MetadataKind, Module, Type,
};
use rustc_hash::FxHashMap;

pub use accesses::{Access, accesses, pieces};

use super::new_function::{self, Names};
use super::program::{Member, Program};
use crate::editing::is_optimizable;

/// A value at a constant distance from a pointer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Piece {
    pub offset: i64,
    pub ty: Type,
    pub align: Align,
}

/// What becomes of a parameter.
#[derive(Clone, PartialEq, Eq)]
pub enum Passing {
    Kept,
    /// Nothing that is needed uses it, but for the stores of [`Plan::outputs`].
    Dropped,
    /// The function only loads these through it, and now its callers do.
    Loaded(Vec<Piece>),
}

/// A function's new signature.
pub struct Plan {
    pub function: Global,
    pub parameters: Vec<Passing>,
    /// If not, nothing that is needed uses the result.
    pub keeps_result: bool,
    /// What is returned and no longer stored through a parameter, in the order of the callers' stores.
    pub outputs: Vec<(usize, Piece)>,
    /// Whether the symbol has to stay as it is, around a private body.
    pub needs_wrapper: bool,
}

impl Plan {
    /// A plan that changes nothing yet.
    pub fn new(member: &Member) -> Self {
        Self {
            function: member.editor.function,
            parameters: vec![Passing::Kept; member.editor.argument_count()],
            keeps_result: true,
            outputs: Vec::new(),
            needs_wrapper: !member.has_known_callers,
        }
    }

    pub fn changes_something(&self) -> bool {
        !self.keeps_result || self.parameters.iter().any(|it| *it != Passing::Kept)
    }

    fn changes_result(&self) -> bool {
        !self.keeps_result || !self.outputs.is_empty()
    }

    fn function_type(&self, module: &Module) -> Type {
        let old = module
            .types
            .signature(module.globals[self.function].value_type);
        let mut parameters = Vec::new();
        for (passing, &ty) in self.parameters.iter().zip(&old.parameters) {
            match passing {
                Passing::Kept => parameters.push(ty),
                Passing::Dropped => {}
                Passing::Loaded(pieces) => parameters.extend(pieces.iter().map(|it| it.ty)),
            }
        }
        let kept = Some(old.result).filter(|&ty| self.keeps_result && ty != Type::VOID);
        let outputs = self.outputs.iter().map(|it| it.1.ty);
        let fields: Vec<Type> = kept.into_iter().chain(outputs).collect();
        let result = match self.outputs.is_empty() {
            true => kept.unwrap_or(Type::VOID),
            false => module.types.literal_struct(&fields, false),
        };
        module.types.function(result, &parameters, false)
    }

    /// The attributes of the function, or of a call of it, after the change.
    fn attributes(&self, module: &Module, list: AttributeList) -> AttributeList {
        let store = &module.attributes;
        let (mut parameters, mut positions, mut passes_pointer) = (Vec::new(), Vec::new(), false);
        for (index, passing) in self.parameters.iter().enumerate() {
            positions.push((*passing == Passing::Kept).then_some(parameters.len() as u64));
            let set = store.parameter(list, index);
            match passing {
                Passing::Kept if self.changes_result() => {
                    parameters.push(store.without(set, Returned));
                }
                Passing::Kept => parameters.push(set),
                Passing::Dropped => {}
                Passing::Loaded(pieces) => {
                    parameters.extend(pieces.iter().map(|_| AttributeSet::EMPTY));
                    passes_pointer |= pieces.iter().any(|it| it.ty.is_pointer());
                }
            }
        }
        let renumber = |attribute: &Attribute| match *attribute {
            Attribute::Int(AllocSize, packed) => {
                let new = |old: u64| *positions.get(old as usize)?;
                let count = packed & u64::from(u32::MAX);
                let count = if count == u32::MAX.into() {
                    count
                } else {
                    new(count)?
                };
                Some(Attribute::Int(AllocSize, new(packed >> 32)? << 32 | count))
            }
            Attribute::Int(AllocKind, _) => None,
            // What a loaded pointer leads to was other memory, and is now an argument's.
            Attribute::Int(Memory, _) if passes_pointer => {
                let memory = store.memory(store.function(list));
                let access = memory.at(MemoryLocation::Argument) | memory.at(MemoryLocation::Other);
                Some(Attribute::Int(
                    Memory,
                    memory.with(MemoryLocation::Argument, access).0,
                ))
            }
            _ => Some(attribute.clone()),
        };
        let own = store
            .members(store.function(list))
            .iter()
            .filter_map(renumber);
        let result = (!self.changes_result()).then(|| store.result(list));
        store.list(store.set(own), result.unwrap_or_default(), &parameters)
    }
}

const FIXED_PARAMETERS: [(AttributeKind, &str); 6] = [
    (InAlloca, "it has an inalloca parameter"),
    (Preallocated, "it has a preallocated parameter"),
    (Nest, "it has a nest parameter"),
    (SwiftError, "it has a swifterror parameter"),
    (SwiftSelf, "it has a swiftself parameter"),
    (SwiftAsync, "it has a swiftasync parameter"),
];

/// The conventions under which any signature is possible. Those of entry points are not among them.
const FREE_CONVENTIONS: [CallingConvention; 7] = [
    CallingConvention::C,
    CallingConvention::FAST,
    CallingConvention::COLD,
    CallingConvention::X86_64_SYSV,
    CallingConvention(72),  // ptx_device
    CallingConvention(75),  // spir_func
    CallingConvention(100), // amdgpu_gfx
];

/// What keeps a function's body from having another signature, whoever calls it.
pub fn obstacle(program: &Program, member: &Member) -> Option<&'static str> {
    let (module, editor) = (program.module, &member.editor);
    let (data, function) = (
        &module.globals[editor.function],
        module.function(editor.function),
    );
    let kinds = module.attributes.parameter_kinds(function.attributes);
    let returns_twice = module
        .attributes
        .function_has(function.attributes, ReturnsTwice);
    Some(match () {
        () if module.types.signature(data.value_type).variadic => "it is variadic",
        () if !FREE_CONVENTIONS.contains(&function.convention) => "its convention is special",
        () if program.has_tied_signature(member) => "it makes or receives a musttail call",
        () if data
            .metadata
            .iter()
            .any(|it| it.0 == MetadataKind::CALLBACK) =>
        {
            "it has callbacks"
        }
        () if function.prologue.is_some() => "it has prologue data",
        () if returns_twice => "it returns twice",
        () if editor.blocks().any(|it| editor.has_label(it)) => "it takes the address of a block",
        () => FIXED_PARAMETERS.iter().find(|it| kinds.contains(it.0))?.1,
    })
}

/// A plan as the rewriting of calls needs it.
struct Change {
    plan: Plan,
    function_type: Type,
}

/// Carries out plans for functions that have no [`obstacle`].
pub fn rewrite(module: &mut Module, plans: Vec<Plan>) {
    let (mut changes, mut by_callee) = (Vec::new(), FxHashMap::default());
    let mut names = Names::default();
    for mut plan in plans {
        by_callee.insert(plan.function, changes.len());
        if plan.needs_wrapper {
            plan.function = wrap(module, plan.function, &mut names);
            by_callee.insert(plan.function, changes.len());
        }
        let function_type = plan.function_type(module);
        changes.push(Change {
            plan,
            function_type,
        });
    }
    let change_of = |function: Global| by_callee.get(&function).map(|&index| &changes[index]);
    for function in module.defined_functions().collect::<Vec<_>>() {
        let own = change_of(function).filter(|it| it.plan.function == function);
        let body = module.globals[function].body().expect("bodies are loaded");
        let mut named = body.operand_pool().iter().filter_map(|it| it.as_global());
        let is_affected = own.is_some() || named.any(|it| change_of(it).is_some());
        if is_affected && is_optimizable(module, function) {
            let body = module.take_body(function).expect("bodies are loaded");
            let body = rewrite_body(Editor::open(module, function, *body), own, change_of);
            module.set_body(function, Box::new(body));
        }
    }
    for Change {
        plan,
        function_type,
    } in changes
    {
        let attributes = plan.attributes(module, module.function(plan.function).attributes);
        module.function_mut(plan.function).attributes = attributes;
        module.globals[plan.function].value_type = function_type;
    }
}

fn rewrite_body<'a>(
    mut editor: Editor,
    own: Option<&Change>,
    change_of: impl Fn(Global) -> Option<&'a Change>,
) -> lindworm_ir::Body {
    let mut flow = lindworm_analysis::Flow::default();
    flow.update(&mut editor);
    for call in editor.insts().collect::<Vec<_>>() {
        if let Some(change) = super::program::direct_callee(&editor, call).and_then(&change_of) {
            caller::rewrite_call(&mut editor, call, change);
        }
    }
    match own {
        Some(change) => callee::rewrite_body(&mut editor, &mut flow, change),
        None => {
            crate::support::dead_code::remove_unneeded(&mut editor);
            editor.finish()
        }
    }
}

/// Moves a function's body to a new private function, which it then calls.
fn wrap(module: &mut Module, function: Global, names: &mut Names) -> Global {
    let body = module.take_body(function).expect("bodies are loaded");
    let (outer, name) = (
        &module.globals[function],
        names.fresh(module, function, b"packed"),
    );
    let kind = GlobalKind::Function(Function {
        definition: Definition::Loaded(body),
        prefix: None,
        ..module.function(function).clone()
    });
    let mut data = GlobalData::new(&name, outer.value_type, kind);
    (data.linkage, data.address_space) = (Linkage::Private, outer.address_space);
    (data.section, data.partition) = (outer.section, outer.partition);
    data.metadata
        .extend(outer.subprogram().map(|it| (MetadataKind::DBG, it)));
    let inner = module.globals.reserve();
    new_function::define(module, inner, data);
    new_function::forward(module, function, inner);
    inner
}
