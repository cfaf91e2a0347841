//! Takes struct and array values apart, so that the managed pointers in them are values of their own.
//!
//! Such a value becomes a list of *leaves*: its managed pointers, and its largest members that hold
//! none. It is put together again only where an instruction needs it whole. The time is the number
//! of instructions times that of their leaves.

use std::ops::Range;
use std::rc::Rc;

use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Error, Inst, Opcode, Operation, Type, Value, gc};
use rustc_hash::{FxHashMap, FxHashSet};

const MAX_LEAVES: usize = 4096;

/// The error for a value that was not taken apart, and lives through a safepoint.
pub fn too_large(value: &str) -> Error {
    Error::new(format!(
        "{value} holds managed pointers over a safepoint, and is past the limit of {MAX_LEAVES} \
         members; keep it in memory"
    ))
}

/// A member, and the indices that lead to it.
struct Leaf {
    path: Vec<Value>,
    ty: Type,
}

struct Splitter<'a, 'm> {
    editor: &'a mut Editor<'m>,
    types: &'a mut gc::ManagedTypes,
    shapes: FxHashMap<Type, Option<Rc<[Leaf]>>>,
    leaves: FxHashMap<Inst, Vec<Value>>,
    /// The values that exist whole and that no safepoint has made stale, in this block.
    fresh: FxHashSet<Value>,
    /// The instructions that their leaves have replaced.
    dissolved: Vec<Inst>,
}

pub fn take_apart(editor: &mut Editor, safepoints: &[Inst], types: &mut gc::ManagedTypes) {
    let mut values = editor
        .arguments()
        .chain(editor.insts())
        .map(|it| editor.ty(it));
    if !values.any(|ty| ty.is_aggregate() && types.holds(&editor.module.types, ty)) {
        return;
    }
    drop(values);
    let flow = super::flow_of(editor);
    let listed = |&block: &Block| Vec::from_iter(editor.block_insts(block));
    let blocks = Vec::from_iter(flow.order().iter().map(listed));
    let (first_new, safepoints) = (editor.inst_count(), FxHashSet::from_iter(safepoints));
    let mut splitter = Splitter {
        editor,
        types,
        shapes: FxHashMap::default(),
        leaves: FxHashMap::default(),
        fresh: FxHashSet::default(),
        dissolved: Vec::new(),
    };
    for argument in splitter.editor.arguments() {
        splitter.open(argument);
    }
    for insts in blocks {
        for inst in insts {
            if !splitter.dissolve(inst) {
                splitter.rebuild_operands(inst);
                if safepoints.contains(&inst) {
                    splitter.fresh = FxHashSet::default();
                }
                splitter.open(inst);
            }
        }
        splitter.fresh = FxHashSet::default();
    }
    splitter.finish();
    remove_unused(editor, first_new);
}

impl Splitter<'_, '_> {
    /// The leaves of a type, if its values are taken apart.
    fn shape(&mut self, ty: Type) -> Option<Rc<[Leaf]>> {
        if !ty.is_aggregate() || !self.types.holds(&self.editor.module.types, ty) {
            return None;
        }
        if !self.shapes.contains_key(&ty) {
            let mut leaves = Vec::new();
            let fits = self.list_leaves(ty, &mut Vec::new(), &mut leaves);
            self.shapes.insert(ty, fits.map(|()| leaves.into()));
        }
        self.shapes[&ty].clone()
    }

    fn list_leaves(
        &mut self,
        ty: Type,
        path: &mut Vec<Value>,
        leaves: &mut Vec<Leaf>,
    ) -> Option<()> {
        let module = self.editor.module;
        if !ty.is_aggregate() || !self.types.holds(&module.types, ty) {
            leaves.push(Leaf {
                path: path.clone(),
                ty,
            });
            return (leaves.len() <= MAX_LEAVES).then_some(());
        }
        for index in 0..module.types.element_count(ty)? {
            path.push(module.int(Type::I32, index as i64).into());
            self.list_leaves(module.types.element(ty, index)?, path, leaves)?;
            path.pop();
        }
        Some(())
    }

    /// The leaves of a value, which is itself its only one if it is not taken apart.
    fn leaves_of(&mut self, value: Value) -> Vec<Value> {
        let module = self.editor.module;
        let Some(shape) = self.shape(self.editor.value_type(value)) else {
            return vec![value];
        };
        let Some(constant) = value.as_constant() else {
            return self.leaves[&value.as_inst().expect("a local value")].clone();
        };
        let member =
            |whole, &index: &Value| module.element(whole, module.as_unsigned(index)? as u64);
        let leaf = |leaf: &Leaf| {
            leaf.path
                .iter()
                .try_fold(constant, member)
                .expect("a member")
                .into()
        };
        shape.iter().map(leaf).collect()
    }

    fn push(
        &mut self,
        before: Inst,
        opcode: Opcode,
        ty: Type,
        operands: &[Value],
        path: &[Value],
    ) -> Value {
        let operands = [operands, path].concat();
        self.editor
            .at(before)
            .push(Operation::new(opcode, ty), &operands)
            .into()
    }

    /// Extracts the leaves of a value that arrives whole.
    fn open(&mut self, inst: Inst) {
        let Some(shape) = self.shape(self.editor.ty(inst)) else {
            return;
        };
        let place = super::place_after(self.editor, inst);
        let extract = |leaf: &Leaf| {
            self.push(
                place,
                Opcode::ExtractValue,
                leaf.ty,
                &[inst.into()],
                &leaf.path,
            )
        };
        let leaves = shape.iter().map(extract).collect();
        self.leaves.insert(inst, leaves);
        self.fresh.insert(inst.into());
    }

    fn rebuild_operands(&mut self, inst: Inst) {
        for position in 0..self.editor.operands(inst).len() {
            let operand = self.editor.operand(inst, position);
            let ty = self.editor.value_type(operand);
            if operand.as_inst().is_none() || self.fresh.contains(&operand) {
                continue;
            }
            let Some(shape) = self.shape(ty) else {
                continue;
            };
            let mut whole = self.editor.module.poison(ty).into();
            for (leaf, value) in shape.iter().zip(self.leaves_of(operand)) {
                whole = self.push(inst, Opcode::InsertValue, ty, &[whole, value], &leaf.path);
            }
            self.editor.set_operand(inst, position, whole);
        }
    }

    /// Does an instruction's work on leaves, if it only moves members about.
    fn dissolve(&mut self, inst: Inst) -> bool {
        let (opcode, operands) = (self.editor.opcode(inst), self.editor.operands(inst));
        let whole = match opcode {
            Opcode::ExtractValue if !self.fresh.contains(&operands[0]) => {
                self.editor.value_type(operands[0])
            }
            Opcode::Phi | Opcode::Select | Opcode::Freeze | Opcode::InsertValue => {
                self.editor.ty(inst)
            }
            _ => return false,
        };
        let Some(shape) = self.shape(whole) else {
            return false;
        };
        let operands = self.editor.operands(inst).to_vec();
        let leaves = match (opcode, &operands[..]) {
            (Opcode::ExtractValue, [whole, path @ ..]) => self.extract(inst, &shape, *whole, path),
            (Opcode::InsertValue, [whole, member, path @ ..]) => {
                self.insert(inst, &shape, [*whole, *member], path)
            }
            (Opcode::Select, &[condition, yes, no]) => {
                let pairs = self.leaves_of(yes).into_iter().zip(self.leaves_of(no));
                pairs
                    .map(|(yes, no)| self.editor.at(inst).select(condition, yes, no))
                    .collect()
            }
            (Opcode::Freeze, &[whole]) => {
                let leaves = self.leaves_of(whole).into_iter();
                leaves
                    .map(|leaf| self.editor.at(inst).freeze(leaf))
                    .collect()
            }
            _ => shape
                .iter()
                .map(|leaf| self.push(inst, Opcode::Phi, leaf.ty, &[], &[]))
                .collect(),
        };
        match self.shape(self.editor.ty(inst)) {
            Some(_) => _ = self.leaves.insert(inst, leaves),
            None => self.editor.replace_uses(inst, leaves[0]),
        }
        self.dissolved.push(inst);
        true
    }

    fn extract(&mut self, inst: Inst, shape: &[Leaf], whole: Value, path: &[Value]) -> Vec<Value> {
        let (leaves, (range, rest)) = (self.leaves_of(whole), reached(shape, path));
        match rest {
            [] => leaves[range].to_vec(),
            _ => vec![self.push(
                inst,
                Opcode::ExtractValue,
                self.editor.ty(inst),
                &leaves[range],
                rest,
            )],
        }
    }

    fn insert(
        &mut self,
        inst: Inst,
        shape: &[Leaf],
        [whole, member]: [Value; 2],
        path: &[Value],
    ) -> Vec<Value> {
        let (mut leaves, (range, rest)) = (self.leaves_of(whole), reached(shape, path));
        let at = range.start;
        match rest {
            [] => leaves[range].copy_from_slice(&self.leaves_of(member)),
            _ => {
                leaves[at] = self.push(
                    inst,
                    Opcode::InsertValue,
                    shape[at].ty,
                    &[leaves[at], member],
                    rest,
                )
            }
        }
        leaves
    }

    /// Gives the new phis their entries, and removes the old instructions.
    fn finish(mut self) {
        let dissolved = std::mem::take(&mut self.dissolved);
        for &inst in &dissolved {
            if self.editor.opcode(inst) != Opcode::Phi {
                continue;
            }
            let phis = self.leaves_of(inst.into());
            for (value, from) in Vec::from_iter(self.editor.incoming(inst)) {
                for (phi, leaf) in phis.iter().zip(self.leaves_of(value)) {
                    self.editor
                        .add_incoming(phi.as_inst().expect("a phi"), leaf, from);
                }
            }
        }
        dissolved
            .into_iter()
            .for_each(|inst| self.editor.remove(inst));
    }
}

/// The leaves that a path leads to or into, and the part of it that lies inside a leaf.
fn reached<'a>(shape: &[Leaf], path: &'a [Value]) -> (Range<usize>, &'a [Value]) {
    let is_met = |leaf: &Leaf| leaf.path.starts_with(path) || path.starts_with(&leaf.path);
    let start = shape
        .iter()
        .position(is_met)
        .expect("the leaves cover the value");
    let count = shape[start..]
        .iter()
        .take_while(|leaf| is_met(leaf))
        .count();
    (
        start..start + count,
        path.get(shape[start].path.len()..).unwrap_or_default(),
    )
}

/// Removes the instructions from `first_new` on that no older one needs.
fn remove_unused(editor: &mut Editor, first_new: usize) {
    let mut is_needed = vec![false; editor.inst_count()];
    let mut pending = Vec::from_iter(editor.insts().filter(|it| it.index() < first_new));
    while let Some(user) = pending.pop() {
        for inst in editor.operands(user).iter().filter_map(|it| it.as_inst()) {
            if inst.index() >= first_new && !std::mem::replace(&mut is_needed[inst.index()], true) {
                pending.push(inst);
            }
        }
    }
    for index in (first_new..is_needed.len()).filter(|&index| !is_needed[index]) {
        editor.remove(Inst::from_index(index));
    }
}
