//! Frames, control flow and calls. The call stack is data, so its depth costs no native stack.

use std::cell::Cell;
use std::io::Write;

use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::{Block, Body, Global, Inst, Module, Opcode, Type, Value, ValueKind};
use rustc_hash::FxHashMap;

use crate::choices::Choices;
use crate::datum::width;
use crate::memory::{Byte, Kind, Memory, size_of};
use crate::{Datum, Outcome, Stop, intrinsics, promises, undefined, unsupported};

const MAX_DEPTH: usize = 100_000;

struct Frame<'m> {
    function: Global,
    body: &'m Body,
    values: Vec<Datum>,
    block: Block,
    /// The instruction that runs, or whose call does.
    inst: Inst,
    slots: Vec<u64>,
}

/// Runs the functions of one verified module whose bodies are loaded.
pub struct Interpreter<'m> {
    pub(crate) module: &'m Module,
    pub(crate) memory: Memory,
    pub(crate) addresses: Vec<u64>,
    pub(crate) functions: FxHashMap<u64, Global>,
    pub(crate) output: Box<dyn Write + 'm>,
    frames: Vec<Frame<'m>>,
    choices: Choices,
    /// How many constants are being evaluated, one inside the other.
    pub(crate) nesting: Cell<u32>,
    /// Whether a `freeze` has picked a value, so that another outcome would have been right too.
    pub has_chosen: bool,
}

impl<'m> Interpreter<'m> {
    /// Lays out the module's variables. What the program prints goes to `output`.
    pub fn new(module: &'m Module, output: impl Write + 'm) -> Result<Self, Stop> {
        let layout = module.types.data_layout();
        if layout.is_big_endian() || layout.pointer_bits(0) != 64 {
            return unsupported("a target that is not little-endian with 64-bit pointers");
        }
        let mut interpreter = Self {
            module,
            memory: Memory::default(),
            addresses: vec![0; module.globals.id_count()],
            functions: FxHashMap::default(),
            output: Box::new(output),
            frames: Vec::new(),
            choices: Choices::default(),
            nesting: Cell::new(0),
            has_chosen: false,
        };
        interpreter.lay_out_globals()?;
        Ok(interpreter)
    }

    /// The function that was running when the last call stopped.
    pub fn stopped_in(&self) -> Option<Global> {
        self.frames.last().map(|frame| frame.function)
    }

    /// Runs the constructors, `main` with these words as `argv`, and the destructors. Gives the status.
    pub fn run_main(&mut self, words: &[&[u8]]) -> Result<i32, Stop> {
        let module = self.module;
        let Some(main) = module
            .globals
            .find(b"main")
            .filter(|&it| module.globals[it].body().is_some())
        else {
            return unsupported("a module without a function `main`");
        };
        let mut pointers = Vec::new();
        for word in words {
            pointers.extend(
                self.allocate_bytes(&[word, &[0][..]].concat())?
                    .to_le_bytes(),
            );
        }
        pointers.extend([0; 8]);
        let (vector, count) = (
            u128::from(self.allocate_bytes(&pointers)?),
            words.len() as u128,
        );
        self.run_list("llvm.global_ctors", 1)?;
        let status = match self.call(
            main,
            &[count.into(), vector.into(), (vector + 8 * count).into()],
        ) {
            Ok(result) if result == Datum::VOID => 0,
            Ok(result) => result.definite("the result of `main`")? as i32,
            Err(Stop::Exit(status @ ..128)) => status,
            Err(stop) => return Err(stop),
        };
        self.run_list("llvm.global_dtors", -1).map(|()| status)
    }

    fn allocate_bytes(&mut self, bytes: &[u8]) -> Outcome<u64> {
        let address = self.memory.allocate(bytes.len() as u64, Kind::Variable)?;
        self.memory.object(address).expect("it was made").bytes =
            bytes.iter().copied().map(Byte::known).collect();
        Ok(address)
    }

    fn run_list(&mut self, name: &str, direction: i128) -> Outcome<()> {
        let module = self.module;
        let list = module
            .globals
            .find(name.as_bytes())
            .and_then(|it| module.globals[it].as_variable()?.initializer);
        let entry = |index| {
            let entry = module.element(list?, index)?;
            Some((
                direction * module.as_signed(module.element(entry, 0)?)?,
                module.element(entry, 1)?.as_global()?,
            ))
        };
        let mut entries: Vec<_> = (0..).map_while(entry).collect();
        entries.sort_by_key(|entry| entry.0);
        entries
            .into_iter()
            .try_for_each(|(_, function)| self.call(function, &[]).map(drop))
    }

    /// Runs a function to its end.
    pub fn call(&mut self, function: Global, arguments: &[Datum]) -> Result<Datum, Stop> {
        self.frames.clear();
        self.enter(function, arguments.to_vec())?;
        loop {
            if let Some(result) = self.step()? {
                return Ok(result);
            }
        }
    }

    fn frame(&mut self) -> &mut Frame<'m> {
        self.frames.last_mut().expect("a function is running")
    }

    pub(crate) fn release_on_return(&mut self, slot: u64) {
        self.frame().slots.push(slot);
    }

    fn enter(&mut self, function: Global, arguments: Vec<Datum>) -> Outcome<()> {
        let module = self.module;
        let Some(body) = module.globals[function]
            .body()
            .filter(|_| self.frames.len() < MAX_DEPTH)
        else {
            return unsupported(format!(
                "a call without a body, or more than {MAX_DEPTH} calls deep"
            ));
        };
        let (mut values, mut slots) = (Vec::with_capacity(body.inst_count()), Vec::new());
        for (index, argument) in arguments
            .into_iter()
            .take(body.argument_count())
            .enumerate()
        {
            let set = module
                .attributes
                .parameter(module.function(function).attributes, index);
            let mut argument = promises::passed(module, set, argument)?;
            if let Some(ty) = module.attributes.ty(set, AttributeKind::ByVal) {
                let copy = self.memory.allocate(size_of(module, ty)?, Kind::Stack)?;
                self.memory.copy(
                    copy,
                    argument.definite("a `byval` argument")? as u64,
                    size_of(module, ty)?,
                )?;
                slots.push(copy);
                argument = u128::from(copy).into();
            }
            values.push(argument);
        }
        values.resize(body.inst_count(), Datum::Poison);
        let inst = Inst::from_index(body.argument_count());
        self.frames.push(Frame {
            function,
            body,
            values,
            block: Block::ENTRY,
            inst,
            slots,
        });
        Ok(())
    }

    fn operand(&self, value: Value) -> Outcome<Datum> {
        match value.kind() {
            ValueKind::Inst(inst) => {
                Ok(self.frames.last().expect("a frame").values[inst.index()].clone())
            }
            ValueKind::Constant(constant) => self.constant(constant),
            _ => Ok(Datum::VOID),
        }
    }

    fn operands(&self, values: &[Value]) -> Outcome<Vec<Datum>> {
        values.iter().map(|&value| self.operand(value)).collect()
    }

    /// Runs one instruction. Gives the result when the outermost function returns.
    fn step(&mut self) -> Outcome<Option<Datum>> {
        let Frame {
            function,
            body,
            inst,
            ..
        } = *self.frame();
        let operands = body.operands(inst);
        let condition = || self.operand(operands[0])?.definite("a branch's condition");
        let target = match body.opcode(inst) {
            Opcode::Ret => {
                return self.leave(
                    operands
                        .first()
                        .map_or(Ok(Datum::VOID), |&it| self.operand(it))?,
                );
            }
            Opcode::Call | Opcode::Invoke => return self.start_call(body, inst).map(|()| None),
            Opcode::Unreachable => return undefined("`unreachable` is reached"),
            Opcode::Br => body.block_operand(inst, 0),
            Opcode::CondBr => body.block_operand(inst, 2 - condition()? as usize),
            Opcode::Switch => {
                let (number, module) = (condition()?, self.module);
                let key = |case| module.as_unsigned(case).expect("as wide as the condition");
                let cases = body.cases(inst).map(|(case, to)| (key(case), to.into()));
                let found = self.choices.find((function, inst), cases, number);
                found
                    .and_then(Value::as_block)
                    .unwrap_or(body.block_operand(inst, 1))
            }
            Opcode::IndirectBr => {
                let address = condition()?;
                let labels = body
                    .labels
                    .iter()
                    .map(|&(label, to)| (label.index() as u128 + 1, to.into()));
                let found = self.choices.find((function, inst), labels, address);
                found
                    .and_then(Value::as_block)
                    .map_or_else(|| undefined("a branch to what is no block"), Ok)?
            }
            _ => {
                let result = self.execute(body, inst, &self.operands(operands)?)?;
                return self.go_on(result).map(|()| None);
            }
        };
        self.jump(target).map(|()| None)
    }

    /// Gives the instruction at hand its result, and goes to the next.
    fn go_on(&mut self, result: Datum) -> Outcome<()> {
        let Frame {
            body, inst, values, ..
        } = self.frame();
        values[inst.index()] = result;
        if body.opcode(*inst) == Opcode::Invoke {
            let normal = body
                .destinations(*inst)
                .next()
                .expect("an invoke returns somewhere");
            return self.jump(normal);
        }
        *inst = Inst::from_index(inst.index() + 1);
        Ok(())
    }

    fn jump(&mut self, to: Block) -> Outcome<()> {
        let Frame {
            function,
            body,
            block: from,
            ..
        } = *self.frame();
        let arriving = |phi| {
            let entries = body
                .incoming(phi)
                .map(|(value, block)| (block.index() as u128, value));
            match self
                .choices
                .find((function, phi), entries, from.index() as u128)
            {
                Some(value) => self.operand(value),
                None => undefined("`indirectbr` goes to a block that it does not list"),
            }
        };
        let values = body.phis(to).map(arriving).collect::<Outcome<Vec<_>>>()?;
        let (frame, start) = (self.frame(), body.block_range(to).start);
        (frame.block, frame.inst) = (to, Inst::from_index(start + values.len()));
        frame.values.splice(start..start + values.len(), values);
        Ok(())
    }

    fn start_call(&mut self, body: &Body, call: Inst) -> Outcome<()> {
        let (module, parts, site) = (self.module, body.call_parts(call), body.call(call));
        let address = self.operand(parts.callee)?.definite("a callee")? as u64;
        let Some(&callee) = self.functions.get(&address) else {
            return undefined("a call of what is no function");
        };
        let pass = |(index, &value)| {
            promises::passed(
                module,
                module.attributes.parameter(site.attributes, index),
                self.operand(value)?,
            )
        };
        let arguments = parts
            .arguments
            .iter()
            .enumerate()
            .map(pass)
            .collect::<Outcome<Vec<_>>>()?;
        let (data, ty) = (&module.globals[callee], body.ty(call));
        let result = match module.function(callee).intrinsic {
            None if data.body().is_some() => {
                let signature = module.types.signature(data.value_type);
                let mut passed = parts.arguments.iter().zip(&signature.parameters);
                let is_misread = |found: Type, wanted: Type| {
                    found != wanted && !(found.is_scalar() && wanted.is_scalar())
                };
                if passed.any(|(&value, &wanted)| is_misread(body.type_of(module, value), wanted))
                    || ty != Type::VOID && is_misread(signature.result, ty)
                {
                    return undefined("a function is called as one of another type");
                }
                return self.enter(callee, arguments);
            }
            None if ty == Type::VOID => self
                .call_library(data.name(), &arguments)
                .map(|_| Datum::VOID)?,
            None => Datum::wrapped(
                self.call_library(data.name(), &arguments)?.into(),
                width(module, ty)?,
            ),
            Some(intrinsic) => match (self.effect(intrinsic, &arguments)?, parts.arguments.first())
            {
                (Some(result), _) => result,
                (None, Some(&first)) if ty != Type::VOID => intrinsics::compute(
                    module,
                    intrinsic,
                    body.type_of(module, first),
                    ty,
                    &arguments,
                )?,
                (None, _) => return unsupported(intrinsic.name()),
            },
        };
        self.finish_call(result)
    }

    fn finish_call(&mut self, result: Datum) -> Outcome<()> {
        let (module, Frame { body, inst, .. }) = (self.module, self.frame());
        let result = promises::passed(
            module,
            module.attributes.result(body.call(*inst).attributes),
            result,
        )?;
        self.go_on(result)
    }

    fn leave(&mut self, result: Datum) -> Outcome<Option<Datum>> {
        let module = self.module;
        let result = promises::passed(
            module,
            module
                .attributes
                .result(module.function(self.frame().function).attributes),
            result,
        )?;
        for slot in self.frames.pop().expect("a function is running").slots {
            self.memory.release(slot);
        }
        match self.frames.is_empty() {
            true => Ok(Some(result)),
            false => self.finish_call(result).map(|()| None),
        }
    }
}
