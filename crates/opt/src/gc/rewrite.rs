//! `rewrite-statepoints-for-gc`: makes each call that may reach the collector a statepoint, which
//! lists the managed pointers that are live and gives each a new value.
//!
//! The time follows the size of the output, and the number of pointers that are live in each block.

use lindworm_ir::edit::Editor;
use lindworm_ir::{Body, Error, Global, Inst, Intrinsic, Module, Opcode, Result, Tail, Value, gc};
use rustc_hash::FxHashMap;

use super::bases::Bases;
use super::calls::{is_safepoint, may_collect, stated};
use super::emit::{Emitter, distance};
use super::liveness::{Question, Sets, live_values};
use super::names::{Names, shown};
use super::rematerialize::Policy;
use super::{aggregates, flow_of, prepare, rematerialize, repair, slots, strip};
use crate::Parameters;

/// The pointers that the safepoints of a function have to relocate.
pub struct Roots {
    /// In layout order.
    pub safepoints: Vec<Inst>,
    /// For each of those, the pointers that are live, with their bases among them.
    pub live: Vec<Vec<Inst>>,
    pub bases: FxHashMap<Inst, Value>,
    /// The pointers in the order in which their bases were found.
    pub order: Vec<Inst>,
}

pub fn rewrite_statepoints(module: &mut Module, parameters: &Parameters) -> Result<()> {
    let threshold = super::number(
        parameters,
        "rematerialization-threshold",
        rematerialize::DEFAULT_THRESHOLD,
    )?;
    let managed = module
        .defined_functions()
        .filter(|&it| gc::is_managed_function(module, it));
    let mut has_changed = false;
    for function in Vec::from_iter(managed) {
        let body = module.take_body(function).expect("bodies are loaded");
        let mut editor = Editor::open(module, function, *body);
        let mut names = Names::of(&editor);
        let outcome = rewrite(
            &mut editor,
            &mut names,
            Policy {
                threshold,
                are_offsets_free: false,
            },
        );
        has_changed |=
            outcome.map_err(|error| error.in_function(module.globals[function].name()))?;
        let body = editor.finish();
        module.set_body(function, Box::new(body));
    }
    if has_changed {
        strip::strip_stale_facts(module);
    }
    Ok(())
}

/// The body to compile for a managed function, unless its own already has statepoints.
pub fn with_statepoints(module: &Module, function: Global, body: &Body) -> Result<Option<Body>> {
    if body
        .insts()
        .any(|inst| gc::is_statepoint(module, body, inst))
    {
        return Ok(None);
    }
    let mut editor = Editor::open(module, function, body.clone());
    let outcome = rewrite(
        &mut editor,
        &mut Names::default(),
        Policy {
            threshold: rematerialize::DEFAULT_THRESHOLD,
            are_offsets_free: true,
        },
    );
    outcome.map_err(|error| error.in_function(module.globals[function].name()))?;
    Ok(Some(editor.finish()))
}

/// False if the function has nothing to rewrite.
fn rewrite(editor: &mut Editor, names: &mut Names, policy: Policy) -> Result<bool> {
    prepare::remove_unreachable_blocks(editor);
    check_tail_calls(editor)?;
    let safepoints = Vec::from_iter(editor.insts().filter(|&it| is_safepoint(editor, it)));
    let is_query = |&inst: &Inst| {
        matches!(
            editor.intrinsic(inst),
            Some(Intrinsic::GcGetPointerBase | Intrinsic::GcGetPointerOffset)
        )
    };
    let queries = Vec::from_iter(editor.insts().filter(is_query));
    if safepoints.is_empty() && queries.is_empty() {
        return Ok(false);
    }
    if editor
        .insts()
        .any(|it| editor.intrinsic(it) == Some(Intrinsic::GcRelocate))
    {
        return Err(Error::new(
            "it has both relocations and calls that are no statepoints",
        ));
    }
    let mut types = gc::ManagedTypes::default();
    let mut is_isolated = |&inst: &Inst| {
        let ty = editor.ty(inst);
        editor.opcode(inst) == Opcode::Invoke
            && (is_safepoint(editor, inst) || types.holds(&editor.module.types, ty))
    };
    let invokes = Vec::from_iter(editor.insts().filter(|it| is_isolated(it)));
    let mut jumps = editor
        .insts()
        .filter(|&it| editor.opcode(it) == Opcode::CallBr);
    if jumps.any(|it| types.holds(&editor.module.types, editor.ty(it))) {
        return Err(Error::unsupported(
            "a `callbr` that gives a managed pointer",
        ));
    }
    drop(jumps);
    slots::promote(editor, &mut types);
    prepare::simplify(editor, names);
    prepare::isolate_successors(editor, names, &invokes)?;
    aggregates::take_apart(editor, &safepoints, &mut types);
    let slots = slots::record(editor, &safepoints, &mut types)?;

    let mut bases = answer_queries(editor, names, &queries);
    let mut roots = find_roots(editor, names, &mut bases, safepoints, &mut types)?;
    rematerialize::move_to_uses(editor, names, &mut roots, policy);
    let versions =
        rematerialize::copy_after_safepoints(editor, names, &mut roots, policy.threshold);
    let mut emitter = Emitter {
        editor,
        names,
        bases: &roots.bases,
        versions,
        replaced: Vec::new(),
        carriers: FxHashMap::default(),
        declared: FxHashMap::default(),
    };
    for ((&safepoint, live), slots) in roots.safepoints.iter().zip(&roots.live).zip(&slots) {
        emitter.emit(safepoint, live, slots)?;
    }
    let Emitter {
        versions, replaced, ..
    } = emitter;
    let results = remove_calls(editor, &replaced);
    let current = |pointer| results.get(&pointer).copied().unwrap_or(pointer);
    let pointers = Vec::from_iter(roots.live.iter().flatten().map(|&it| current(it)));
    let versions = Vec::from_iter(versions.into_iter().map(|(old, new)| (current(old), new)));
    repair::use_latest_versions(editor, names, &pointers, &versions);
    Ok(true)
}

/// The caller of a function that leaves by a tail call has recorded no frame for the host to find.
fn check_tail_calls(editor: &Editor) -> Result<()> {
    let (module, table) = (editor.module, &editor.module.attributes);
    let own = table.function(module.function(editor.function).attributes);
    let leaves_for_host = |inst| {
        may_collect(editor, inst)
            && editor.call(inst).tail == Some(Tail::Must)
            && stated(editor, inst, gc::MANAGED_CALLEE).is_none()
            && !editor
                .operand(inst, 0)
                .as_global()
                .is_some_and(|it| gc::is_managed_function(module, it))
    };
    if table.string(own, gc::LAST_FRAME).is_some() && editor.insts().any(leaves_for_host) {
        return Err(Error::unsupported(
            "a `musttail` call that may leave managed code",
        ));
    }
    Ok(())
}

/// Expands `gc.get.pointer.base` and `gc.get.pointer.offset`.
fn answer_queries(editor: &mut Editor, names: &mut Names, queries: &[Inst]) -> Bases {
    let mut bases = Bases::default();
    for &query in queries {
        let pointer = editor.operand(query, 1);
        let base = bases.of(editor, names, pointer);
        let mut answer = base;
        if editor.intrinsic(query) == Some(Intrinsic::GcGetPointerOffset) {
            let [base_bits, bits, offset] = distance(editor, query, base, pointer);
            for (new, old) in [(base_bits, base), (bits, pointer)] {
                if let Some((new, old)) = new.as_inst().zip(old.as_inst()) {
                    names.derive(editor, new, old, [".int", ""]);
                }
            }
            answer = offset;
        }
        if let Some(unnamed) = answer.as_inst().filter(|&it| editor.name(it).is_empty()) {
            editor.name_after(unnamed, query, "");
        }
        editor.replace(query, answer);
    }
    bases
}

fn find_roots(
    editor: &mut Editor,
    names: &mut Names,
    finder: &mut Bases,
    safepoints: Vec<Inst>,
    types: &mut gc::ManagedTypes,
) -> Result<Roots> {
    let flow = flow_of(editor);
    let mut live_at = |editor: &Editor, safepoints: &Sets| {
        let all = (0..editor.inst_count()).map(Inst::from_index);
        let is_tracked =
            Vec::from_iter(all.map(|it| types.holds(&editor.module.types, editor.ty(it))));
        let question = Question {
            is_tracked: &is_tracked,
            safepoints,
            keeps_operands: true,
            is_user: &|_| true,
        };
        live_values(editor, &flow, &question)
    };
    // The runtime reads deoptimization state while the call waits, so that lives through it.
    let mut held = Sets::from_iter(
        safepoints
            .iter()
            .map(|&it| (it, state_pointers(editor, it))),
    );
    let first = live_at(editor, &held);
    let (mut bases, mut order) = (FxHashMap::default(), Vec::new());
    for safepoint in &safepoints {
        let held = held.get_mut(safepoint).expect("each has a list");
        for &pointer in held
            .iter()
            .filter(|&&it| editor.opcode(it) != Opcode::GetElementPtr)
        {
            bases.entry(pointer).or_insert(pointer.into());
        }
        for &pointer in &first[safepoint] {
            if editor.ty(pointer).is_aggregate() {
                return Err(aggregates::too_large(&shown(editor, pointer)));
            }
            let base = *bases.entry(pointer).or_insert_with(|| {
                order.push(pointer);
                finder.of(editor, names, pointer.into())
            });
            held.extend(base.as_inst());
        }
    }
    // What has become live since is a base, or is used only to choose one.
    let mut second = live_at(editor, &held);
    let mut live = Vec::from_iter(
        safepoints
            .iter()
            .map(|it| second.remove(it).expect("it is reachable")),
    );
    for pointers in &mut live {
        pointers.retain(|&it| bases.entry(it).or_insert(it.into()).as_inst().is_some());
    }
    Ok(Roots {
        safepoints,
        live,
        bases,
        order,
    })
}

/// The managed pointers in a call's `deopt` bundle.
fn state_pointers(editor: &Editor, call: Inst) -> Vec<Inst> {
    let state = gc::bundle(editor.module, editor, call, "deopt").unwrap_or_default();
    let is_managed = |&inst: &Inst| gc::is_managed(&editor.module.types, editor.ty(inst));
    state
        .iter()
        .filter_map(|it| it.as_inst())
        .filter(is_managed)
        .collect()
}

/// Removes the calls that statepoints now make, and gives what stands for each one's result.
fn remove_calls(editor: &mut Editor, replaced: &[(Inst, Option<Inst>)]) -> FxHashMap<Inst, Inst> {
    let mut results = FxHashMap::default();
    for &(call, result) in replaced {
        if let Some(result) = result {
            editor.replace_uses(call, result);
            results.insert(call, result);
        }
        match editor.intrinsic(call) {
            Some(Intrinsic::Deoptimize) => editor.make_unreachable(call),
            _ => editor.remove(call),
        }
    }
    results
}
