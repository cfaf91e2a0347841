//! Decides how each load and store of a loop is made for several rounds at once.

use lindworm_analysis::Loop;
use lindworm_analysis::address::{element_offset, is_dereferenceable};
use lindworm_analysis::dependence::Access;
use lindworm_analysis::recurrence::{Assumption, Recurrences};
use lindworm_ir::edit::Editor;
use lindworm_ir::{Inst, Opcode, Sort, Type, Value};
use lindworm_target::Machine;
use smallvec::SmallVec;

use super::Refusal;
use crate::support::lanes::{bits_of, is_lane};

const MAX_ACCESSES: usize = 64;
/// The most fields of a record that are loaded or stored together.
const MAX_FIELDS: i64 = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Way {
    /// The rounds' elements lie side by side, forwards or backwards.
    Whole,
    /// The same, for only the rounds that get there.
    Masked,
    /// A load of the same in each round.
    Fixed,
    /// A field of records that lie side by side, by the numbers of its group and of the field.
    Field(usize, u32),
    /// One access for each lane, at addresses that follow a line.
    Strided,
    /// One load for each lane, at a fixed base and an index.
    Gathered(Gather),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Gather {
    pub index: Value,
    pub stride: u64,
    pub offset: i64,
    /// The rounds come in runs of this power of two with one index, as for the bits of a bitmap.
    pub sharing: u32,
}

/// The accesses to the fields of one array of records, which become one.
pub struct Group {
    /// For each field, an access to it. The first has one.
    pub fields: SmallVec<[Option<usize>; 4]>,
}

#[derive(Default)]
pub struct Accesses {
    /// In the order of the code.
    pub list: Vec<Access>,
    pub ways: Vec<Way>,
    pub groups: Vec<Group>,
}

/// The type that a load or store moves.
pub fn element(editor: &Editor, access: Inst) -> Type {
    match editor.opcode(access) {
        Opcode::Load => editor.ty(access),
        _ => editor.value_type(editor.operand(access, 0)),
    }
}

pub fn address(editor: &Editor, access: Inst) -> Value {
    *editor.operands(access).last().expect("an address")
}

/// Collects accesses, in any order.
pub struct Finder<'a, 'm> {
    editor: &'a Editor<'m>,
    cycle: &'a Loop<'a>,
    lines: Recurrences<'a, 'm>,
    found: Vec<(Access, Way)>,
}

impl<'a, 'm> Finder<'a, 'm> {
    pub fn new(editor: &'a Editor<'m>, cycle: &'a Loop<'a>) -> Self {
        let mut lines = Recurrences::new(editor, *cycle);
        lines.assumptions = Some(Vec::new());
        Self {
            editor,
            cycle,
            lines,
            found: Vec::new(),
        }
    }

    /// Gives the value that the access needs as a vector.
    pub fn add(&mut self, inst: Inst) -> Result<Option<Value>, Refusal> {
        let (editor, ty) = (self.editor, element(self.editor, inst));
        if !is_lane(ty) || ty == Type::I1 {
            return Err("a value in it cannot be a lane");
        }
        if self.found.len() == MAX_ACCESSES {
            return Err("it has too many accesses");
        }
        let stored = (editor.opcode(inst) == Opcode::Store).then(|| editor.operand(inst, 0));
        let (line, size) = (
            self.lines.of(address(editor, inst)),
            i64::from(bits_of(ty) / 8),
        );
        let (way, needed) = match (line.as_ref().map(|it| it.step.unsigned_abs()), stored) {
            (None, None) => self
                .gathered(inst)
                .ok_or("a load's address follows no line")?,
            (Some(0), None) => (Way::Fixed, None),
            (Some(step), _) if step == size as u64 => (Way::Whole, stored),
            (Some(step), _) if step > size as u64 || stored.is_none() => (Way::Strided, stored),
            (_, _) => return Err("its rounds may store to the same place"),
        };
        self.found.push((
            Access {
                inst,
                line,
                size,
                position: 0,
            },
            way,
        ));
        Ok(needed)
    }

    fn gathered(&self, load: Inst) -> Option<(Way, Option<Value>)> {
        let (editor, mut indices) = (self.editor, Vec::new());
        let step = editor.made_by(editor.operand(load, 0), Opcode::GetElementPtr)?;
        let offset = element_offset(editor, step, |index, stride| indices.push((index, stride)))?;
        let &[(index, stride)] = &indices[..] else {
            return None;
        };
        let is_plain = self.cycle.is_invariant(editor, editor.operand(step, 0))
            && editor.value_type(index) == Type::I64;
        let sharing = self.rounds_sharing(index).unwrap_or(1);
        let gather = Gather {
            index,
            stride,
            offset,
            sharing,
        };
        is_plain.then_some((Way::Gathered(gather), Some(index)))
    }

    /// For a counter that is shifted right, the length of the runs in which only lost bits change.
    fn rounds_sharing(&self, index: Value) -> Option<u32> {
        let editor = self.editor;
        let mut shift = index.as_inst()?;
        if matches!(editor.opcode(shift), Opcode::ZExt | Opcode::SExt) {
            shift = editor.operand(shift, 0).as_inst()?;
        }
        matches!(editor.opcode(shift), Opcode::LShr | Opcode::AShr).then_some(())?;
        let amount = editor.module.as_unsigned(editor.operand(shift, 1))?.min(16) as u32;
        let line = Recurrences::new(editor, *self.cycle).of(editor.operand(shift, 0))?;
        let factors = line.start.terms.iter().map(|it| it.factor);
        let zeros = factors
            .fold(line.start.constant, |all, it| all | it)
            .trailing_zeros();
        (line.step == 1).then(|| 1 << amount.min(zeros))
    }

    pub fn finish(self) -> (Accesses, Vec<Assumption>) {
        let (list, ways) = self.found.into_iter().unzip();
        (
            Accesses {
                list,
                ways,
                groups: Vec::new(),
            },
            self.lines.assumptions.unwrap_or_default(),
        )
    }
}

impl Accesses {
    /// The number of a load or store.
    pub fn find(&self, inst: Inst) -> usize {
        self.list
            .iter()
            .position(|it| it.inst == inst)
            .expect("it was found")
    }

    /// Whether a group of loads lacks its last field, which only the next round is sure to lie beyond.
    pub fn reads_ahead(&self) -> bool {
        self.groups
            .iter()
            .any(|group| group.fields.last() == Some(&None))
    }

    /// Puts the accesses in order, masks those under conditions, and groups the fields of records.
    pub fn arrange(
        &mut self,
        editor: &Editor,
        target: &Machine,
        cycle: &Loop,
        order: &[Inst],
    ) -> Result<(), Refusal> {
        for access in &mut self.list {
            let place = order.iter().position(|&inst| inst == access.inst);
            access.position = place.map_or(0, |it| it + 1);
        }
        let mut all: Vec<_> = self.list.drain(..).zip(self.ways.drain(..)).collect();
        all.order_by_key(|it| it.0.position);
        (self.list, self.ways) = all.into_iter().unzip();
        for index in 0..self.list.len() {
            self.list[index].position = index;
            if !self.may_always_run(editor, cycle, index) {
                let has_mask = self.ways[index] == Way::Whole
                    && target.has_masked_access(element(editor, self.list[index].inst));
                self.ways[index] = has_mask
                    .then_some(Way::Masked)
                    .ok_or("an access under a condition needs a mask that the processor lacks")?;
            }
        }
        for index in 0..self.list.len() {
            if self.ways[index] == Way::Strided {
                self.group_with(editor, index);
            }
        }
        Ok(())
    }

    /// Whether an access runs in each round, or is a load of what is there in each round anyway.
    fn may_always_run(&self, editor: &Editor, cycle: &Loop, index: usize) -> bool {
        let (access, runs) = (&self.list[index], |it: &Access| {
            cycle.always_runs(editor.block_of(it.inst))
        });
        let covers = |other: &Access| {
            runs(other)
                && other.line.is_some()
                && other.line == access.line
                && other.size >= access.size
        };
        let is_there = || {
            is_dereferenceable(
                editor,
                address(editor, access.inst),
                access.size as u64,
                editor.access(access.inst).align,
            )
        };
        runs(access)
            || editor.opcode(access.inst) == Opcode::Load
                && (self.list.iter().any(covers) || is_there())
    }

    /// Makes a group of the strided accesses that are like one and lie in its record.
    fn group_with(&mut self, editor: &Editor, index: usize) -> Option<()> {
        let Access {
            inst,
            size,
            ref line,
            ..
        } = self.list[index];
        let line = line
            .as_ref()
            .filter(|it| it.step % size == 0 && (2..=MAX_FIELDS).contains(&(it.step / size)))?;
        let field_of = |other: usize| {
            let Access {
                inst: partner,
                line: ref theirs,
                ..
            } = self.list[other];
            let is_alike = self.ways[other] == Way::Strided
                && editor.opcode(partner) == editor.opcode(inst)
                && element(editor, partner) == element(editor, inst);
            let distance = line.start.distance_to(
                &theirs
                    .as_ref()
                    .filter(|it| is_alike && it.step == line.step)?
                    .start,
            )?;
            (distance.unsigned_abs() < line.step as u64 && distance % size == 0)
                .then_some((other, distance / size))
        };
        let members: Vec<(usize, i64)> = (index..self.list.len()).filter_map(field_of).collect();
        let lowest = members.iter().map(|it| it.1).min()?;
        let mut fields: SmallVec<[Option<usize>; 4]> =
            (0..line.step / size).map(|_| None).collect();
        for &(member, field) in &members {
            if let Some(place) = fields.get_mut((field - lowest) as usize) {
                place.get_or_insert(member);
            }
        }
        let chosen = fields.iter().flatten().copied();
        // Loads happen at the first of them, and stores at the last.
        let position = match editor.opcode(inst) {
            Opcode::Load => chosen.min(),
            _ => fields.iter().all(Option::is_some).then(|| chosen.max())?,
        }?;
        for (member, field) in fields
            .iter()
            .zip(0..)
            .filter_map(|(member, field)| Some(((*member)?, field)))
        {
            (self.ways[member], self.list[member].position) =
                (Way::Field(self.groups.len(), field), position);
        }
        self.groups.push(Group { fields });
        Some(())
    }
}
