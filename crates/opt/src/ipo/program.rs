//! A whole module, open for reading, with each function's calls.

use lindworm_analysis::Flow;
use lindworm_analysis::call_graph::{CallGraph, References};
use lindworm_ir::attributes::{AttributeKind, AttributeKinds};
use lindworm_ir::edit::Editor;
use lindworm_ir::{Global, Inst, Module, Opcode, Value};

use super::bottom_up;
use super::function_attrs::is_exact;
use crate::editing::is_optimizable;
use crate::support::frames::is_tied_to_return;

/// The attributes with which the callee does not get the very value that the caller passes.
pub const SPECIAL_PASSING: AttributeKinds = AttributeKinds::of(&[
    AttributeKind::ByVal,
    AttributeKind::InAlloca,
    AttributeKind::Preallocated,
    AttributeKind::SwiftError,
]);

/// A direct call or invoke that agrees with its callee.
#[derive(Clone, Copy)]
pub struct Site {
    pub caller: Global,
    pub call: Inst,
}

/// A function that passes may change, without its unreachable blocks.
pub struct Member<'m> {
    pub editor: Editor<'m>,
    pub flow: Flow,
    pub sites: Vec<Site>,
    /// Whether nothing but `sites` can call it.
    pub has_known_callers: bool,
    /// Whether callers may rely on its code.
    pub is_exact: bool,
    /// Whether it is in a cycle of direct calls.
    pub is_recursive: bool,
}

/// Copies of the bodies, so the module stays whole.
pub struct Program<'m> {
    pub module: &'m Module,
    members: Vec<Option<Box<Member<'m>>>>,
    /// The members, callees first.
    pub order: Vec<Global>,
}

impl<'m> Program<'m> {
    /// Takes linear time.
    pub fn open(module: &'m Module) -> Self {
        let mut program = Self {
            module,
            members: Vec::new(),
            order: Vec::new(),
        };
        let count = module.globals.id_count();
        program.members.resize_with(count, || None);
        let graph = CallGraph::new(module);
        for (function, is_recursive) in bottom_up(&graph) {
            if is_optimizable(module, function) {
                let member = Member::open(module, function, is_recursive);
                program.members[function.index()] = Some(Box::new(member));
                program.order.push(function);
            }
        }
        program.find_callers();
        program
    }

    fn find_callers(&mut self) {
        let (module, mut references) = (self.module, References::default());
        let (mut sites, mut named) = (Vec::new(), Vec::new());
        let found = &mut |global| named.push(global);
        for id in module.metadata.ids() {
            if let Some(constant) = module.metadata.constant(id) {
                references.in_value(module, constant.into(), found);
            }
        }
        for (caller, data) in module.globals.iter() {
            references.in_header(module, caller, found);
            let Some(Member { editor, .. }) = self.get(caller) else {
                if let Some(body) = data.body() {
                    references.in_body(module, body, found);
                }
                continue;
            };
            for call in editor.insts() {
                let callee = direct_callee(editor, call);
                sites.extend(callee.map(|callee| (callee, Site { caller, call })));
                for &operand in &editor.operands(call)[usize::from(callee.is_some())..] {
                    references.in_value(module, operand, found);
                }
            }
        }
        for (callee, site) in sites {
            if let Some(member) = &mut self.members[callee.index()] {
                member.sites.push(site);
            }
        }
        for global in named {
            if let Some(member) = &mut self.members[global.index()] {
                member.has_known_callers = false;
            }
        }
    }

    pub fn get(&self, function: Global) -> Option<&Member<'m>> {
        self.members.get(function.index())?.as_deref()
    }

    /// The members, callees first.
    pub fn members(&self) -> impl DoubleEndedIterator<Item = &Member<'m>> {
        self.order.iter().map(|&function| &self[function])
    }

    /// The same, to keep.
    pub fn into_members(mut self) -> impl Iterator<Item = Box<Member<'m>>> {
        let order = self.order.into_iter();
        order.filter_map(move |function| self.members[function.index()].take())
    }

    /// The function whose code says all that an instruction does, if it is such a call.
    #[inline]
    pub fn exact_callee(&self, editor: &Editor, inst: Inst) -> Option<Global> {
        let callee = direct_callee(editor, inst).filter(|_| editor.bundles(inst).is_empty())?;
        self.get(callee)?.is_exact.then_some(callee)
    }

    /// What a call passes for a parameter.
    pub fn passed(&self, site: Site, parameter: Inst) -> Value {
        let editor = &self[site.caller].editor;
        editor.operand(site.call, 1 + parameter.index())
    }

    /// Whether a `musttail` or deoptimizing call ties a function's signature to another's.
    pub fn has_tied_signature(&self, member: &Member) -> bool {
        let is_tied = |site: &Site| is_tied_to_return(&self[site.caller].editor, site.call);
        let mut insts = member.editor.insts();
        member.sites.iter().any(is_tied) || insts.any(|it| is_tied_to_return(&member.editor, it))
    }
}

impl<'m> std::ops::Index<Global> for Program<'m> {
    type Output = Member<'m>;

    fn index(&self, function: Global) -> &Member<'m> {
        self.get(function).expect("the function is open")
    }
}

impl<'m> Member<'m> {
    fn open(module: &'m Module, function: Global, is_recursive: bool) -> Self {
        let data = &module.globals[function];
        let body = data.body().expect("bodies are loaded").clone();
        let (mut editor, mut flow) = (Editor::open(module, function, body), Flow::default());
        flow.update(&mut editor);
        Self {
            editor,
            flow,
            sites: Vec::new(),
            has_known_callers: data.linkage.is_local(),
            is_exact: is_exact(module, function),
            is_recursive,
        }
    }

    /// The `ret`s.
    pub fn returns(&self) -> impl Iterator<Item = Inst> + '_ {
        let ends = self.editor.blocks().map(|it| self.editor.terminator(it));
        ends.filter(|&it| self.editor.opcode(it) == Opcode::Ret)
    }

    /// The operands of the `ret`s.
    pub fn results(&self) -> impl Iterator<Item = Value> + '_ {
        let operand = |ret| self.editor.operands(ret).first().copied();
        self.returns().filter_map(operand)
    }
}

/// The defined function that an instruction calls, if the two agree on how to pass everything.
#[inline]
pub fn direct_callee(editor: &Editor, inst: Inst) -> Option<Global> {
    if !matches!(editor.opcode(inst), Opcode::Call | Opcode::Invoke) {
        return None;
    }
    let (module, call) = (editor.module, editor.call(inst));
    let callee = editor.operand(inst, 0).as_global()?;
    let data = Some(&module.globals[callee]).filter(|it| !it.is_declaration())?;
    let (function, attributes) = (data.as_function()?, &module.attributes);
    let passing = |list, index| {
        let kinds = attributes.kinds(attributes.parameter(list, index));
        kinds.intersection(SPECIAL_PASSING)
    };
    let is_passed_alike =
        |index| passing(call.attributes, index) == passing(function.attributes, index);
    let is_special = |list| attributes.parameter_kinds(list).intersects(SPECIAL_PASSING);
    let is_tied = |tag| {
        matches!(
            module.text(tag),
            b"clang.arc.attachedcall" | b"preallocated"
        )
    };
    let agrees = call.function_type == data.value_type
        && call.convention == function.convention
        && !editor.bundles(inst).iter().any(|it| is_tied(it.tag))
        && (!is_special(call.attributes) && !is_special(function.attributes)
            || (0..call.argument_count as usize).all(is_passed_alike));
    agrees.then_some(callee)
}
