//! `slp-vectorizer`: does like operations on neighbouring data in one block at once.
//!
//! It starts from stores that lie side by side, and from long sums, also of comparisons. `tree` follows their operands up
//! while those are alike, and the whole is replaced if that is cheaper. Stores of the bytes of one
//! word become a store of the word. Every search has a bound, so the time is linear.

mod tree;
mod words;

use lindworm_analysis::address::strip_offsets;
use lindworm_analysis::alias::{Aliases, Location};
use lindworm_analysis::effects::goes_on;
use lindworm_ir::attributes::AttributeKind::NoImplicitFloat;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Inst, Intrinsic, Opcode, Sort, Type, Value};
use lindworm_target::Machine;
use smallvec::{SmallVec, smallvec};

use crate::Context;
use crate::support::dead_code::remove_with_operands;
use crate::support::lanes::{self, bits_of, is_lane, reducing_intrinsic};
use tree::Tree;

/// How many instructions the accesses that become one may be spread over.
const MAX_SPREAD: usize = 400;
/// How many stores are sorted at a time.
const MAX_STORES: usize = 64;
const MAX_TERMS: usize = 64;

/// Says whether it changed anything.
pub fn run(editor: &mut Editor, context: &mut Context) -> bool {
    // A collector has to see each pointer.
    let is_managed = editor.module.function(editor.function).collector.is_some();
    if context.target.vector_bytes() == 0 || editor.function_has(NoImplicitFloat) || is_managed {
        return false;
    }
    let (size, mut aliases) = (editor.inst_count(), Aliases::default());
    for block in editor.blocks().collect::<Vec<_>>() {
        let (stores, sums) = seeds(editor, block);
        for chunk in stores.chunks(MAX_STORES).filter(|it| it.len() > 1) {
            for run in neighbours(editor, chunk) {
                join_stores(editor, context, &mut aliases, &run);
            }
        }
        for (root, reduction) in sums {
            if editor.is_placed(root)
                && join_terms(editor, &context.target, &mut aliases, root, reduction).is_some()
            {
                let location = editor.location(root);
                context.remarks.add("slp-vectorizer", editor, location, || {
                    "vectorized a sum".into()
                });
            }
        }
    }
    editor.inst_count() != size
}

fn stored_type(editor: &Editor, store: Inst) -> Type {
    editor.value_type(editor.operand(store, 0))
}

/// A block's stores of possible lanes, and the last operations of its sums.
fn seeds(editor: &Editor, block: Block) -> (Vec<Inst>, Vec<(Inst, Intrinsic)>) {
    let (mut stores, mut sums) = (Vec::new(), Vec::new());
    for inst in editor.block_insts(block) {
        if editor.opcode(inst) == Opcode::Store {
            let ty = stored_type(editor, inst);
            stores.extend(
                (editor.access(inst).is_plain() && is_lane(ty) && ty != Type::I1).then_some(inst),
            );
        } else if let Some(reduction) = reducing_intrinsic(editor, inst)
            && editor
                .operands(inst)
                .iter()
                .any(|&it| continues(editor, inst, it))
            && editor
                .only_user(inst)
                .is_none_or(|user| !continues(editor, user, inst.into()))
        {
            sums.push((inst, reduction));
        }
    }
    (stores, sums)
}

/// The runs of stores of one type that lie side by side, each in the order of its addresses.
fn neighbours(editor: &Editor, stores: &[Inst]) -> Vec<Vec<Inst>> {
    let places: Vec<_> = stores
        .iter()
        .map(|&it| strip_offsets(editor, editor.operand(it, 1)))
        .collect();
    // Bases go in the order of their first use, which no id's number affects.
    let rank = |base| places.iter().position(|it| it.0 == base);
    let mut sorted: Vec<_> = places
        .iter()
        .zip(stores)
        .map(|(&(base, offset), &store)| (rank(base), offset, store))
        .collect();
    sorted.order_by_key(|it| (it.0, it.1));
    let adjoins = |first: &(_, i64, Inst), second: &(_, i64, Inst)| {
        let ty = stored_type(editor, first.2);
        first.0 == second.0
            && ty == stored_type(editor, second.2)
            && second.1.wrapping_sub(first.1) == (bits_of(ty) / 8).into()
    };
    let runs = sorted.chunk_by(adjoins).filter(|run| run.len() > 1);
    runs.map(|run| run.iter().map(|it| it.2).collect())
        .collect()
}

/// Takes the longest group that pays from the front of a run, again and again.
fn join_stores(
    editor: &mut Editor,
    context: &mut Context,
    aliases: &mut Aliases,
    mut run: &[Inst],
) {
    while run.len() > 1 {
        let bytes = bits_of(stored_type(editor, run[0])) / 8;
        let most = run
            .len()
            .min((context.target.vector_bytes() / bytes) as usize);
        let mut counts = (1..=most.ilog2()).rev().map(|power| 1 << power);
        let location = editor.location(run[0]);
        let joined = counts
            .find(|&count| join_group(editor, &context.target, aliases, &run[..count]).is_some());
        if let Some(count) = joined {
            context.remarks.add("slp-vectorizer", editor, location, || {
                format!("joined {count} stores")
            });
        }
        run = &run[joined.unwrap_or(1)..];
    }
}

/// The first of some instructions in one block. The search goes both ways, and ends when it has met all.
fn first_of(editor: &Editor, insts: &[Inst]) -> Option<Inst> {
    let (mut first, mut missing) = (insts[0], insts.len() - 1);
    let (mut before, mut after) = (editor.preceding(first), editor.following(first));
    for _ in 0..MAX_SPREAD {
        if let Some(earlier) = before.next().filter(|it| insts.contains(it)) {
            (first, missing) = (earlier, missing - 1);
        }
        missing -= usize::from(after.next().is_some_and(|it| insts.contains(&it)));
        if missing == 0 {
            return Some(first);
        }
    }
    None
}

/// The last of some accesses in one block, if the others can wait until then.
fn meeting_point(editor: &Editor, aliases: &mut Aliases, accesses: &[Inst]) -> Option<Inst> {
    let first = first_of(editor, accesses)?;
    let mut waiting: SmallVec<[Location; 8]> = SmallVec::new();
    for inst in std::iter::once(first)
        .chain(editor.following(first))
        .take(MAX_SPREAD)
    {
        if accesses.contains(&inst) {
            waiting.push(Location {
                tag: None,
                ..Location::of(editor, inst)
            });
            if waiting.len() == accesses.len() {
                return Some(inst);
            }
            continue;
        }
        let is_in_the_way = match editor.opcode(first) {
            Opcode::Load => waiting.iter().any(|it| aliases.may_write(editor, inst, it)),
            _ => {
                !goes_on(editor.module, editor, inst)
                    || waiting
                        .iter()
                        .any(|it| !aliases.effect(editor, inst, it).is_empty())
            }
        };
        if is_in_the_way {
            return None;
        }
    }
    None
}

fn join_group(
    editor: &mut Editor,
    target: &Machine,
    aliases: &mut Aliases,
    stores: &[Inst],
) -> Option<()> {
    let values: SmallVec<[Value; 8]> = stores.iter().map(|&it| editor.operand(it, 0)).collect();
    let bytes = bits_of(stored_type(editor, stores[0])) as usize / 8 * stores.len();
    let word = words::source(editor, &values);
    let tree = (word.is_none() && (bytes >= 16 || bytes == 8 && stores.len() >= 4))
        .then(|| Tree::grow(editor, target, aliases, stores, &values))
        .filter(|tree| tree.gain(editor) + stores.len() as i32 > 1 + tree::MARGIN);
    Some(()).filter(|_| word.is_some() || tree.is_some())?;
    let place = meeting_point(editor, aliases, stores)?;
    let value = match tree {
        Some(tree) => tree.make(editor, place),
        None => words::make(editor, place, word?),
    };
    let (base, offset) = strip_offsets(editor, editor.operand(stores[0], 1));
    let (align, mut cursor) = (editor.access(stores[0]).align, editor.at(place));
    let address = cursor.offset(Default::default(), base, offset);
    cursor.store(value, address, align);
    stores
        .iter()
        .for_each(|&store| remove_with_operands(editor, store));
    Some(())
}

/// Whether an operand is a link of the same sum as its user.
fn continues(editor: &Editor, user: Inst, operand: Value) -> bool {
    operand.as_inst().is_some_and(|link| {
        editor.opcode(link) == editor.opcode(user)
            && editor.has_one_use(link)
            && editor.block_of(link) == editor.block_of(user)
            && reducing_intrinsic(editor, link)
                .is_some_and(|it| Some(it) == reducing_intrinsic(editor, user))
    })
}

/// Computes the like terms of a sum in a vector, and adds up its lanes.
fn join_terms(
    editor: &mut Editor,
    target: &Machine,
    aliases: &mut Aliases,
    root: Inst,
    reduction: Intrinsic,
) -> Option<()> {
    let ty = Some(editor.ty(root)).filter(|&it| is_lane(it))?;
    let (mut links, mut terms): (Vec<Inst>, Vec<Value>) = (Vec::new(), Vec::new());
    let mut pending: SmallVec<[Value; 8]> = smallvec![root.into()];
    while let Some(value) = pending.pop() {
        match value
            .as_inst()
            .filter(|&it| it == root || continues(editor, root, value) && links.len() < MAX_TERMS)
        {
            Some(link) => {
                links.push(link);
                pending.extend(lanes::lane_operands(editor, link)?.iter().rev().copied());
            }
            None => terms.push(value),
        }
    }
    let opcode = |value: &Value| value.as_inst().map(|it| editor.opcode(it));
    let usual = opcode(&terms[terms.len() / 2]).filter(|_| terms.len() >= 4)?;
    let (mut alike, mut others): (Vec<Value>, Vec<Value>) =
        terms.iter().partition(|it| opcode(it) == Some(usual));
    // Terms are usually computed in the order of their data.
    alike.order_by_key(|it| it.as_inst());
    let most = match (ty, usual, reduction) {
        // Whether any or all of some comparisons hold.
        (
            Type::I1,
            Opcode::ICmp | Opcode::FCmp,
            Intrinsic::VectorReduceOr | Intrinsic::VectorReduceAnd,
        ) => MAX_TERMS,
        (Type::I1, ..) => return None,
        _ => (target.vector_bytes() * 16 / bits_of(ty)) as usize,
    };
    let count = Some(alike.len().min(most)).filter(|&it| it >= 4)?;
    others.extend(alike.drain(1 << count.ilog2()..));
    let tree = Tree::grow(editor, target, aliases, &links, &alike);
    let reducing = 2 * alike.len().ilog2() as i32 + 1;
    Some(()).filter(|_| tree.gain(editor) + alike.len() as i32 > reducing + tree::MARGIN)?;
    let vector = tree.make(editor, root);
    let mut cursor = editor.at(root);
    let part = lanes::reduce(&mut cursor, reduction, vector);
    let total = others.into_iter().fold(part, |total, term| {
        lanes::join(&mut cursor, reduction, total, term)
    });
    editor.replace_uses(root, total);
    remove_with_operands(editor, root);
    Some(())
}
