//! `mergefunc`: keeps one of the functions that have the same code.
//!
//! Each function is spelled as a string of numbers, callees first, so that callers of merged
//! functions come out alike too. Calls then go to the one that is kept. Every address stays
//! distinct: a function that is exported or named otherwise stays, and forwards. Linear time.

use lindworm_analysis::address::{element_offset, size_of};
use lindworm_analysis::call_graph::CallGraph;
use lindworm_ir::attributes::AttributeKind::{InAlloca, Preallocated, SwiftError};
use lindworm_ir::edit::Editor;
use lindworm_ir::metadata::NodeKind;
use lindworm_ir::{
    AttributeList, Bundle, Call, CallingConvention, Constant, Global, Inst, Linkage, Metadata,
    MetadataKind, Module, Opcode, Text, Type, Value,
};
use rustc_hash::FxHashMap;

use super::function_attrs::is_exact;
use super::{bottom_up, globaldce, new_function};
use crate::editing::is_optimizable;
use crate::support::frames::{is_tied_to_return, needs_own_frame};

/// All that decides what a function does.
#[derive(PartialEq, Eq, Hash)]
struct Spelling {
    signature: (Type, AttributeList, CallingConvention, u32),
    runtime: (Option<Text>, Option<Constant>),
    placement: [Option<Text>; 2],
    /// A call of a function with debug information needs a location, and so cannot be led to one.
    has_debug_info: bool,
    words: Vec<u64>,
    calls: Vec<Call>,
    bundles: Vec<Bundle>,
}

pub fn run(module: &mut Module) {
    let mut kept: FxHashMap<Spelling, Global> = FxHashMap::default();
    let (mut twins, mut forwarding) = (FxHashMap::default(), Vec::new());
    for (function, _) in bottom_up(&CallGraph::new(module)) {
        if !is_candidate(module, function) {
            continue;
        }
        let body = module.globals[function].body().expect("bodies are loaded");
        let editor = Editor::open(module, function, body.clone());
        let twin = *kept.entry(spell(&editor, &twins)).or_insert(function);
        if twin != function {
            twins.insert(function, twin);
            forwarding.extend(may_forward(&editor, twin).then_some((function, twin)));
            keep_shared_tags(module, twin, function);
        }
    }
    for function in module.defined_functions().collect::<Vec<_>>() {
        let mut body = module.take_body(function).expect("bodies are loaded");
        for inst in body.insts() {
            if body.opcode(inst).is_call() {
                let callee = &mut body.operands_mut(inst)[0];
                *callee = redirect(*callee, &twins);
            }
        }
        module.set_body(function, body);
    }
    for (function, twin) in forwarding {
        new_function::forward(module, function, twin);
    }
    globaldce::remove_unneeded(module, |global, _| twins.contains_key(&global));
}

fn is_type_tag(kind: MetadataKind) -> bool {
    matches!(kind, MetadataKind::TBAA | MetadataKind::TBAA_STRUCT)
}

/// Leaves the kept function only the type tags that its twin has too. Their instructions have the
/// same ids.
fn keep_shared_tags(module: &mut Module, kept: Global, twin: Global) {
    let mut body = module.take_body(kept).expect("bodies are loaded");
    let other = module.globals[twin].body().expect("bodies are loaded");
    body.attachments
        .retain(|it| !is_type_tag(it.kind) || other.attachment(it.inst, it.kind) == Some(it.node));
    module.set_body(kept, body);
}

fn redirect(callee: Value, twins: &FxHashMap<Global, Global>) -> Value {
    let twin = callee.as_global().and_then(|it| twins.get(&it));
    twin.map_or(callee, |&twin| twin.into())
}

/// A local member of a comdat may be thrown away with it, so others must not come to call it.
fn is_candidate(module: &Module, function: Global) -> bool {
    let (data, header) = (&module.globals[function], module.function(function));
    let is_odr = matches!(data.linkage, Linkage::LinkOnceOdr | Linkage::WeakOdr);
    (is_odr || is_exact(module, function))
        && !(data.linkage.is_local() && data.comdat.is_some())
        && header.prefix.or(header.prologue).is_none()
        && data.body().is_some_and(|body| body.labels.is_empty())
        && is_optimizable(module, function)
}

fn may_forward(editor: &Editor, twin: Global) -> bool {
    let (module, function) = (editor.module, editor.function);
    let (own, other) = (&module.globals[function], &module.globals[twin]);
    let kinds = module
        .attributes
        .parameter_kinds(module.function(function).attributes);
    // The linker may take each of the two from another module, so all must forward the same way.
    let is_ordered =
        is_exact(module, function) || is_exact(module, twin) || other.name() < own.name();
    let is_ordinary = matches!(
        module.function(function).convention,
        CallingConvention::C | CallingConvention::FAST | CallingConvention::COLD
    );
    is_ordered
        && is_ordinary
        && editor.size() > 2
        && !module.types.signature(own.value_type).variadic
        && ![InAlloca, Preallocated, SwiftError]
            .iter()
            .any(|&it| kinds.contains(it))
        && !editor
            .insts()
            .any(|it| needs_own_frame(editor, it) || is_tied_to_return(editor, it))
}

fn spell(editor: &Editor, twins: &FxHashMap<Global, Global>) -> Spelling {
    let (data, header) = (
        &editor.module.globals[editor.function],
        editor.module.function(editor.function),
    );
    let mut spelling = Spelling {
        signature: (
            data.value_type,
            header.attributes,
            header.convention,
            data.address_space,
        ),
        runtime: (header.collector, header.personality),
        placement: [data.section, data.partition],
        has_debug_info: data.subprogram().is_some(),
        words: Vec::new(),
        calls: Vec::new(),
        bundles: Vec::new(),
    };
    for inst in editor.insts() {
        spelling.add_inst(editor, inst, twins);
    }
    spelling
}

/// Ends a list of words. It is no id.
const END: u64 = u64::MAX;

impl Spelling {
    fn add_inst(&mut self, editor: &Editor, inst: Inst, twins: &FxHashMap<Global, Global>) {
        let (operation, mut operands) = (editor.operation(inst), editor.operands(inst));
        let head = operation.opcode as u64 | u64::from(operation.flags.bits()) << 8;
        self.words.push(head | u64::from(operation.ty.bits()) << 32);
        match operation.opcode {
            Opcode::GetElementPtr if self.add_offsets(editor, inst) => operands = &operands[..1],
            Opcode::Alloca => self.add_allocation(editor, inst),
            opcode if opcode.is_call() => {
                let is_recursive = operands[0] == editor.function.into();
                let callee = redirect(operands[0], twins).bits().into();
                let count = editor.bundles(inst).len() as u64;
                self.words
                    .extend([if is_recursive { END } else { callee }, count]);
                self.calls.push(*editor.call(inst));
                self.bundles.extend(editor.bundles(inst));
                operands = &operands[1..];
            }
            _ => self.words.push(operation.detail.bits().into()),
        }
        self.words.push(operands.len() as u64);
        self.words
            .extend(operands.iter().map(|it| u64::from(it.bits())));
        for (kind, node) in editor.attachments(inst) {
            self.add_attachment(editor.module, kind, node);
        }
        self.words.push(END);
    }

    /// An address by its strides and offset, whatever the types are called. Says if it could.
    fn add_offsets(&mut self, editor: &Editor, address: Inst) -> bool {
        let mut steps = Vec::new();
        let offset = element_offset(editor, address, |index, stride| {
            steps.extend([index.bits().into(), stride])
        });
        // Flags speak of each partial sum, so those must all lie between the base and the result.
        let is_forward = |&it: &Value| {
            editor
                .module
                .as_signed(it)
                .is_some_and(|it| (0..1 << 24).contains(&it))
        };
        let indices = &editor.operands(address)[1..];
        let offset = offset.filter(|_| indices.len() == 1 || indices.iter().all(is_forward));
        self.words.push(offset.map_or(END, |_| steps.len() as u64));
        self.words
            .extend(steps.into_iter().filter(|_| offset.is_some()));
        self.words.extend(offset.map(|it| it as u64));
        offset.is_some()
    }

    /// A slot by its size, unless a collector needs its type.
    fn add_allocation(&mut self, editor: &Editor, slot: Inst) {
        let allocation = editor.allocation(slot);
        let size = size_of(editor.module, allocation.ty).filter(|_| self.runtime.0.is_none());
        let extent = size.map_or([END, allocation.ty.bits().into()], |size| [0, size]);
        self.words.extend(extent);
        self.words
            .extend([allocation.align.bytes(), allocation.swift_error.into()]);
    }

    /// Each loop has a node of its own, so its hints count. Debug information and type tags do not.
    fn add_attachment(&mut self, module: &Module, kind: MetadataKind, node: Metadata) {
        let word = |node: Metadata| (kind.index() as u64) << 32 | u64::from(node.index());
        let is_hint = |&it: &Metadata| module.metadata.node_of(it, NodeKind::Location).is_none();
        match kind {
            _ if kind == MetadataKind::ASSIGN_ID || is_type_tag(kind) => {}
            MetadataKind::LOOP => {
                let operands = module.metadata.operands(node).iter().skip(1).flatten();
                self.words
                    .extend(operands.copied().filter(is_hint).map(word));
            }
            _ => self.words.push(word(node)),
        }
    }
}
