//! Refuses the managed pointers that a managed function holds in disguise over a safepoint: as an
//! integer, as a plain pointer, or as bytes that it copies through an untyped slot.
//!
//! This judges the input, since the optimizer does away with such slots. A function with neither
//! such a slot nor a cast of a managed pointer costs one look at each instruction.

use lindworm_analysis::Flow;
use lindworm_ir::edit::{Editor, Use};
use lindworm_ir::{
    Block, Body, Error, Global, Inst, InstTable, Module, Opcode, Operation, Result, gc,
};

use super::calls::is_safepoint;
use super::liveness::{Question, Sets, live_values};
use super::names::shown;
use super::{check, prepare, slots};
use crate::support::ssa;

/// Fails if a managed function hides a pointer from the collector, and uses it afterwards.
pub fn check_hidden_roots(module: &Module, function: Global, body: &Body) -> Result<()> {
    let has_bytes = has_untyped_slots(module, body);
    let has_casts = body.insts().any(|it| reveals_address(module, body, it));
    if !has_bytes && !has_casts {
        return Ok(());
    }
    let mut editor = Editor::open(module, function, body.clone());
    let safepoints = reachable_safepoints(&mut editor);
    let routes = [Route::Unchanged, Route::ToAccess];
    let message = if has_bytes && let [slot, ..] = slots::blind(&mut editor, &safepoints)[..] {
        format!(
            "{} holds a copy of other memory over a safepoint, but its type does not say whether \
             that has managed pointers; give it the type of what it holds, or an alignment of 1 \
             if that is only bytes",
            shown(&editor, slot)
        )
    } else if has_casts
        && let Some(address) = first_stale_address(&mut editor, &safepoints, &routes)
    {
        format!(
            "{} holds a managed object's address over a safepoint, and is used as a pointer \
             afterwards; keep the managed pointer, and cast it after the call",
            shown(&editor, address)
        )
    } else {
        return Ok(());
    };
    Err(Error::new(message).in_function(module.globals[function].name()))
}

/// The same for a module whose bodies are loaded, before passes that would leave no trace of it.
pub fn check_all_hidden_roots(module: &Module) -> Result<()> {
    managed_bodies(module)
        .try_for_each(|(function, body)| check_hidden_roots(module, function, body))
}

/// Has a module that passed the check pass it again, whatever passes have brought into view since.
pub fn vouch_for_roots(module: &mut Module) {
    let vouched = |(function, body)| Some((function, vouched(module, function, body)?));
    for (function, body) in Vec::from_iter(managed_bodies(module).filter_map(vouched)) {
        module.set_body(function, Box::new(body));
    }
}

/// A body whose copied slots say that they are only bytes, and whose tagged numbers go through
/// arithmetic again where theirs has cancelled out. Nothing, if it needs neither.
fn vouched(module: &Module, function: Global, body: &Body) -> Option<Body> {
    let has_casts = body.insts().any(|it| reveals_address(module, body, it));
    (has_casts || has_untyped_slots(module, body)).then_some(())?;
    let open = || {
        let mut editor = Editor::open(module, function, body.clone());
        let safepoints = reachable_safepoints(&mut editor);
        (editor, safepoints)
    };
    let has_bare_numbers = has_casts && {
        let (mut editor, safepoints) = open();
        first_stale_address(&mut editor, &safepoints, &[Route::Unchanged]).is_some()
    };
    let (mut editor, safepoints) = open();
    let blind = slots::blind(&mut editor, &safepoints);
    for &slot in &blind {
        let bytes = editor.allocation(slot).ty;
        editor.allocation_mut(slot).ty = module.types.literal_struct(&[bytes], false);
    }
    let is_tagging =
        |&it: &Inst| editor.opcode(it) == Opcode::IntToPtr && editor.ty(it) == gc::POINTER;
    for cast in Vec::from_iter(
        editor
            .insts()
            .filter(|it| has_bare_numbers && is_tagging(it)),
    ) {
        let number = editor.operand(cast, 0);
        let ty = editor.value_type(number);
        let operands = [number, module.zero(ty).into()];
        let same = editor.insert(cast, Operation::new(Opcode::Add, ty), &operands);
        editor.set_operand(cast, 0, same);
    }
    (has_bare_numbers || !blind.is_empty()).then(|| editor.finish())
}

fn managed_bodies(module: &Module) -> impl Iterator<Item = (Global, &Body)> {
    let managed = (module.defined_functions()).filter(|&it| gc::is_managed_function(module, it));
    managed.map(|it| (it, module.globals[it].body().expect("bodies are loaded")))
}

fn has_untyped_slots(module: &Module, body: &Body) -> bool {
    (body.insts()).any(|it| gc::is_untyped_slot(&module.types, body, it))
}

fn reachable_safepoints(editor: &mut Editor) -> Vec<Inst> {
    prepare::remove_unreachable_blocks(editor);
    Vec::from_iter(editor.insts().filter(|&it| is_safepoint(editor, it)))
}

/// Whether an instruction turns a managed pointer into an integer or a plain pointer.
fn reveals_address(module: &Module, body: &InstTable, inst: Inst) -> bool {
    gc::is_address_cast(module, body, inst) && !gc::is_managed(&module.types, body.ty(inst))
}

/// A value that is made of an object's address, lives over a safepoint, and then serves as a pointer.
///
/// Hashes and distances never do. Nor do the tagged numbers of a language, which go back to being
/// managed pointers only after arithmetic, and through which nothing is read.
fn first_stale_address(editor: &mut Editor, safepoints: &[Inst], routes: &[Route]) -> Option<Inst> {
    let is_variable =
        |&it: &Inst| editor.opcode(it) == Opcode::Alloca && ssa::is_promotable(editor, it);
    let variables = Vec::from_iter(editor.block_insts(Block::ENTRY).filter(is_variable));
    ssa::promote(editor, &mut Flow::default(), &variables);
    let flow = super::flow_of(editor);
    let (module, editor) = (editor.module, &*editor);
    let is_movable = check::movable_values(editor);
    let is_source = |&cast: &Inst| {
        let is_object =
            |it: Inst| is_movable[it.index()] && !gc::is_address_cast(module, editor, it);
        reveals_address(module, editor, cast)
            && editor.operand(cast, 0).as_inst().is_some_and(is_object)
    };
    let sources = Vec::from_iter(editor.insts().filter(is_source));
    let safepoints = Sets::from_iter(safepoints.iter().map(|&it| (it, Vec::new())));
    let stale = |route: Route| {
        let (is_tracked, is_user) = route.trace(editor, &sources);
        let question = Question {
            is_tracked: &is_tracked,
            safepoints: &safepoints,
            keeps_operands: false,
            is_user: &|inst| is_user[inst.index()],
        };
        live_values(editor, &flow, &question)
            .into_values()
            .flatten()
            .min()
    };
    routes.iter().copied().find_map(stale)
}

/// A way for an address to come to serve as a pointer again.
#[derive(Clone, Copy, PartialEq)]
enum Route {
    /// It becomes a managed pointer as it is.
    Unchanged,
    /// Memory is reached through it, perhaps after it has been masked or moved.
    ToAccess,
}

impl Route {
    fn passes_on(self, editor: &Editor, Use { user, position }: Use) -> bool {
        use Opcode::*;
        let other = || editor.operand(user, 1 - position).as_inst();
        match editor.opcode(user) {
            Phi | Freeze | BitCast | IntToPtr | PtrToInt | AddrSpaceCast => true,
            Select => position > 0,
            _ if self == Self::Unchanged => false,
            GetElementPtr => position == 0,
            Add | And | Or => true,
            Sub => {
                position == 0
                    && other().is_none_or(|it| !reveals_address(editor.module, editor, it))
            }
            _ => false,
        }
    }

    fn ends_at(self, editor: &Editor, Use { user, position }: Use) -> bool {
        let is_plain_pointer = || {
            let ty = editor.value_type(editor.operand(user, position));
            ty.is_pointer() && ty != gc::POINTER
        };
        match (self, editor.opcode(user)) {
            (Self::Unchanged, _) => {
                gc::is_address_cast(editor.module, editor, user) && editor.ty(user) == gc::POINTER
            }
            (_, Opcode::Load | Opcode::AtomicRmw | Opcode::CmpXchg) => position == 0,
            (_, Opcode::Store) => position == 1,
            (_, opcode) => opcode.is_call() && is_plain_pointer(),
        }
    }

    /// Indexed by instruction: whether it is a value on this route that no collector updates, and
    /// whether it is any step of the route.
    fn trace(self, editor: &Editor, sources: &[Inst]) -> (Vec<bool>, Vec<bool>) {
        let [mut is_reached, mut leads_on, mut is_step] =
            [(); 3].map(|()| vec![false; editor.inst_count()]);
        let (mut pending, mut last) = (sources.to_vec(), Vec::new());
        while let Some(value) = pending.pop() {
            if std::mem::replace(&mut is_reached[value.index()], true) {
                continue;
            }
            for operand in editor.uses(value) {
                if self.ends_at(editor, operand) {
                    is_step[operand.user.index()] = true;
                    last.push(value);
                } else if self.passes_on(editor, operand) {
                    pending.push(operand.user);
                }
            }
        }
        while let Some(value) = last.pop() {
            if std::mem::replace(&mut leads_on[value.index()], true) {
                continue;
            }
            is_step[value.index()] = true;
            for (position, operand) in editor.operands(value).iter().enumerate() {
                let passes = self.passes_on(
                    editor,
                    Use {
                        user: value,
                        position,
                    },
                );
                last.extend(
                    operand
                        .as_inst()
                        .filter(|it| passes && is_reached[it.index()]),
                );
            }
        }
        for (index, is_tracked) in leads_on.iter_mut().enumerate() {
            *is_tracked &=
                !gc::is_managed(&editor.module.types, editor.ty(Inst::from_index(index)));
        }
        (leads_on, is_step)
    }
}
