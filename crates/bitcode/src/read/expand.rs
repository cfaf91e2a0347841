//! Turns the constant expressions that LLVM has retired into instructions.
//!
//! Each is computed just before its user or, for a phi, at the end of the incoming block. Nothing
//! can be inserted into a body, so it is rebuilt.

use lindworm_ir::{
    Block, Body, Constant, ConstantKind, Error, Inst, Module, Opcode, Operation, Result, Type,
    Value, ValueKind,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::expressions::comparison;

/// Builds the instructions for retired constants.
struct Expander<'a> {
    module: &'a Module,
    retired: &'a FxHashSet<Constant>,
    body: &'a mut Body,
    /// What has been computed for the instruction at hand.
    computed: FxHashMap<Constant, Value>,
    /// Whether the instructions also run on paths that do not need them.
    is_speculative: bool,
}

impl Expander<'_> {
    /// Recurses no deeper than constants nest.
    fn expand(&mut self, constant: Constant) -> Result<Value> {
        if !self.retired.contains(&constant) {
            return Ok(constant.into());
        }
        if let Some(&value) = self.computed.get(&constant) {
            return Ok(value);
        }
        let (module, ty) = (self.module, self.module.constant_type(constant));
        let value = match module.constant(constant) {
            ConstantKind::Expression(expression) => {
                let mut operation =
                    Operation::new(expression.opcode, ty).with_flags(expression.flags);
                let mut operands = &expression.operands[..];
                match expression.opcode {
                    Opcode::GetElementPtr => operation = operation.with(expression.source_type),
                    Opcode::ICmp | Opcode::FCmp => {
                        let predicate = module.as_unsigned(operands[2]).expect("a predicate");
                        operation = operation.with(comparison(predicate as u64)?.1);
                        operands = &operands[..2];
                    }
                    Opcode::UDiv | Opcode::SDiv | Opcode::URem | Opcode::SRem
                        if self.is_speculative
                            && module.as_signed(operands[1]).is_none_or(|it| it <= 0) =>
                    {
                        return Err(Error::unsupported(
                            "old bitcode with a constant division in a phi",
                        ));
                    }
                    _ => {}
                }
                let operands = operands.iter().map(|&operand| self.expand(operand));
                let operands = operands.collect::<Result<Vec<_>>>()?;
                let inst = self.body.push(operation, &operands);
                self.body.set_name(inst, b"constexpr");
                inst.into()
            }
            ConstantKind::Aggregate(elements) => self.assemble(ty, elements)?,
            ConstantKind::Splat(lane) => {
                let first = self.assemble(ty, &[lane])?;
                let mask = module.zero(module.types.with_scalar(ty, Type::I32));
                let operands = [first, module.poison(ty).into(), mask.into()];
                self.body
                    .push(Operation::new(Opcode::ShuffleVector, ty), &operands)
                    .into()
            }
            _ => return Err(Error::unsupported("this old bitcode's constant expression")),
        };
        self.computed.insert(constant, value);
        Ok(value)
    }

    /// Inserts the elements one by one.
    fn assemble(&mut self, ty: Type, elements: &[Constant]) -> Result<Value> {
        let opcode = if ty.is_vector() {
            Opcode::InsertElement
        } else {
            Opcode::InsertValue
        };
        let elements = elements.iter().map(|&element| self.expand(element));
        let elements = elements.collect::<Result<Vec<_>>>()?;
        let mut whole = self.module.poison(ty).into();
        for (index, element) in (0..).zip(elements) {
            let operands = [whole, element, self.module.int(Type::I32, index).into()];
            whole = self.body.push(Operation::new(opcode, ty), &operands).into();
        }
        Ok(whole)
    }
}

/// Rewrites a body, not yet verified, so that it names none of the `retired` constants.
#[cold]
pub fn expand_retired(
    module: &Module,
    retired: &FxHashSet<Constant>,
    body: &mut Body,
) -> Result<()> {
    let as_retired = |value: Value| value.as_constant().filter(|it| retired.contains(it));
    for value in body.debug_records.iter_mut().flat_map(|it| it.values_mut()) {
        if let Some(constant) = as_retired(*value) {
            *value = module.poison(module.constant_type(constant)).into();
        }
    }
    if !body
        .operand_pool()
        .iter()
        .any(|&it| as_retired(it).is_some())
    {
        return Ok(());
    }
    let old = std::mem::take(body);
    // For each block, the operands of phis that it must compute: the phi, and the position.
    let mut outgoing = FxHashMap::<Block, Vec<(Inst, usize)>>::default();
    for phi in old.insts().filter(|&inst| old.opcode(inst) == Opcode::Phi) {
        for (index, (value, block)) in old.incoming(phi).enumerate() {
            if as_retired(value).is_some() {
                outgoing.entry(block).or_default().push((phi, 2 * index));
            }
        }
    }
    body.reset(&old.arguments().map(|it| old.ty(it)).collect::<Vec<_>>());
    let mut expander = Expander {
        module,
        retired,
        body,
        computed: FxHashMap::default(),
        is_speculative: false,
    };
    let mut moved: Vec<Inst> = old.arguments().collect();
    moved.resize(old.inst_count(), Inst::from_index(0));
    let mut replacements = Vec::new();
    for block in old.blocks() {
        expander.body.start_block();
        for inst in old.block_insts(block) {
            let is_last = inst == old.terminator(block);
            let for_phis = outgoing
                .get(&block)
                .filter(|_| is_last)
                .into_iter()
                .flatten();
            let own_count = if old.opcode(inst) == Opcode::Phi {
                0
            } else {
                old.operands(inst).len()
            };
            expander.computed.clear();
            for (user, position) in (0..own_count).map(|it| (inst, it)).chain(for_phis.copied()) {
                if let Some(constant) = as_retired(old.operand(user, position)) {
                    expander.is_speculative = user != inst && old.opcode(inst) != Opcode::Br;
                    replacements.push((user, position, expander.expand(constant)?));
                }
            }
            let operation = expander.body.import_operation(&old, inst);
            moved[inst.index()] = expander.body.push(operation, old.operands(inst));
        }
    }
    carry_over(old, &moved, body);
    for (user, position, value) in replacements {
        body.operands_mut(moved[user.index()])[position] = value;
    }
    Ok(())
}

/// Renumbers the operands of the instructions that have `moved`, and brings the side tables along.
fn carry_over(mut old: Body, moved: &[Inst], body: &mut Body) {
    let renumber = |value: &mut Value| match value.kind() {
        ValueKind::Inst(inst) => *value = moved[inst.index()].into(),
        ValueKind::Wrapped(inst) => *value = Value::wrapped(moved[inst.index()]),
        _ => {}
    };
    for inst in old.arguments().chain(old.insts()) {
        let new = moved[inst.index()];
        body.operands_mut(new).iter_mut().for_each(renumber);
        body.set_location(new, old.location(inst));
        if !old.name(inst).is_empty() {
            body.set_name(new, old.name(inst));
        }
    }
    for block in old.blocks().filter(|_| old.has_names()) {
        body.set_block_name(block, old.block_name(block));
    }
    for attachment in &mut old.attachments {
        attachment.inst = moved[attachment.inst.index()];
    }
    for record in &mut old.debug_records {
        record.before = moved[record.before.index()];
        record.values_mut().for_each(renumber);
    }
    (body.attachments, body.debug_records) = (old.attachments, old.debug_records);
    (body.labels, body.metadata) = (old.labels, old.metadata);
}
