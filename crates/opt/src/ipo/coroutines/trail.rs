//! Where the addresses within a slot go, through a front end's variables and into its functions.

use lindworm_analysis::effects::CallFacts;
use lindworm_analysis::escape::captured_by;
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::edit::{Editor, Use};
use lindworm_ir::{Block, Global, GlobalKind, Inst, Opcode};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::support::ssa::{is_lifetime_marker, is_promotable};

/// How many parameters an address is followed into.
const MAX_PARAMETERS: usize = 32;

/// What is done with an address, and with those that are computed from it.
#[derive(Default)]
pub struct Trail {
    /// Their users, also once they have been in a variable.
    pub users: FxHashSet<Inst>,
    /// Those that put one in a variable, each with that variable.
    pub assignments: Vec<(Inst, Inst)>,
    /// The blocks in which one is put in other memory, is returned, or becomes another kind of value.
    pub losses: Vec<Block>,
    /// The arguments that a callee may keep or return, for all that attributes say.
    pub loans: Vec<Use>,
}

impl Trail {
    pub fn of(editor: &Editor, first: Inst) -> Self {
        use Opcode::*;
        let (mut trail, mut pending) = (Self::default(), vec![first]);
        let mut is_variable = FxHashMap::default();
        while let Some(address) = pending.pop() {
            for by @ Use { user, position } in editor.uses(address) {
                let (is_new, block) = (trail.users.insert(user), editor.block_of(user));
                match (editor.opcode(user), position) {
                    (GetElementPtr | BitCast | AddrSpaceCast | Freeze | Phi | Select, _) => {
                        pending.extend(is_new.then_some(user))
                    }
                    (Load | ICmp, _) | (Store, 1) | (AtomicRmw | CmpXchg, 0) => {}
                    (Call | Invoke | CallBr, _) => {
                        trail.loans.extend(may_keep(editor, by).then_some(by))
                    }
                    (Store, _) => {
                        let place = editor.made_by(editor.operand(user, 1), Alloca);
                        let variable = place.filter(|&place| {
                            *is_variable.entry(place).or_insert_with(|| {
                                let loads =
                                    editor.users(place).filter(|&it| editor.opcode(it) == Load);
                                is_promotable(editor, place)
                                    .then(|| pending.extend(loads))
                                    .is_some()
                            })
                        });
                        match variable {
                            Some(variable) => trail.assignments.push((user, variable)),
                            None => trail.losses.push(block),
                        }
                    }
                    _ => trail.losses.push(block),
                }
            }
        }
        trail
    }
}

/// Whether a use is an argument that its call's attributes allow to be kept or returned.
fn may_keep(editor: &Editor, Use { user, position }: Use) -> bool {
    let facts = CallFacts::of(editor.module, editor, user);
    !is_lifetime_marker(editor, user)
        && (1..=editor.call_parts(user).arguments.len()).contains(&position)
        && !captured_by(editor, &facts, position - 1).is_empty()
}

/// Whether the code of the callees shows that none of some loans outlasts its call.
pub fn are_given_back(editor: &Editor, loans: impl Iterator<Item = Use>) -> bool {
    let module = editor.module;
    let parameters = loans.map(|loan| parameter(editor, loan));
    let Some(mut pending) = parameters.collect::<Option<Vec<_>>>() else {
        return false;
    };
    let mut followed = FxHashSet::default();
    while let Some((callee, argument)) = pending.pop() {
        if !followed.insert((callee, argument)) {
            continue;
        }
        let body = module.globals[callee].body().expect("it is defined");
        let editor = Editor::open(module, callee, body.clone());
        let trail = Trail::of(&editor, argument);
        let onward = trail.loans.iter().map(|&loan| parameter(&editor, loan));
        match onward.collect::<Option<Vec<_>>>() {
            Some(onward) if trail.losses.is_empty() && followed.len() <= MAX_PARAMETERS => {
                pending.extend(onward)
            }
            _ => return false,
        }
    }
    true
}

/// The callee and the parameter that an argument goes to, if its body shows all that becomes of that.
fn parameter(editor: &Editor, Use { user, position }: Use) -> Option<(Global, Inst)> {
    let (module, named) = (editor.module, editor.operand(user, 0).as_global()?);
    let callee = match module.globals[named].kind {
        GlobalKind::Alias(target) if !module.is_interposable(named) => target.as_global()?,
        _ => named,
    };
    let (data, facts) = (&module.globals[callee], CallFacts::of(module, editor, user));
    let is_plain = data.value_type == editor.call(user).function_type
        && !module.is_interposable(callee)
        && !facts.has(AttributeKind::Naked)
        && !facts.has(AttributeKind::PresplitCoroutine);
    let argument = data.body()?.arguments().nth(position - 1)?;
    is_plain.then_some((callee, argument))
}
