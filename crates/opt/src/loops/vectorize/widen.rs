//! Makes the vector loops. Each part goes through the whole body, with a mask for each block.

use lindworm_ir::edit::{Cursor, Editor};
use lindworm_ir::{
    Block, Constant, Flags, Inst, IntPredicate, Intrinsic, Metadata, Opcode, Operation, Type, Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::choose::Choice;
use super::last::Last;
use super::plan::{Carried, Plan, is_fork};
use super::reductions::Reduction;
use crate::loops::expander::Expander;
use crate::loops::fast_path::{FastPath, Stage};
use crate::support::lanes::{self, lane_operands};

pub fn widen(editor: &mut Editor, plan: &Plan, choice: &Choice) {
    let least = choice.tail.unwrap_or(choice.lanes * choice.parts);
    let mut path = FastPath::open(editor, plan.cycle, &plan.handover, least, |code, last| {
        let mut conditions: Vec<Value> = plan
            .assumptions
            .iter()
            .map(|it| code.assumption(it, last))
            .collect();
        conditions.extend(choice.checks.iter().map(|it| code.check(it, last)));
        conditions.extend(plan.lasts().filter_map(|it| it.fits(code, last)));
        conditions
    });
    let bases = super::memory::bases(editor, plan, path.block());
    for (lanes, parts) in [(choice.lanes, choice.parts)]
        .into_iter()
        .chain(choice.tail.map(|it| (it, 1)))
    {
        let stage = path.start_loop(editor, lanes * parts);
        let widener = Widener {
            editor,
            plan,
            stage: &stage,
            bases: &bases,
            lanes,
            part: 0,
            location: None,
            vectors: FxHashMap::default(),
            splats: FxHashMap::default(),
            masks: FxHashMap::default(),
            numbers: Vec::new(),
            loaded: Vec::new(),
        };
        let (carried, last) = (widener.make_loop(&path, parts), stage.header);
        path.end_loop(editor, stage, last, &carried);
    }
    path.close(editor);
}

/// Makes one vector loop.
pub(super) struct Widener<'a, 'm> {
    pub editor: &'a mut Editor<'m>,
    pub plan: &'a Plan<'a>,
    pub stage: &'a Stage,
    /// For each access that follows a line, its first address without the constant.
    pub bases: &'a [Option<Value>],
    pub lanes: u32,
    /// The part at hand.
    pub part: u32,
    location: Option<Metadata>,
    /// What each instruction is in the part at hand. Lanes that are wider than its type extend it with zeros.
    pub vectors: FxHashMap<Inst, Value>,
    splats: FxHashMap<(Value, Type), Value>,
    /// For each block under a condition, the lanes that get there.
    masks: FxHashMap<Block, Value>,
    /// For each of the plan's lasts, the phi of the lanes' rounds, and those of the part at hand.
    numbers: Vec<(Inst, Value)>,
    /// The fields that the part at hand has loaded since it last stored.
    pub loaded: Vec<usize>,
}

impl<'m> Widener<'_, 'm> {
    pub fn cursor(&mut self) -> Cursor<'_, 'm> {
        self.editor.at(self.stage.header).located(self.location)
    }

    /// A cursor for what is computed once before the loop.
    pub fn before(&mut self) -> Cursor<'_, 'm> {
        self.editor.at(self.editor.terminator(self.stage.entry))
    }

    pub fn vector_of(&self, lane: Type) -> Type {
        self.editor.module.types.vector(lane, self.lanes)
    }

    fn add_phi(&mut self, first: Value) -> Inst {
        let phi = self
            .editor
            .add_phi(self.stage.header, self.editor.value_type(first));
        self.editor.add_incoming(phi, first, self.stage.entry);
        phi
    }

    /// Fills the loop, and gives the values of the carried phis after it.
    fn make_loop(mut self, path: &FastPath, parts: u32) -> Vec<Value> {
        let (plan, header) = (self.plan, self.stage.header);
        let counters = plan
            .handover
            .counters
            .iter()
            .filter(|it| plan.lanes.contains_key(&it.0));
        let mut counters: Vec<(Inst, i64, Inst, Value)> = counters
            .map(|&(counter, step)| {
                let (start, ty) = (
                    path.start_of(self.editor, counter),
                    plan.lane_type(self.editor, counter),
                );
                let phi = self.start_counter(path, start, step, ty);
                (counter, step, phi, phi.into())
            })
            .collect();
        for last in plan.lasts() {
            let one = self.editor.module.int(last.ty, 1);
            let phi = self.start_counter(path, one.into(), 1, last.ty);
            self.numbers.push((phi, phi.into()));
        }
        // For each carried phi: the vector phis, and what they get. `Previous` has one for all parts.
        let mut carried: Vec<Vec<(Inst, Value)>> = vec![Vec::new(); plan.carried.len()];
        for part in 0..parts {
            self.part = part;
            self.vectors = counters.iter().map(|it| (it.0, it.3)).collect();
            self.masks.clear();
            self.loaded.clear();
            for (index, phis) in carried.iter_mut().enumerate() {
                self.start_carried(index, path.carried[index], phis);
            }
            for &inst in &plan.insts {
                self.widen(inst, &carried);
            }
            for (phis, &phi) in carried.iter_mut().zip(&plan.handover.carried) {
                let next = self.operand(
                    self.editor.incoming_value(phi, plan.cycle.latch),
                    self.editor.ty(phi),
                );
                phis.last_mut().expect("it was started").1 = next;
            }
            for (_, step, _, value) in &mut counters {
                let distance = step.wrapping_mul(self.lanes.into());
                *value = self.cursor().binary_with(Opcode::Add, *value, distance);
            }
            for index in 0..self.numbers.len() {
                let (numbers, lanes) = (self.numbers[index].1, self.lanes.into());
                self.numbers[index].1 = self.cursor().binary_with(Opcode::Add, numbers, lanes);
            }
        }
        for (phi, next) in counters
            .iter()
            .map(|it| (it.2, it.3))
            .chain(carried.concat())
            .chain(self.numbers.iter().copied())
        {
            self.editor.add_incoming(phi, next, header);
        }
        let kinds = plan.carried.iter().zip(&carried).zip(&path.carried);
        kinds
            .map(|((kind, phis), &first)| self.finish_carried(kind, phis, first))
            .collect()
    }

    fn start_counter(&mut self, path: &FastPath, start: Value, step: i64, ty: Type) -> Inst {
        let (module, lanes) = (self.editor.module, self.lanes);
        let place = self.editor.terminator(self.stage.entry);
        let first = Expander::new(self.editor, place).advance(start, path.done, step);
        let steps: Vec<_> = (0..lanes)
            .map(|lane| module.int(ty, step.wrapping_mul(lane.into())))
            .collect();
        let (steps, mut cursor) = (module.aggregate(self.vector_of(ty), &steps), self.before());
        let first = cursor.cast(Opcode::Trunc, first, ty);
        let all = cursor.splat(first, lanes);
        let vector = cursor.binary(Opcode::Add, Flags::empty(), all, steps.into());
        self.add_phi(vector)
    }

    fn start_carried(&mut self, index: usize, first: Value, phis: &mut Vec<(Inst, Value)>) {
        let (scalar, lanes, is_first) = (
            self.plan.handover.carried[index],
            self.lanes,
            phis.is_empty(),
        );
        let first = match &self.plan.carried[index] {
            Carried::Last(last) => self.editor.module.zero(last.ty).into(),
            _ => first,
        };
        let identity = match self.plan.carried[index] {
            Carried::Previous if !is_first => return,
            Carried::Reduction(Reduction::By(intrinsic)) => {
                lanes::identity(self.editor, intrinsic, self.editor.ty(scalar))
            }
            _ => None,
        };
        let mut vector = self.before().splat(identity.unwrap_or(first), lanes);
        if identity.is_some() && is_first {
            vector = self.before().with_lane(vector, 0, first);
        }
        let phi = self.add_phi(vector);
        phis.push((phi, phi.into()));
        if !matches!(self.plan.carried[index], Carried::Previous) {
            self.vectors.insert(scalar, phi.into());
        }
    }

    fn finish_carried(&mut self, kind: &Carried, phis: &[(Inst, Value)], first: Value) -> Value {
        let (lanes, mut cursor) = (self.lanes, self.editor.at(self.stage.after));
        let mut parts: Vec<Value> = phis.iter().map(|it| it.1).collect();
        let joining = match *kind {
            Carried::Previous => return cursor.lane(parts[0], lanes - 1),
            Carried::Reduction(Reduction::By(intrinsic)) => intrinsic,
            Carried::Last(_) => Intrinsic::VectorReduceUMax,
            Carried::Reduction(Reduction::Flag(raised)) => {
                let raised = cursor.splat(raised, lanes);
                for part in &mut parts {
                    // A lane that is still the first value may be poison, where the result is not.
                    let is_raised = cursor.compare(IntPredicate::Eq, *part, raised);
                    *part = cursor.freeze(is_raised);
                }
                Intrinsic::VectorReduceOr
            }
        };
        let all = parts
            .into_iter()
            .reduce(|all, part| lanes::join(&mut cursor, joining, all, part));
        let result = lanes::reduce(&mut cursor, joining, all.expect("there is a part"));
        match *kind {
            Carried::Reduction(Reduction::Flag(raised)) => cursor.select(result, raised, first),
            Carried::Last(ref last) => last.result(self.editor, self.stage.after, result, first),
            _ => result,
        }
    }

    /// A value as a vector of lanes of a type: its own, or an integer one that is narrower.
    pub fn operand(&mut self, value: Value, lane: Type) -> Value {
        let (lanes, ty) = (self.lanes, self.vector_of(lane));
        let Some(inst) = value
            .as_inst()
            .filter(|_| !self.plan.cycle.is_invariant(self.editor, value))
        else {
            if let Some(&known) = self.splats.get(&(value, lane)) {
                return known;
            }
            let literal = self
                .editor
                .module
                .as_signed(value)
                .map(|it| self.editor.module.int(lane, it as i64).into());
            let scalar = literal.unwrap_or_else(|| self.before().cast(Opcode::Trunc, value, lane));
            let splat = self.before().splat(scalar, lanes);
            return *self.splats.entry((value, lane)).or_insert(splat);
        };
        let is_unsigned = self.plan.lanes.get(&inst).is_some_and(|it| it.is_unsigned);
        let vector = self.vectors[&inst];
        self.cursor().resize(
            if is_unsigned {
                Opcode::ZExt
            } else {
                Opcode::SExt
            },
            vector,
            ty,
        )
    }

    /// The lanes that get to a block, unless all do.
    pub fn mask(&mut self, block: Block) -> Option<Value> {
        if self.plan.cycle.always_runs(block) || self.masks.contains_key(&block) {
            return self.masks.get(&block).copied();
        }
        let sources: Vec<Block> = self.editor.predecessors(block).collect();
        let edges: Vec<Value> = sources
            .into_iter()
            .map(|from| self.edge_mask(from, block))
            .collect();
        let mask = edges
            .into_iter()
            .reduce(|all, edge| self.cursor().binary(Opcode::Or, Flags::empty(), all, edge));
        self.masks.extend(mask.map(|it| (block, it)));
        mask
    }

    fn edge_mask(&mut self, from: Block, to: Block) -> Value {
        let (branch, above) = (self.editor.terminator(from), self.mask(from));
        let mut destinations = self.editor.destinations(branch);
        let is_chosen =
            is_fork(self.editor, &self.plan.cycle, branch) && destinations.any(|it| it != to);
        drop(destinations);
        if !is_chosen {
            return above.unwrap_or_else(|| self.operand(Constant::TRUE.into(), Type::I1));
        }
        let mut taken = self.operand(self.editor.operand(branch, 0), Type::I1);
        if self.editor.block_operand(branch, 1) != to {
            taken = self.cursor().binary_with(Opcode::Xor, taken, 1);
        }
        // The condition may be poison in a lane that does not get to it.
        let nowhere = self.operand(Constant::FALSE.into(), Type::I1);
        above.map_or(taken, |above| self.cursor().select(above, taken, nowhere))
    }

    fn widen(&mut self, inst: Inst, carried: &[Vec<(Inst, Value)>]) {
        let (plan, block) = (self.plan, self.editor.block_of(inst));
        self.location = self.editor.location(inst);
        let vector = match self.editor.opcode(inst) {
            Opcode::CondBr => return,
            Opcode::Phi if block == plan.cycle.header => return,
            Opcode::Store => return self.store(inst),
            Opcode::Load => self.load(inst),
            Opcode::Phi => self.blend(inst),
            Opcode::Select if plan.lasts().any(|it| it.choices.contains(&inst)) => {
                self.choose_last(inst)
            }
            Opcode::ZExt | Opcode::SExt | Opcode::Trunc => self.resize(inst),
            _ => self.compute(inst),
        };
        self.vectors.insert(inst, vector);
        for (index, &phi) in plan.handover.carried.iter().enumerate() {
            if matches!(plan.carried[index], Carried::Previous)
                && self.editor.incoming_value(phi, plan.cycle.latch) == inst.into()
            {
                let (lanes, now) = (self.lanes, self.operand(inst.into(), self.editor.ty(phi)));
                let shifted =
                    self.cursor()
                        .shuffle(carried[index][0].1, Some(now), lanes - 1..2 * lanes - 1);
                self.vectors.insert(phi, shifted);
            }
        }
    }

    /// What a select or a phi may choose. Where a last is set, that is the numbers of the rounds.
    fn arm(&mut self, choice: Inst, value: Value, lane: Type) -> Value {
        let is_set = |last: &Last| last.value == value && last.choices.contains(&choice);
        match self.plan.lasts().position(is_set) {
            Some(index) => self.numbers[index].1,
            None => self.operand(value, lane),
        }
    }

    fn choose_last(&mut self, select: Inst) -> Value {
        let [condition, yes, no] = self.editor.first_operands(select);
        let [yes, no] = [yes, no].map(|it| self.arm(select, it, self.editor.ty(select)));
        // A later round would overwrite poison, but perhaps in another lane.
        let condition = self.operand(condition, Type::I1);
        let condition = self.cursor().freeze(condition);
        self.cursor().select(condition, yes, no)
    }

    fn blend(&mut self, phi: Inst) -> Value {
        let (lane, block) = (
            self.plan.lane_type(self.editor, phi),
            self.editor.block_of(phi),
        );
        let entries: Vec<(Value, Block)> = self.editor.incoming(phi).collect();
        // The value that comes by the most edges needs no mask.
        let count = |value| entries.iter().filter(|it| it.0 == value).count();
        let usual = entries.iter().map(|it| it.0).max_by_key(|&it| count(it));
        let usual = usual.expect("a phi has entries");
        let mut blended = self.arm(phi, usual, lane);
        for &(value, from) in entries.iter().filter(|it| it.0 != usual) {
            let (mask, value) = (self.edge_mask(from, block), self.arm(phi, value, lane));
            blended = self.cursor().select(mask, value, blended);
        }
        blended
    }

    fn resize(&mut self, cast: Inst) -> Value {
        let (opcode, source) = (self.editor.opcode(cast), self.editor.operand(cast, 0));
        let (from, to) = (
            self.editor.value_type(source),
            self.plan.lane_type(self.editor, cast),
        );
        let held = source
            .as_inst()
            .and_then(|it| self.vectors.get(&it))
            .copied();
        let is_extended = |&vector: &Value| {
            opcode == Opcode::ZExt
                && self
                    .editor
                    .module
                    .types
                    .scalar(self.editor.value_type(vector))
                    .int_bits()
                    > from.int_bits()
        };
        let narrower = if from.int_bits() < to.int_bits() {
            from
        } else {
            to
        };
        let (vector, ty) = (held.filter(is_extended), self.vector_of(to));
        let vector = vector.unwrap_or_else(|| self.operand(source, narrower));
        self.cursor().resize(opcode, vector, ty)
    }

    fn compute(&mut self, inst: Inst) -> Value {
        let (editor, lanes) = (&*self.editor, self.plan.lanes[&inst]);
        let mut operation = Operation {
            ty: self.vector_of(lanes.result),
            ..editor.operation(inst)
        };
        let mut intrinsic = editor.intrinsic(inst);
        if lanes.has_unsigned_operands {
            (operation, intrinsic) = as_unsigned(operation, intrinsic);
        }
        let lane_of = |value| {
            let own = editor.value_type(value);
            (
                value,
                lanes.operands.filter(|_| own != Type::I1).unwrap_or(own),
            )
        };
        let wanted: SmallVec<[_; 3]> = lane_operands(editor, inst)
            .expect("it was planned")
            .iter()
            .copied()
            .map(lane_of)
            .collect();
        let operands: SmallVec<[_; 3]> = wanted
            .into_iter()
            .map(|(value, lane)| self.operand(value, lane))
            .collect();
        lanes::widened(&mut self.cursor(), inst, (operation, intrinsic), &operands)
    }
}

/// The same operation for numbers that are not negative, whatever their top bit is.
fn as_unsigned(
    mut operation: Operation,
    intrinsic: Option<Intrinsic>,
) -> (Operation, Option<Intrinsic>) {
    if let Some(predicate) = operation.int_predicate() {
        operation = operation.with(predicate.unsigned());
    }
    operation.opcode = match operation.opcode {
        Opcode::AShr => Opcode::LShr,
        Opcode::SDiv => Opcode::UDiv,
        Opcode::SRem => Opcode::URem,
        other => other,
    };
    let intrinsic = intrinsic.map(|it| match it {
        Intrinsic::SMin => Intrinsic::UMin,
        Intrinsic::SMax => Intrinsic::UMax,
        other => other,
    });
    (operation, intrinsic)
}
