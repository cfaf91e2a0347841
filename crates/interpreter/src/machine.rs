//! Frames, control flow and calls. The call stack is data, so its depth costs no native stack.

use std::io::Write;

use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::{
    Block, Body, Flags, Global, Inst, Module, Opcode, RmwOperation, Type, Value, ValueKind,
};
use rustc_hash::FxHashMap;

use crate::datum::width;
use crate::memory::{Byte, Kind, Memory, size_of};
use crate::{
    Datum, Outcome, Stop, integer, intrinsics, operations, promises, undefined, unsupported,
};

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
        let Frame { body, inst, .. } = *self.frame();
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
                let number = Some(condition()?);
                let case = body
                    .cases(inst)
                    .find(|case| self.module.as_unsigned(case.0) == number);
                case.map_or(body.block_operand(inst, 1), |case| case.1)
            }
            Opcode::IndirectBr => {
                let address = condition()?;
                let label = body
                    .labels
                    .iter()
                    .find(|label| label.0.index() as u128 + 1 == address);
                label.map_or_else(
                    || undefined("a branch to what is no block"),
                    |label| Ok(label.1),
                )?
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
            body, block: from, ..
        } = *self.frame();
        let arriving = |phi| {
            self.operand(
                body.incoming(phi)
                    .find(|entry| entry.1 == from)
                    .expect("an entry")
                    .0,
            )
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
            None if data.body().is_some() => return self.enter(callee, arguments),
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

    /// The result of an instruction that is neither a call nor a terminator.
    fn execute(&mut self, body: &Body, inst: Inst, operands: &[Datum]) -> Outcome<Datum> {
        let (module, operation) = (self.module, body.operation(inst));
        let type_of = |position| body.type_of(module, body.operand(inst, position));
        match operation.opcode {
            Opcode::Alloca => {
                let count = operands[0].definite("the count of an alloca")? as u64;
                let slot = self.memory.allocate(
                    size_of(module, body.allocation(inst).ty)?.saturating_mul(count),
                    Kind::Stack,
                )?;
                self.frame().slots.push(slot);
                Ok(u128::from(slot).into())
            }
            Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg => {
                self.access(body, inst, operands)
            }
            Opcode::GetElementPtr => {
                let types: Vec<Type> = (0..operands.len()).map(type_of).collect();
                self.element_address(operation.flags, body.source_type(inst), &types, operands)
            }
            Opcode::Freeze => Ok(self.freeze(&operands[0])),
            Opcode::Fence => Ok(Datum::VOID),
            opcode if opcode.is_terminator() || opcode.is_pad() || opcode == Opcode::VaArg => {
                unsupported(format!("`{}`", opcode.keyword()))
            }
            opcode => {
                self.has_chosen |= opcode == Opcode::Select
                    && !operands[0].is_definite()
                    && operands[0] != Datum::Poison;
                operations::compute(module, operation, type_of(0), operands)
            }
        }
    }

    fn freeze(&mut self, datum: &Datum) -> Datum {
        self.has_chosen |= !datum.is_definite();
        match datum {
            Datum::Bits { value, .. } => (*value).into(),
            Datum::Poison => 0_u128.into(),
            Datum::Members(members) => {
                Datum::Members(members.iter().map(|member| self.freeze(member)).collect())
            }
        }
    }

    fn access(&mut self, body: &Body, inst: Inst, operands: &[Datum]) -> Outcome<Datum> {
        let (module, opcode, access) = (self.module, body.opcode(inst), body.access(inst));
        let address = operands[usize::from(opcode == Opcode::Store)].definite("an address")? as u64;
        if !address.is_multiple_of(access.align.bytes()) {
            return undefined("an access has less alignment than it states");
        }
        let ty = match opcode {
            Opcode::Load => {
                return promises::loaded(
                    module,
                    body,
                    inst,
                    self.memory.load(module, address, body.ty(inst))?,
                );
            }
            _ => body.type_of(
                module,
                body.operand(inst, usize::from(opcode != Opcode::Store)),
            ),
        };
        if opcode == Opcode::Store {
            return self
                .memory
                .store(module, address, ty, &operands[0])
                .map(|()| Datum::VOID);
        }
        let old = self.memory.load(module, address, ty)?;
        if opcode == Opcode::CmpXchg {
            let matches = old.definite("what `cmpxchg` finds")?
                == operands[1].definite("what `cmpxchg` expects")?;
            self.memory.store(
                module,
                address,
                ty,
                if matches { &operands[2] } else { &old },
            )?;
            return Ok(Datum::Members(vec![old, matches.into()]));
        }
        let new = match Opcode::from_keyword(access.operation.keyword().as_bytes())
            .filter(|it| it.is_int_binary())
        {
            Some(opcode) => integer::binary(
                opcode,
                Flags::empty(),
                width(module, ty)?,
                &old,
                &operands[1],
            )?,
            None if access.operation == RmwOperation::Xchg => operands[1].clone(),
            None => return unsupported(format!("`atomicrmw {}`", access.operation.keyword())),
        };
        self.memory.store(module, address, ty, &new).map(|()| old)
    }
}
