//! The records of `call`, `invoke` and `callbr`, and of their bundles.

use lindworm_ir::CallingConvention;
use lindworm_ir::tally::is_ordinary;
use lindworm_ir::{
    Bundle, Call, DebugOperand, Flags, Opcode, Operation, Result, Tail, Type, Value, ValueKind,
};

use super::function::BodyReader;
use super::globals::calling_convention;
use super::legacy;
use super::tables::entry;
use crate::codes::{call, decode_flags};
use crate::damaged;
use crate::stream::Fields;

const MOST_USUAL_OPERANDS: usize = 12;

/// What a call's record says before its function type.
struct Head<'a> {
    opcode: Opcode,
    attributes: u64,
    convention: u64,
    tail: Option<Tail>,
    flags: Flags,
    is_explicit: bool,
    /// The default block, and the others.
    destinations: [&'a [u64]; 2],
}

impl Head<'_> {
    #[inline(always)]
    fn new(opcode: Opcode, attributes: u64, marks: u64) -> Self {
        Self {
            opcode,
            attributes,
            convention: marks >> 1 & 0x3ff,
            tail: None,
            flags: Flags::empty(),
            is_explicit: marks & call::EXPLICIT_TYPE != 0,
            destinations: [&[]; 2],
        }
    }
}

impl BodyReader<'_> {
    /// A plain `call` of a kind that the verifier has passed before, if its operands are at hand.
    /// For any other it does nothing.
    #[inline(never)]
    pub fn read_usual_call(&mut self, fields: Fields<'_>) -> Option<()> {
        let &[
            attributes,
            call::EXPLICIT_TYPE,
            ty,
            callee,
            ref arguments @ ..,
        ] = fields.0
        else {
            return None;
        };
        let call = Call {
            function_type: *self.tables.types.get(ty as usize)?,
            attributes: *self.tables.attribute_lists.get(attributes as usize)?,
            convention: CallingConvention::C,
            tail: None,
            argument_count: arguments.len() as u32,
        };
        let signature = self.module.types.as_function(call.function_type)?;
        let is_plain = arguments.len() == signature.parameters.len()
            && is_ordinary(signature.result)
            && self.buffers.bundles.is_empty()
            && !self.tables.typed_pointers.are_used()
            && self.verifier.is_usual_call(&call);
        let callee = self
            .at_hand(callee)
            .filter(|it| is_plain && it.sure == Type::PTR)?;
        let mut buffer = [callee.value; MOST_USUAL_OPERANDS];
        let operands = buffer.get_mut(..=arguments.len())?;
        for position in 0..arguments.len() {
            let (argument, ty) = (
                self.at_hand(arguments[position])?,
                signature.parameters[position],
            );
            operands[1 + position] =
                (argument.sure == ty && ty != Type::VOID).then_some(argument.value)?;
        }
        for (position, operand) in operands.iter().enumerate() {
            if let Some(used) = operand.as_inst() {
                self.buffers
                    .tally
                    .count_early(used, self.first_inst)
                    .note_position(position);
            }
        }
        let operation =
            Operation::new(Opcode::Call, signature.result).with(self.body.add_call(call, &[]));
        let inst = self.body.push(operation, operands);
        self.pushed(operation, inst, signature.result);
        Some(())
    }

    #[inline(never)]
    pub fn read_call(&mut self, mut fields: Fields<'_>) -> Result<()> {
        let [attributes, marks] = fields.array()?;
        let mut head = Head::new(Opcode::Call, attributes, marks);
        let tails = [
            (call::NO_TAIL, Tail::Never),
            (call::MUST_TAIL, Tail::Must),
            (call::TAIL, Tail::May),
        ];
        head.tail = tails.iter().find(|it| marks & it.0 != 0).map(|it| it.1);
        if marks & call::FAST_MATH != 0 {
            head.flags = decode_flags(Opcode::Call, fields.next()?);
        }
        self.read_callee_and_arguments(head, fields)
    }

    pub fn read_invoke(&mut self, mut fields: Fields<'_>) -> Result<()> {
        let [attributes, marks] = fields.array()?;
        let head = Head {
            convention: marks & 0x3ff,
            is_explicit: marks & call::INVOKE_EXPLICIT_TYPE != 0,
            destinations: [fields.take(1)?, fields.take(1)?],
            ..Head::new(Opcode::Invoke, attributes, marks)
        };
        self.read_callee_and_arguments(head, fields)
    }

    #[cold]
    pub fn read_call_branch(&mut self, mut fields: Fields<'_>) -> Result<()> {
        let [attributes, marks] = fields.array()?;
        let head = Head {
            destinations: [fields.take(1)?, fields.counted()?.0],
            ..Head::new(Opcode::CallBr, attributes, marks)
        };
        self.read_callee_and_arguments(head, fields)
    }

    fn read_callee_and_arguments(&mut self, head: Head<'_>, mut fields: Fields<'_>) -> Result<()> {
        let (module, tables, fields) = (self.module, self.tables, &mut fields);
        let type_number = fields.next()?;
        let function_type = tables.ty(type_number)?;
        let Some(signature) = module
            .types
            .as_function(function_type)
            .filter(|_| head.is_explicit)
        else {
            return Err(damaged("a call has no function type"));
        };
        let callee = self.typed(fields)?;

        self.buffers.operands.clear();
        self.buffers.operands.push(callee.value);
        let mut listed = Vec::new();
        for &parameter in &signature.parameters {
            let argument = match parameter {
                Type::METADATA => self.metadata_argument(fields.next()?, &mut listed)?,
                _ => self.untyped(fields)?.value,
            };
            self.buffers.operands.push(argument);
        }
        while !fields.is_empty() {
            self.add_typed(fields)?;
        }
        let mut call = Call {
            function_type,
            attributes: entry(&tables.attribute_lists, head.attributes, "attribute list")?,
            convention: calling_convention(head.convention)?,
            tail: head.tail,
            argument_count: self.buffers.operands.len() as u32 - 1,
        };
        if tables.typed_pointers.are_used() {
            let operands = &mut self.buffers.operands;
            legacy::complete_call(module, tables, type_number, operands[0], &mut call);
            if head.opcode == Opcode::CallBr {
                legacy::drop_label_arguments(
                    module,
                    head.destinations[1].len(),
                    &mut call,
                    operands,
                );
            }
        }
        let buffers = &mut *self.buffers;
        let detail = if buffers.bundles.is_empty() && listed.is_empty() {
            self.body.add_call(call, &[])
        } else {
            buffers.operands.append(&mut buffers.bundle_operands);
            buffers.operands.append(&mut listed);
            self.body
                .add_call(call, buffers.bundles.drain(..).as_slice())
        };
        for blocks in head.destinations {
            if !blocks.is_empty() {
                self.add_blocks(Fields(blocks))?;
            }
        }
        let operation = Operation::new(head.opcode, signature.result);
        self.push_buffered(operation.with_flags(head.flags).with(detail));
        Ok(())
    }

    /// An operand of type `metadata`.
    ///
    /// Only a debug intrinsic takes a list of values. Its upgrade expects `!{}` in the list's
    /// place, and the values, which go to `listed`, after all operands.
    #[inline(never)]
    fn metadata_argument(&self, distance: u64, listed: &mut Vec<Value>) -> Result<Value> {
        let store = &self.module.metadata;
        let wrap = |value: Value| match value.kind() {
            ValueKind::Inst(inst) => Value::wrapped(inst),
            ValueKind::Constant(constant) => store.add_constant(constant).into(),
            _ => value,
        };
        let number = self.absolute(distance);
        Ok(
            match self
                .buffers
                .metadata
                .operand(self.module, self.tables, number)?
            {
                DebugOperand::One(value) => wrap(value),
                DebugOperand::List(values) => {
                    listed.extend(values.into_iter().map(wrap));
                    store.add_tuple([]).into()
                }
            },
        )
    }

    pub fn read_bundle(&mut self, mut fields: Fields<'_>) -> Result<()> {
        let tag = entry(&self.tables.bundle_tags, fields.next()?, "bundle tag")?;
        let mut operand_count = 0;
        while !fields.is_empty() {
            let operand = match fields.0 {
                [call::METADATA_OPERAND, ..] => {
                    self.metadata_argument(fields.array::<2>()?[1], &mut Vec::new())?
                }
                _ => self.typed(&mut fields)?.value,
            };
            self.buffers.bundle_operands.push(operand);
            operand_count += 1;
        }
        self.buffers.bundles.push(Bundle { tag, operand_count });
        Ok(())
    }
}
