//! Bundles of like values, one for each lane, and the bundles that they are computed from.
//!
//! A bundle of loads becomes one where the last of them stands. Everything else is made at the place
//! where the root is needed. A scalar that has other users stays, and saves nothing.

use lindworm_analysis::address::strip_offsets;
use lindworm_analysis::alias::Aliases;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Constant, Inst, Opcode, Operation, Type, Value};
use lindworm_target::Machine;
use lindworm_target::costs::LANE_MOVE;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::meeting_point;
use crate::support::lanes::{self, bits_of, lane_operands};

/// What vector code has to save before it is worth having.
pub const MARGIN: i32 = 1;
const MAX_DEPTH: u32 = 12;
const MAX_NODES: usize = 96;

type Bundle = SmallVec<[Value; 8]>;

enum Kind {
    /// Each value is put in its lane.
    Gather,
    /// One load at the lowest of their addresses, before this instruction, and each value's lane in it.
    Load(Inst, Inst, SmallVec<[u32; 8]>),
    /// One operation on these nodes.
    Compute(SmallVec<[usize; 3]>),
}

struct Node {
    values: Bundle,
    kind: Kind,
    cost: u32,
}

/// Each node comes after its operands, and the root is last.
pub struct Tree {
    nodes: Vec<Node>,
    /// The instructions that use the root, and that are to go.
    users: Vec<Inst>,
    block: Block,
    target: Machine,
}

impl Tree {
    pub fn grow(
        editor: &Editor,
        target: &Machine,
        aliases: &mut Aliases,
        users: &[Inst],
        values: &[Value],
    ) -> Self {
        let mut tree = Self {
            nodes: Vec::new(),
            users: users.to_vec(),
            block: editor.block_of(users[0]),
            target: *target,
        };
        tree.add(editor, aliases, values.into(), 0);
        tree
    }

    fn add(&mut self, editor: &Editor, aliases: &mut Aliases, values: Bundle, depth: u32) -> usize {
        if let Some(known) = self.nodes.iter().position(|it| it.values == values) {
            return known;
        }
        let insts: Option<SmallVec<[Inst; 8]>> = values.iter().map(|it| it.as_inst()).collect();
        let insts = insts.filter(|insts| {
            depth < MAX_DEPTH && self.nodes.len() < MAX_NODES && self.are_alike(editor, insts)
        });
        let found = insts.and_then(|insts| match editor.opcode(insts[0]) {
            Opcode::Load => self.load(editor, aliases, &insts),
            _ => self.compute(editor, aliases, &insts, depth),
        });
        let (kind, cost) = found.unwrap_or_else(|| (Kind::Gather, gather_cost(editor, &values)));
        self.nodes.push(Node { values, kind, cost });
        self.nodes.len() - 1
    }

    /// Whether distinct instructions of the block do the same.
    fn are_alike(&self, editor: &Editor, insts: &[Inst]) -> bool {
        let what = |inst| {
            let first = editor
                .operands(inst)
                .get(usize::from(editor.opcode(inst) == Opcode::Call))
                .map(|&it| editor.value_type(it));
            let detail = matches!(editor.opcode(inst), Opcode::ICmp | Opcode::FCmp)
                .then(|| editor.operation(inst).detail);
            (
                editor.opcode(inst),
                editor.ty(inst),
                editor.intrinsic(inst),
                detail,
                first,
            )
        };
        insts.iter().enumerate().all(|(index, &inst)| {
            editor.is_placed(inst)
                && editor.block_of(inst) == self.block
                && what(inst) == what(insts[0])
                && !insts[..index].contains(&inst)
        })
    }

    fn load(&self, editor: &Editor, aliases: &mut Aliases, loads: &[Inst]) -> Option<(Kind, u32)> {
        let (ty, count) = (
            Some(editor.ty(loads[0])).filter(|&it| it != Type::I1)?,
            loads.len() as u32,
        );
        let places: SmallVec<[_; 8]> = loads
            .iter()
            .map(|&it| strip_offsets(editor, editor.operand(it, 0)))
            .collect();
        let (&(base, start), &lowest) = places.iter().zip(loads).min_by_key(|it| it.0.1)?;
        let size = u64::from(bits_of(ty) / 8);
        let lane = |&(other, offset): &(Value, i64)| {
            let distance = offset.abs_diff(start);
            (other == base && distance % size == 0 && distance / size < count.into())
                .then_some((distance / size) as u32)
        };
        let order: SmallVec<[u32; 8]> = places.iter().map(lane).collect::<Option<_>>()?;
        Some(()).filter(|_| {
            order.contains(&(count - 1)) && loads.iter().all(|&it| editor.access(it).is_plain())
        })?;
        let cost = self.target.registers(ty, count)
            * if order.iter().copied().eq(0..count) {
                1
            } else {
                3
            };
        Some((
            Kind::Load(lowest, meeting_point(editor, aliases, loads)?, order),
            cost,
        ))
    }

    fn compute(
        &mut self,
        editor: &Editor,
        aliases: &mut Aliases,
        insts: &[Inst],
        depth: u32,
    ) -> Option<(Kind, u32)> {
        let mut rows: SmallVec<[SmallVec<[Value; 3]>; 8]> = insts
            .iter()
            .map(|&it| lane_operands(editor, it).map(Into::into))
            .collect::<Option<_>>()?;
        if editor.opcode(insts[0]).is_commutative() {
            for index in 1..rows.len() {
                let [above, row] = [index - 1, index].map(|it| [rows[it][0], rows[it][1]]);
                let score = |[first, second]: [Value; 2]| {
                    likeness(editor, above[0], first) + likeness(editor, above[1], second)
                };
                if score([row[1], row[0]]) > score(row) {
                    rows[index].swap(0, 1);
                }
            }
        }
        let column = |position: usize| rows.iter().map(|row| row[position]).collect::<Bundle>();
        let (last, lanes) = (column(rows[0].len() - 1), insts.len() as u32);
        let from =
            editor.value_type(rows[0][usize::from(editor.opcode(insts[0]) == Opcode::Select)]);
        let mut work = lanes::work(editor, insts[0], from, editor.ty(insts[0]), |_| {
            last.iter().all(|&it| it == last[0])
        });
        work.is_constant = last.iter().all(|it| it.as_constant().is_some());
        let operands = (0..rows[0].len())
            .map(|position| self.add(editor, aliases, column(position), depth + 1))
            .collect();
        Some((
            Kind::Compute(operands),
            self.target.vector_cost(work, lanes),
        ))
    }

    /// What the scalars that would go cost, less what the vectors do.
    pub fn gain(&self, editor: &Editor) -> i32 {
        let (mut gone, mut gain): (FxHashSet<Inst>, i32) =
            (self.users.iter().copied().collect(), 0);
        let gathered = self
            .nodes
            .iter()
            .filter(|it| matches!(it.kind, Kind::Gather));
        let kept: FxHashSet<Value> = gathered.flat_map(|it| it.values.iter().copied()).collect();
        for node in self.nodes.iter().rev() {
            gain -= node.cost as i32;
            for inst in node
                .values
                .iter()
                .filter(|it| !kept.contains(it))
                .filter_map(|it| it.as_inst())
            {
                if editor
                    .users(inst)
                    .take(MAX_NODES)
                    .all(|user| gone.contains(&user))
                    && gone.insert(inst)
                {
                    gain += match node.kind {
                        Kind::Compute(_) => self.target.scalar_cost(lanes::work(
                            editor,
                            inst,
                            Type::VOID,
                            Type::VOID,
                            |_| false,
                        )) as i32,
                        _ => 1,
                    };
                }
            }
        }
        gain
    }

    /// Makes the vectors before an instruction, and gives the root.
    pub fn make(&self, editor: &mut Editor, place: Inst) -> Value {
        let mut vectors: Vec<Value> = Vec::new();
        for Node { values, kind, .. } in &self.nodes {
            let ty = editor
                .module
                .types
                .vector(editor.value_type(values[0]), values.len() as u32);
            vectors.push(match kind {
                Kind::Gather => gather(editor, place, ty, values),
                Kind::Load(lowest, last, order) => {
                    let (address, align) =
                        (editor.operand(*lowest, 0), editor.access(*lowest).align);
                    let mut cursor = editor.at(*last);
                    let vector = cursor.load(ty, address, align).into();
                    if order.iter().copied().eq(0..order.len() as u32) {
                        vector
                    } else {
                        cursor.shuffle(vector, None, order.iter().copied())
                    }
                }
                Kind::Compute(operands) => {
                    let mut insts = values.iter().filter_map(|it| it.as_inst());
                    let first = insts.next().expect("it has lanes");
                    let flags =
                        insts.fold(editor.flags(first), |all, inst| all & editor.flags(inst));
                    let what = (
                        Operation {
                            ty,
                            flags,
                            ..editor.operation(first)
                        },
                        editor.intrinsic(first),
                    );
                    let operands: SmallVec<[Value; 3]> =
                        operands.iter().map(|&it| vectors[it]).collect();
                    lanes::widened(&mut editor.at(place), first, what, &operands)
                }
            });
        }
        vectors[vectors.len() - 1]
    }
}

/// How well two values suit neighbouring lanes.
fn likeness(editor: &Editor, first: Value, second: Value) -> u32 {
    let base = |load| strip_offsets(editor, editor.operand(load, 0)).0;
    match (first.as_inst(), second.as_inst()) {
        _ if first == second => 3,
        (None, None) => 2,
        (Some(first), Some(second)) if editor.opcode(first) == editor.opcode(second) => {
            1 + 2 * u32::from(editor.opcode(first) == Opcode::Load && base(first) == base(second))
        }
        _ => 0,
    }
}

fn gather_cost(editor: &Editor, values: &[Value]) -> u32 {
    let variables = values
        .iter()
        .filter(|it| it.as_inst().is_some() || it.as_global().is_some())
        .count() as u32;
    match variables {
        0 => 1,
        _ if values.iter().all(|&it| it == values[0]) => {
            1 + u32::from(!editor.value_type(values[0]).is_float())
        }
        _ => 2 * LANE_MOVE * variables,
    }
}

fn gather(editor: &mut Editor, place: Inst, ty: Type, values: &[Value]) -> Value {
    let (module, mut cursor) = (editor.module, editor.at(place));
    let literal = |value: &Value| {
        value
            .as_constant()
            .filter(|&it| module.constant_type(it) != Type::PTR || module.is_zero(it))
    };
    if values.iter().all(|&it| it == values[0]) && values[0].as_inst().is_some() {
        return cursor.splat(values[0], values.len() as u32);
    }
    let literals: Vec<Constant> = values
        .iter()
        .map(|it| literal(it).unwrap_or(module.poison(module.types.scalar(ty))))
        .collect();
    let others = values.iter().zip(0..).filter(|it| literal(it.0).is_none());
    others.fold(
        module.aggregate(ty, &literals).into(),
        |vector, (&value, lane)| cursor.with_lane(vector, lane, value),
    )
}
