//! The ways to make a module smaller. None has to keep its meaning, or even keep it valid.

use std::ops::Range;

use lindworm_analysis::Flow;
use lindworm_ir::edit::Editor;
use lindworm_ir::{AttributeList, Definition, Inst, Linkage, Module, Opcode, Type, Value};
use lindworm_opt::Pipeline;

/// Numbers the places where a cut could be made, and says which are chosen.
pub struct Chooser {
    chosen: Range<usize>,
    seen: usize,
}

impl Chooser {
    pub fn new(chosen: Range<usize>) -> Self {
        Self { chosen, seen: 0 }
    }

    pub fn seen(&self) -> usize {
        self.seen
    }

    fn takes(&mut self) -> bool {
        self.seen += 1;
        self.chosen.contains(&(self.seen - 1))
    }
}

pub type Cut = fn(&mut Module, &mut Chooser);

/// Those that remove most come first.
pub const CUTS: [Cut; 9] = [
    |module, chooser| run_passes(module, chooser, &["strip", "globaldce"]),
    forget_definitions,
    |module, chooser| edit_each(module, |editor| decide_branches(editor, chooser, 0)),
    |module, chooser| edit_each(module, |editor| decide_branches(editor, chooser, 1)),
    |module, chooser| edit_each(module, |editor| remove_instructions(editor, chooser, zero)),
    |module, chooser| {
        edit_each(module, |editor| {
            remove_instructions(editor, chooser, an_operand)
        })
    },
    |module, chooser| {
        run_passes(
            module,
            chooser,
            &["dce", "simplifycfg<no-speculate-blocks>", "globaldce"],
        )
    },
    forget_attributes,
    |module, chooser| edit_each(module, |editor| forget_details(editor, chooser)),
];

fn run_passes(module: &mut Module, chooser: &mut Chooser, passes: &[&str]) {
    for pass in passes.iter().filter(|_| chooser.takes()) {
        let pipeline: Pipeline = pass.parse().expect("the table has it");
        pipeline
            .run(module, &mut Default::default(), &mut ())
            .expect("these passes cannot fail");
    }
}

fn forget_definitions(module: &mut Module, chooser: &mut Chooser) {
    for global in module.globals.ids().collect::<Vec<_>>() {
        let data = &mut module.globals[global];
        if data.is_declaration() || !chooser.takes() {
            continue;
        }
        (data.linkage, data.comdat) = (Linkage::External, None);
        data.metadata.clear();
        if let Some(variable) = data.as_variable_mut() {
            variable.initializer = None;
        } else if let Some(function) = data.as_function_mut() {
            (function.definition, function.personality) = (Definition::Declared, None);
        }
    }
    run_passes(module, &mut Chooser::new(0..1), &["globaldce"]);
}

fn forget_attributes(module: &mut Module, chooser: &mut Chooser) {
    for global in module.globals.ids().collect::<Vec<_>>() {
        if let Some(function) = module.globals[global].as_function_mut()
            && function.intrinsic.is_none()
            && function.attributes != AttributeList::EMPTY
            && chooser.takes()
        {
            function.attributes = AttributeList::EMPTY;
        }
    }
}

fn edit_each(module: &mut Module, mut change: impl FnMut(&mut Editor)) {
    for function in module.defined_functions().collect::<Vec<_>>() {
        let body = module.take_body(function).expect("bodies are loaded");
        let (mut editor, mut flow) = (Editor::open(module, function, *body), Flow::default());
        change(&mut editor);
        flow.update(&mut editor);
        let body = editor.finish();
        module.set_body(function, Box::new(body));
    }
}

/// Makes branches and switches go to their first or second destination.
fn decide_branches(editor: &mut Editor, chooser: &mut Chooser, way: usize) {
    for block in editor.blocks().collect::<Vec<_>>() {
        let (terminator, target) = (editor.terminator(block), editor.successors(block).nth(way));
        match (editor.opcode(terminator), target) {
            (Opcode::CondBr | Opcode::Switch, Some(target)) if chooser.takes() => {
                editor.branch_only_to(block, target)
            }
            (Opcode::Invoke, _) if chooser.takes() => editor.invoke_to_call(terminator),
            _ => {}
        }
    }
}

fn zero(editor: &Editor, inst: Inst) -> Option<Value> {
    let ty = if editor.ty(inst) == Type::VOID {
        Type::I1
    } else {
        editor.ty(inst)
    };
    Some(editor.module.zero(ty).into())
}

fn an_operand(editor: &Editor, inst: Inst) -> Option<Value> {
    let mut operands = editor.operands(inst).iter().copied();
    operands.find(|&operand| {
        operand.as_inst().is_some() && editor.value_type(operand) == editor.ty(inst)
    })
}

fn remove_instructions(
    editor: &mut Editor,
    chooser: &mut Chooser,
    stand_in: fn(&Editor, Inst) -> Option<Value>,
) {
    for inst in editor.insts().collect::<Vec<_>>() {
        let opcode = editor.opcode(inst);
        if let Some(value) = stand_in(editor, inst)
            .filter(|_| !opcode.is_terminator() && !opcode.is_pad() && chooser.takes())
        {
            editor.replace(inst, value);
        }
    }
}

/// Removes instructions' flags and metadata, and calls' attributes.
fn forget_details(editor: &mut Editor, chooser: &mut Chooser) {
    for inst in editor.insts().collect::<Vec<_>>() {
        let has_attributes =
            editor.opcode(inst).is_call() && editor.call(inst).attributes != AttributeList::EMPTY;
        let has_details = has_attributes
            || !editor.flags(inst).is_empty()
            || editor.attachments(inst).next().is_some();
        if has_details && chooser.takes() {
            editor.set_flags(inst, Default::default());
            editor.retain_attachments(inst, |_| false);
            if has_attributes {
                editor.call_mut(inst).attributes = AttributeList::EMPTY;
            }
        }
    }
}
