//! Turns a function's last calls of itself into jumps to its start.
//!
//! One integer operation that may be regrouped can stand between such a call and the return. Its
//! other operands are then gathered in an accumulator, which the real returns take in.

use lindworm_analysis::effects::{is_pure, is_speculatable};
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Flags, Inst, Opcode, Tail, Type, Value};

use crate::support::frames::is_tied_to_return;
use crate::support::scopes;

/// How many instructions may lie between a call and the end of its block.
const MAX_DISTANCE: usize = 8;

/// A last call, and the operation on its result.
struct Site {
    call: Inst,
    operation: Option<Inst>,
}

/// The function has no stack slots. Says whether it had such calls.
pub fn eliminate(editor: &mut Editor) -> bool {
    let mut sites: Vec<Site> = editor
        .blocks()
        .filter_map(|block| find_site(editor, block))
        .collect();
    let opcode = sites
        .iter()
        .find_map(|it| it.operation)
        .map(|it| editor.opcode(it));
    sites.retain(|site| {
        site.operation
            .is_none_or(|it| Some(editor.opcode(it)) == opcode)
    });
    let signature = editor
        .module
        .types
        .signature(editor.module.globals[editor.function].value_type);
    // No phi may take such a parameter.
    let has_swift_error = || {
        let kinds = editor.module.attributes.parameter_kinds(editor.attributes);
        kinds.contains(AttributeKind::SwiftError)
    };
    if sites.is_empty()
        || has_swift_error()
        || signature.variadic
        || editor.insts().any(|it| is_tied_to_return(editor, it))
    {
        return false;
    }
    // Scopes speak of one call of the function.
    scopes::drop_all(editor);
    let header = editor.split_block(editor.first_non_phi(Block::ENTRY));
    let mut phis: Vec<Inst> = editor
        .arguments()
        .map(|argument| carry(editor, header, argument))
        .collect();
    if let Some(opcode) = opcode {
        let identity = [(Opcode::Mul, 1), (Opcode::And, -1)]
            .into_iter()
            .find(|it| it.0 == opcode)
            .map_or(0, |it| it.1);
        let phi = editor.add_phi(header, signature.result);
        editor.add_incoming(
            phi,
            editor.module.int(signature.result, identity),
            Block::ENTRY,
        );
        phis.push(phi);
    }
    for site in &sites {
        jump_back(editor, site, header, &phis, opcode);
    }
    let returns = editor
        .blocks()
        .map(|it| editor.terminator(it))
        .filter(|&it| editor.opcode(it) == Opcode::Ret);
    for (ret, opcode) in returns
        .filter_map(|ret| Some((ret, opcode?)))
        .collect::<Vec<_>>()
    {
        let (result, so_far) = (editor.operand(ret, 0), phis[phis.len() - 1].into());
        let total = editor
            .at(ret)
            .binary(opcode, Flags::empty(), result, so_far);
        editor.set_operand(ret, 0, total);
    }
    true
}

fn carry(editor: &mut Editor, header: Block, argument: Inst) -> Inst {
    let phi = editor.add_phi(header, editor.ty(argument));
    editor.name_after(phi, argument, ".round");
    editor.replace_uses(argument, phi);
    editor.add_incoming(phi, argument, Block::ENTRY);
    phi
}

/// What the function returns, if it does so straight after a block: nothing, or one value.
fn returned_after(editor: &Editor, block: Block) -> Option<Option<Value>> {
    let next = editor.only_successor(block);
    let end = next.map_or(editor.terminator(block), |next| editor.first_non_phi(next));
    let result = editor
        .operands(editor.made_by(end.into(), Opcode::Ret)?)
        .first();
    Some(result.map(|&value| next.map_or(value, |next| editor.value_on_edge(value, block, next))))
}

fn find_site(editor: &Editor, block: Block) -> Option<Site> {
    let (module, end) = (editor.module, editor.terminator(block));
    let call = editor
        .preceding(end)
        .take(MAX_DISTANCE)
        .find(|&it| !is_pure(module, editor, it) || editor.opcode(it) == Opcode::Call)?;
    editor
        .made_by(call.into(), Opcode::Call)
        .filter(|&it| editor.operand(it, 0) == editor.function.into())?;
    let (site, function) = (editor.call(call), &module.globals[editor.function]);
    let agrees = site.function_type == function.value_type
        && site.convention == module.function(editor.function).convention;
    if !agrees || site.tail == Some(Tail::Never) || !editor.bundles(call).is_empty() {
        return None;
    }
    let result = returned_after(editor, block)?;
    let regroups = |&it: &Inst| {
        editor.opcode(it).is_int_binary()
            && editor.opcode(it).is_commutative()
            && Some(it.into()) == result
    };
    let operation = editor
        .only_user(call)
        .filter(regroups)
        .filter(|&it| editor.has_one_use(it));
    let is_passed_on = editor.ty(call) == Type::VOID
        || operation.is_some()
        || result == Some(call.into()) && editor.has_one_use(call);
    // What follows the call will run before what the call did.
    let mut rest = editor.following(call).take_while(|&it| it != end);
    (is_passed_on && rest.all(|it| is_speculatable(module, editor, it)))
        .then_some(Site { call, operation })
}

fn jump_back(
    editor: &mut Editor,
    site: &Site,
    header: Block,
    phis: &[Inst],
    opcode: Option<Opcode>,
) {
    let (block, location) = (editor.block_of(site.call), editor.location(site.call));
    let mut values = editor.call_parts(site.call).arguments.to_vec();
    editor.remove_terminator(block);
    if let Some(opcode) = opcode {
        let so_far = phis[phis.len() - 1].into();
        let other = site
            .operation
            .map(|it| editor.operand(it, usize::from(editor.operand(it, 0) == site.call.into())));
        values.push(other.map_or(so_far, |other| {
            editor
                .at(block)
                .located(location)
                .binary(opcode, Flags::empty(), other, so_far)
        }));
    }
    editor.at(block).located(location).br(header);
    for (&phi, value) in phis.iter().zip(values) {
        editor.add_incoming(phi, value, block);
    }
    for inst in site.operation.into_iter().chain([site.call]) {
        editor.remove(inst);
    }
}
