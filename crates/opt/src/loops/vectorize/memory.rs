//! Makes the loads and stores of a vector loop.

use lindworm_analysis::recurrence::Sum;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Align, Block, Flags, Inst, Intrinsic, Opcode, Type, Value};

use super::accesses::{Gather, Way, element};
use super::plan::Plan;
use super::widen::Widener;
use crate::loops::expander::Expander;
use crate::support::lanes::bits_of;

/// The integer that holds all of a group's record. Shifts then take fields out, and not shuffles.
pub fn packed_record(editor: &Editor, plan: &Plan, group: usize) -> Option<Type> {
    let fields = &plan.accesses.groups[group].fields;
    let field = element(editor, plan.accesses.list[fields[0]?].inst).int_bits()?;
    Some(field * fields.len() as u32)
        .filter(|bits| matches!(bits, 16 | 32))
        .map(Type::int)
}

/// Computes in a block where each access starts, without its constant.
pub fn bases(editor: &mut Editor, plan: &Plan, block: Block) -> Vec<Option<Value>> {
    let mut bases: Vec<Option<Value>> = Vec::new();
    for access in &plan.accesses.list {
        let base = access.line.as_ref().map(|line| {
            let mut earlier = plan.accesses.list.iter().zip(&bases);
            let known = earlier.find_map(|(other, &base)| {
                other
                    .line
                    .as_ref()?
                    .start
                    .distance_to(&line.start)
                    .and(base)
            });
            known.unwrap_or_else(|| {
                Expander::new(editor, block).address(&Sum {
                    constant: 0,
                    ..line.start.clone()
                })
            })
        });
        bases.push(base);
    }
    bases
}

impl Widener<'_, '_> {
    fn step(&self, access: usize) -> i64 {
        self.plan.accesses.list[access]
            .line
            .as_ref()
            .expect("it follows a line")
            .step
    }

    /// The address of an access in one lane of the part at hand.
    fn address(&mut self, access: usize, lane: u32) -> Value {
        let line = self.plan.accesses.list[access]
            .line
            .as_ref()
            .expect("it follows a line");
        let offset = line
            .step
            .wrapping_mul((self.part * self.lanes + lane).into())
            .wrapping_add(line.start.constant);
        let (base, round) = (
            self.bases[access].expect("it follows a line"),
            self.stage.round.into(),
        );
        let moving = Expander::new(self.editor, self.stage.header).advance(base, round, line.step);
        self.cursor().offset(Flags::empty(), moving, offset)
    }

    /// The lowest address of elements that lie side by side.
    fn lowest_address(&mut self, access: usize) -> Value {
        self.address(
            access,
            if self.step(access) < 0 {
                self.lanes - 1
            } else {
                0
            },
        )
    }

    /// Turns lanes in the order of rounds into the order of addresses, or back.
    fn ordered(&mut self, access: usize, vector: Value) -> Value {
        let lanes = self.lanes;
        if self.step(access) < 0 {
            self.cursor().shuffle(vector, None, (0..lanes).rev())
        } else {
            vector
        }
    }

    fn mask_of(&mut self, access: usize) -> Value {
        let mask = self.mask(self.editor.block_of(self.plan.accesses.list[access].inst));
        self.ordered(access, mask.expect("it is under a condition"))
    }

    /// The alignment that holds in every round, also in those that do not get to the access.
    fn align(&self, inst: Inst) -> Align {
        let runs = self.plan.cycle.always_runs(self.editor.block_of(inst));
        if runs {
            self.editor.access(inst).align
        } else {
            Align::ONE
        }
    }

    pub(super) fn load(&mut self, load: Inst) -> Value {
        let (access, lane, lanes) = (
            self.plan.accesses.find(load),
            self.editor.ty(load),
            self.lanes,
        );
        let (ty, align) = (self.vector_of(lane), self.align(load));
        let poison: Value = self.editor.module.poison(ty).into();
        match self.plan.accesses.ways[access] {
            Way::Whole => {
                let address = self.lowest_address(access);
                let vector = self.cursor().load(ty, address, align);
                self.ordered(access, vector.into())
            }
            Way::Masked => {
                let arguments = [self.lowest_address(access), self.mask_of(access), poison];
                let vector =
                    self.cursor()
                        .intrinsic(Intrinsic::MaskedLoad, &[ty, Type::PTR], &arguments);
                self.ordered(access, vector.into())
            }
            Way::Fixed => {
                let offset = self.plan.accesses.list[access]
                    .line
                    .as_ref()
                    .expect("it is fixed")
                    .start
                    .constant;
                let (base, mut cursor) = (self.bases[access].expect("it is fixed"), self.before());
                let address = cursor.offset(Flags::empty(), base, offset);
                let scalar = cursor.load(lane, address, align);
                cursor.splat(scalar.into(), lanes)
            }
            Way::Field(group, _) => {
                let is_first = self.plan.accesses.list[access].position == access;
                if is_first && self.reuse_records(group).is_none() {
                    self.load_records(group);
                }
                self.vectors[&load]
            }
            Way::Gathered(gather) => {
                // The first round of each part is a multiple of its lanes.
                let sharing = gather.sharing.min(lanes);
                let loaded = (0..lanes / sharing).fold(poison, |vector, at| {
                    let address = self.gathered_address(load, gather, at * sharing);
                    let scalar = self.cursor().load(lane, address, align);
                    self.cursor().with_lane(vector, at, scalar.into())
                });
                match sharing {
                    1 => loaded,
                    _ => self
                        .cursor()
                        .shuffle(loaded, None, (0..lanes).map(|at| at / sharing)),
                }
            }
            Way::Strided => (0..lanes).fold(poison, |vector, at| {
                let address = self.address(access, at);
                let scalar = self.cursor().load(lane, address, align);
                self.cursor().with_lane(vector, at, scalar.into())
            }),
        }
    }

    fn gathered_address(&mut self, load: Inst, gather: Gather, lane: u32) -> Value {
        let Gather {
            index,
            stride,
            offset,
            ..
        } = gather;
        let element = self
            .editor
            .operand(load, 0)
            .as_inst()
            .expect("a getelementptr");
        let (base, indices) = (
            self.editor.operand(element, 0),
            self.operand(index, Type::I64),
        );
        let index = self.cursor().lane(indices, lane);
        let address =
            Expander::new(self.editor, self.stage.header).advance(base, index, stride as i64);
        self.cursor().offset(Flags::empty(), address, offset)
    }

    /// Takes a group's fields from earlier loads. The stores in between have been put off.
    fn reuse_records(&mut self, group: usize) -> Option<()> {
        let (accesses, editor) = (&self.plan.accesses, &*self.editor);
        let earlier = |&field: &usize| {
            let field = &accesses.list[field];
            let mut loaded = self.loaded.iter().map(|&it| &accesses.list[it]);
            let same = loaded
                .find(|it| it.line == field.line && editor.ty(it.inst) == editor.ty(field.inst))?;
            Some((field.inst, self.vectors[&same.inst]))
        };
        let fields = accesses.groups[group].fields.iter().flatten();
        let found: Vec<(Inst, Value)> = fields.map(earlier).collect::<Option<_>>()?;
        self.vectors.extend(found);
        Some(())
    }

    /// Loads a group's records, and takes each field out.
    fn load_records(&mut self, group: usize) {
        let (accesses, lanes) = (&self.plan.accesses, self.lanes);
        let (fields, packed) = (
            &accesses.groups[group].fields,
            packed_record(self.editor, self.plan, group),
        );
        let (first, count) = (
            fields[0].expect("it has a first field"),
            fields.len() as u32,
        );
        let lane = self.editor.ty(accesses.list[first].inst);
        let ty = packed.map_or(self.editor.module.types.vector(lane, count * lanes), |it| {
            self.vector_of(it)
        });
        let (address, align) = (
            self.address(first, 0),
            self.align(accesses.list[first].inst),
        );
        let records = self.cursor().load(ty, address, align).into();
        for (access, field) in fields
            .iter()
            .zip(0..)
            .filter_map(|(access, field)| Some(((*access)?, field)))
        {
            let mut cursor = self.cursor();
            let vector = match packed {
                Some(_) => {
                    let shifted =
                        cursor.binary_with(Opcode::LShr, records, (field * bits_of(lane)).into());
                    cursor.binary_with(Opcode::And, shifted, (1 << bits_of(lane)) - 1)
                }
                None => cursor.shuffle(records, None, (0..lanes).map(|at| at * count + field)),
            };
            self.vectors.insert(accesses.list[access].inst, vector);
            self.loaded.push(access);
        }
    }

    fn stored(&mut self, store: Inst) -> Value {
        self.operand(self.editor.operand(store, 0), element(self.editor, store))
    }

    pub(super) fn store(&mut self, store: Inst) {
        let (access, align) = (self.plan.accesses.find(store), self.align(store));
        // A field is stored with the last of its group.
        if self.plan.accesses.list[access].position != access {
            return;
        }
        self.loaded.clear();
        match self.plan.accesses.ways[access] {
            Way::Field(group, _) => self.store_records(group),
            Way::Strided => {
                let vector = self.stored(store);
                for lane in 0..self.lanes {
                    let (scalar, address) =
                        (self.cursor().lane(vector, lane), self.address(access, lane));
                    self.cursor().store(scalar, address, align);
                }
            }
            way => {
                let vector = self.stored(store);
                let (vector, address) = (self.ordered(access, vector), self.lowest_address(access));
                if way == Way::Whole {
                    self.cursor().store(vector, address, align);
                    return;
                }
                let (ty, mask) = (self.editor.value_type(vector), self.mask_of(access));
                self.cursor().intrinsic(
                    Intrinsic::MaskedStore,
                    &[ty, Type::PTR],
                    &[vector, address, mask],
                );
            }
        }
    }

    fn store_records(&mut self, group: usize) {
        let accesses = &self.plan.accesses;
        let members: Vec<usize> = accesses.groups[group]
            .fields
            .iter()
            .flatten()
            .copied()
            .collect();
        let fields: Vec<Value> = members
            .iter()
            .map(|&it| self.stored(accesses.list[it].inst))
            .collect();
        let records = match packed_record(self.editor, self.plan, group) {
            Some(record) => self.pack(&fields, record),
            None => self
                .permute(&fields)
                .unwrap_or_else(|| self.interleave(fields)),
        };
        let (address, align) = (
            self.address(members[0], 0),
            self.align(accesses.list[members[0]].inst),
        );
        self.cursor().store(records, address, align);
    }

    fn pack(&mut self, fields: &[Value], record: Type) -> Value {
        let (ty, bits) = (
            self.vector_of(record),
            bits_of(record) as usize / fields.len(),
        );
        let mut records: Value = self.editor.module.zero(ty).into();
        for (index, &field) in fields.iter().enumerate() {
            let mut cursor = self.cursor();
            // Poison must not reach the other fields.
            let field = cursor.freeze(field);
            let field = cursor.cast(Opcode::ZExt, field, ty);
            let field = cursor.binary_with(Opcode::Shl, field, (index * bits) as i64);
            records = cursor.binary(Opcode::Or, Flags::empty(), field, records);
        }
        records
    }

    /// One shuffle, if the fields all come from loaded records with as many.
    fn permute(&mut self, fields: &[Value]) -> Option<Value> {
        let (editor, count) = (&*self.editor, fields.len() as u32);
        let origin = |&field: &Value| {
            let [records, _, mask] =
                editor.first_operands(editor.made_by(field, Opcode::ShuffleVector)?);
            let first = editor.module.element(mask.as_constant()?, 0)?;
            Some((records, editor.module.as_unsigned(first)? as u32))
        };
        let origins: Vec<(Value, u32)> = fields.iter().map(origin).collect::<Option<_>>()?;
        let records = origins[0].0;
        let length = editor
            .module
            .types
            .as_vector(editor.value_type(records))?
            .lanes;
        let is_one_source =
            length == count * self.lanes && origins.iter().all(|it| it.0 == records);
        let order = (0..length).map(|at| at / count * count + origins[(at % count) as usize].1);
        is_one_source.then(|| self.cursor().shuffle(records, None, order))
    }

    /// Puts the fields end to end, in pairs, and then takes a lane from each in turn.
    fn interleave(&mut self, mut vectors: Vec<Value>) -> Value {
        let (count, lanes, mut length) = (vectors.len() as u32, self.lanes, self.lanes);
        while vectors.len() > 2 {
            let join = |pair: &[Value]| {
                self.cursor()
                    .shuffle(pair[0], pair.get(1).copied(), 0..2 * length)
            };
            vectors = vectors.chunks(2).map(join).collect();
            length *= 2;
        }
        let order = (0..count * lanes).map(|at| at % count * lanes + at / count);
        self.cursor().shuffle(vectors[0], Some(vectors[1]), order)
    }
}
