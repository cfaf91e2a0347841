//! Turns the constant expressions that LLVM has retired into instructions.
//!
//! Each is computed just before its user or, for a phi, at the end of the incoming block.

use std::collections::BTreeMap;

use lindworm_ir::open::OpenBodies;
use lindworm_ir::{
    Body, Constant, ConstantKind, Error, Inst, Module, Opcode, Operation, Result, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::expressions::comparison;

/// Builds the instructions for retired constants.
struct Expander<'a> {
    module: &'a Module,
    retired: &'a FxHashSet<Constant>,
    open: &'a mut OpenBodies,
    /// The instruction that they go before.
    place: Inst,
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
                let inst = self.push(operation, &operands);
                self.open.set_name(inst, b"constexpr");
                inst.into()
            }
            ConstantKind::Aggregate(elements) => self.assemble(ty, elements)?,
            ConstantKind::Splat(lane) => {
                let first = self.assemble(ty, &[lane])?;
                let mask = module.zero(module.types.with_scalar(ty, Type::I32));
                let operands = [first, module.poison(ty).into(), mask.into()];
                self.push(Operation::new(Opcode::ShuffleVector, ty), &operands)
                    .into()
            }
            _ => return Err(Error::unsupported("this old bitcode's constant expression")),
        };
        self.computed.insert(constant, value);
        Ok(value)
    }

    fn push(&mut self, operation: Operation, operands: &[Value]) -> Inst {
        let inst = self.open.create(operation, operands);
        self.open.place_ahead(inst, self.place.into());
        inst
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
            whole = self.push(Operation::new(opcode, ty), &operands).into();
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

    // For each instruction, the operands to compute before it: the user, and the position.
    let mut wanted = BTreeMap::<Inst, Vec<(Inst, usize, Constant)>>::new();
    for user in body.insts() {
        for (position, &operand) in body.operands(user).iter().enumerate() {
            let Some(constant) = as_retired(operand) else {
                continue;
            };
            let place = match body.opcode(user) {
                Opcode::Phi => match body.block_operand(user, position + 1) {
                    block if block.index() < body.block_count() => body.terminator(block),
                    _ => return Err(Error::new("a block does not exist")),
                },
                _ => user,
            };
            wanted
                .entry(place)
                .or_default()
                .push((user, position, constant));
        }
    }
    let (outcome, stray) = body.rewrite(module, |open, _| {
        for (place, mut operands) in wanted {
            let mut expander = Expander {
                module,
                retired,
                open,
                place,
                computed: FxHashMap::default(),
                is_speculative: false,
            };
            operands.sort_by_key(|it| it.0 != place);
            for (user, position, constant) in operands {
                expander.is_speculative =
                    user != place && expander.open.opcode(place) != Opcode::Br;
                let value = expander.expand(constant)?;
                expander.open.set_operand(user, position, value);
            }
        }
        Ok(())
    });
    stray.map_or(outcome, |_| Err(Error::new("an operand does not exist")))
}
