//! What a debugger needs to know of the finished function. Nothing here changes its code.

use lindworm_code::{FrameVariable, Holder};
use lindworm_ir::attributes::{AttributeKind, AttributeKinds};
use lindworm_ir::metadata::{Field, expression};
use lindworm_ir::{
    ConstantKind, DebugOperand, DebugRecord, DebugRecordKind, Inst, Metadata, MetadataKind, Opcode,
    Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Selector;
use crate::emitter::Place;
use crate::variables::{Binding, Operand, Piece};
use crate::{Base, Location, Target, Term, Tier, Virtual};

/// What a record comes to: a description, and the value that it starts from if there is one.
type Statement = (FrameVariable, Option<Value>);

/// A variable, and the call that it was inlined at.
type Instance = (Metadata, Option<Metadata>);

impl<T: Target> Selector<'_, '_, T> {
    /// At `-O0`, a pointer argument that may stand for a variable gets a slot, with `-g` or without.
    #[inline]
    pub(super) fn prepare_variables(&mut self) {
        use AttributeKind::{Align, DeadOnReturn, StructRet};
        const SIGNS: AttributeKinds = AttributeKinds::of(&[Align, DeadOnReturn, StructRet]);
        let (table, list) = (
            &self.module.attributes,
            self.module.function(self.function).attributes,
        );
        let is_tracked = self.emitter.optimizes && !self.body.debug_records.is_empty();
        self.emitter.code.variables = is_tracked.then(Box::default);
        if !self.emitter.optimizes && table.parameter_kinds(list).intersects(SIGNS) {
            for (argument, &set) in self.body.arguments().zip(table.parameters(list)) {
                if table.kinds(set).intersects(SIGNS) {
                    self.tables.survey.keep(argument);
                }
            }
        }
    }

    /// Notes that an edge has computed a value for a phi.
    #[inline]
    pub(super) fn note_copy(&mut self, value: Value, computed: Term) {
        if let Some(variables) = &mut self.emitter.code.variables
            && let Place::Register(part) = computed.place()
        {
            variables.copies.push((part, value));
        }
    }

    /// Tells the `-O2` tier what each record says, now that every value has its term.
    pub(super) fn bind_variables(&mut self) {
        let Some(mut variables) = self.emitter.code.variables.take() else {
            return;
        };
        let (mut numbers, mut described) = (FxHashMap::default(), FxHashMap::default());
        for (record, (description, value)) in self.body.debug_records.iter().zip(self.statements())
        {
            let node = description
                .expression
                .and_then(|it| self.module.metadata.node(it));
            let Some(node) = node.filter(|_| !self.is_settled(&description, value)) else {
                continue;
            };
            let next = numbers.len() as u32;
            let instance = self.instance(record);
            let variable = *numbers.entry(instance).or_insert(next);
            let outer = |&call: &Metadata| self.module.metadata.node(call)?.get(Field::InlinedAt);
            let depth = std::iter::successors(instance.1, outer).take(16).count();
            let (start, bits) = expression::fragment(node.elements()).unwrap_or((0, u64::MAX));
            let piece = Piece {
                variable,
                start,
                end: start.saturating_add(bits),
                depth,
            };
            let mut way = |holder, addend, operand| {
                let FrameVariable {
                    expression,
                    bits,
                    is_address,
                    ..
                } = description;
                let key = (variable, expression, holder, addend, bits, is_address);
                let number = *described.entry(key).or_insert_with(|| {
                    variables.descriptions.push((
                        FrameVariable {
                            holder,
                            addend,
                            ..description
                        },
                        piece,
                    ));
                    variables.descriptions.len() as u32 - 1
                });
                (number, operand)
            };
            let ways = value.map_or([None; 2], |value| {
                match (self.part_of(value), self.fixed_holder(value)) {
                    (Some((part, 0)), _) => [Some(way(None, 0, Operand::Part(part))), None],
                    (part, fixed) => {
                        let sum = part.map(|(part, addend)| way(None, addend, Operand::Part(part)));
                        let first = sum.or_else(|| fixed.map(|_| way(fixed, 0, Operand::Fixed)));
                        [first, Some(way(None, 0, Operand::Value(value)))]
                    }
                }
            });
            variables.bindings.push(Binding {
                before: record.before,
                piece,
                ways,
            });
        }
        self.emitter.code.variables = Some(variables);
    }

    pub(super) fn note_debug_facts(&mut self, tier: &mut dyn Tier<T>) {
        let (body, own) = (self.body, &self.module.globals[self.function].metadata);
        let subprogram = (own.iter().chain(&body.metadata)).find(|it| it.0 == MetadataKind::DBG);
        let facts = &mut self.emitter.code.function.debug;
        if subprogram.is_none() && facts.subprogram.is_none() {
            return;
        }
        let mut facts = std::mem::take(facts);
        facts.subprogram = subprogram.map(|it| it.1);

        facts.locations.clear();
        let sources = self.emitter.code.sources.iter();
        let located = sources.filter_map(|&(offset, inst)| Some((offset, body.location(inst)?)));
        facts.locations.extend(located);
        // A decoder that skips merging gives equal locations different ids.
        let node = |id| self.module.metadata.node(id);
        facts
            .locations
            .dedup_by(|row, last| row.1 == last.1 || node(row.1) == node(last.1));

        facts.omits_frame_pointer = self.emitter.code.frame.omits_pointer;
        facts.variables.clear();
        for (mut description, value) in self.statements() {
            if self.is_settled(&description, value) {
                description.holder = value.and_then(|it| self.fixed_holder(it));
            } else if description.is_address
                && let Some(fast) = tier.as_fast()
                && let Some((part, addend)) = value.and_then(|it| self.part_of(it))
            {
                (description.holder, description.addend) =
                    (fast.lasting_slot(part).map(Holder::Slot), addend);
            }
            facts.variables.push(description);
        }
        if let Some(variables) = self.emitter.code.variables.take() {
            for sighting in &variables.sightings {
                let description = variables.descriptions[sighting.description as usize].0;
                let holder = match sighting.location {
                    Some(Location::Register(register)) => {
                        Some(Holder::Register(T::dwarf_number(register)))
                    }
                    Some(slot) => Some(Holder::Slot(slot.slot())),
                    None => description.holder,
                };
                facts.variables.push(FrameVariable {
                    holder,
                    extent: Some(sighting.extent),
                    ..description
                });
            }
        }
        let anchor = self.emitter.code.frame.anchor;
        for description in &mut facts.variables {
            match &mut description.holder {
                // Locals lie below their anchor, and what the caller left lies above its own.
                Some(Holder::Slot(offset) | Holder::FrameAddress(offset)) => {
                    *offset += if *offset <= 0 {
                        anchor.locals
                    } else {
                        anchor.incoming
                    };
                }
                Some(Holder::Register(_) | Holder::Number(_)) | None => {}
            }
        }
        self.emitter.code.function.debug = facts;
    }

    fn instance(&self, record: &DebugRecord) -> Instance {
        let location = self.module.metadata.node(record.location);
        (
            record.variable,
            location.and_then(|it| it.get(Field::InlinedAt)),
        )
    }

    /// What each record comes to, in order.
    fn statements(&self) -> Vec<Statement> {
        let (body, records) = (self.body, &self.body.debug_records);
        let assigning = body
            .attachments
            .iter()
            .filter(|it| it.kind == MetadataKind::ASSIGN_ID);
        let stores: FxHashMap<Metadata, Inst> = assigning.map(|it| (it.node, it.inst)).collect();
        let statement = |record: &DebugRecord| {
            let mut is_address = record.kind == DebugRecordKind::Declare;
            let mut value = match (record.kind, &record.operand) {
                (DebugRecordKind::Label | DebugRecordKind::DeclareValue, _)
                | (_, DebugOperand::List(_)) => None,
                (_, &DebugOperand::One(value)) => Some(value),
            };
            let mut expression = record.expression;
            // A variable that is still in memory is there from its `alloca` on, and after each store
            // that has stayed by its record. Without that store, memory is stale.
            if let Some(assignment) = record
                .assignment
                .as_ref()
                .filter(|it| it.address.as_inst().is_some())
            {
                let is_done = |&store: &Inst| {
                    store < record.before && body.block_of(store) == body.block_of(record.before)
                };
                let store = stores.get(&assignment.id).copied();
                let slot = store.filter(|&it| body.opcode(it) == Opcode::Alloca);
                if slot.is_none() && store.is_some_and(|it| is_done(&it)) {
                    // It says nothing new.
                    expression = None;
                }
                let node = self.module.metadata.node(assignment.address_expression);
                let is_plain = node.is_some_and(|it| it.elements().is_empty());
                (is_address, value) = (true, slot.filter(|_| is_plain).map(Value::from));
            }
            let ty = value.map(|it| body.type_of(self.module, it));
            let bits = ty
                .and_then(|it| it.int_bits())
                .filter(|&bits| bits <= 64)
                .unwrap_or(0) as u8;
            let (variable, location) = (record.variable, record.location);
            let description = FrameVariable {
                variable,
                location,
                expression,
                holder: None,
                addend: 0,
                bits,
                is_address,
                extent: None,
            };
            (description, value)
        };
        let mut statements = Vec::from_iter(records.iter().map(statement));
        if !stores.is_empty() {
            self.drop_stale_slots(&mut statements);
        }
        statements
    }

    /// Takes its slot from each variable that has been assigned to without a store.
    fn drop_stale_slots(&self, statements: &mut [Statement]) {
        let records = &self.body.debug_records;
        let is_stale = |(description, value): &Statement| {
            description.expression.is_some() && !(description.is_address && value.is_some())
        };
        let stale = records.iter().zip(&*statements).filter(|it| is_stale(it.1));
        let stale: FxHashSet<Instance> = stale.map(|it| self.instance(it.0)).collect();
        for (record, (description, value)) in records.iter().zip(statements) {
            if record.assignment.is_some()
                && description.is_address
                && stale.contains(&self.instance(record))
            {
                (description.expression, *value) = (record.expression, None);
            }
        }
    }

    /// Whether a statement puts its variable in one place in the frame for the whole function.
    fn is_settled(&self, description: &FrameVariable, value: Option<Value>) -> bool {
        description.is_address
            && matches!(
                value.and_then(|it| self.fixed_holder(it)),
                Some(Holder::FrameAddress(_))
            )
    }

    /// The register that a value is in, and what is yet to be added to that.
    fn part_of(&self, value: Value) -> Option<(Virtual, i32)> {
        match self.tables.terms[value.as_inst()?.index()].place() {
            Place::Register(part) => Some((part, 0)),
            Place::Offset(part, addend) => Some((part, addend)),
            _ => None,
        }
    }

    /// A value that is a number or an address in the frame. An offset is yet to get its anchor's.
    fn fixed_holder(&self, value: Value) -> Option<Holder> {
        if let Some(constant) = value.as_constant() {
            let ty = self.module.constant_type(constant);
            let bits = match self.module.constant(constant) {
                ConstantKind::Float(bits) if ty.float_bits() <= Some(64) => bits,
                ConstantKind::Zero if ty.is_pointer() => 0,
                _ => self
                    .module
                    .as_unsigned(constant)
                    .filter(|_| ty.int_bits() <= Some(64))?,
            };
            return Some(Holder::Number(bits as u64));
        }
        let address = match self.tables.terms[value.as_inst()?.index()].place() {
            Place::Frame(offset) => crate::Address::frame(offset),
            Place::Address(index) => self.emitter.listed_address(index),
            _ => return None,
        };
        let is_inside = match address.base {
            Base::Frame => address.offset <= 0,
            Base::Incoming => address.offset > 0,
            _ => false,
        };
        (is_inside && address.index.is_none()).then_some(Holder::FrameAddress(address.offset))
    }
}
