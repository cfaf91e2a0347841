//! Frames, control flow and calls. The call stack is data, so its depth costs no native stack.

use std::cell::Cell;
use std::io::Write;

use lindworm_ir::{Block, Body, Global, Inst, Module, Opcode, Value, ValueKind};
use rustc_hash::FxHashMap;

use crate::choices::Choices;
use crate::exceptions::Exceptions;
use crate::memory::{Byte, Kind, Memory};
use crate::progress::History;
use crate::scopes::ScopedAccesses;
use crate::{Datum, Outcome, Stop, undefined, unsupported};

pub(crate) struct Frame<'m> {
    pub function: Global,
    pub body: &'m Body,
    pub values: Vec<Datum>,
    pub block: Block,
    /// The instruction that runs, or whose call does.
    pub inst: Inst,
    /// The objects that go when it returns, and those that `llvm.stackrestore` can free sooner.
    pub slots: Vec<u64>,
    pub dynamic_slots: Vec<u64>,
    /// The address of the arguments that have no parameters.
    pub variadic: u64,
    pub history: History,
    pub scoped: ScopedAccesses,
}

/// Runs the functions of one verified module whose bodies are loaded.
pub struct Interpreter<'m> {
    pub(crate) module: &'m Module,
    pub(crate) memory: Memory,
    pub(crate) addresses: Vec<u64>,
    pub(crate) globals: FxHashMap<u64, Global>,
    pub(crate) output: Box<dyn Write + 'm>,
    pub(crate) frames: Vec<Frame<'m>>,
    pub(crate) exceptions: Exceptions,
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
            globals: FxHashMap::default(),
            output: Box::new(output),
            frames: Vec::new(),
            exceptions: Exceptions::default(),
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
        while !self.frames.is_empty() {
            self.drop_frame();
        }
        self.enter(function, arguments.to_vec())?;
        loop {
            if let Some(result) = self.step()? {
                return Ok(result);
            }
        }
    }

    pub(crate) fn frame(&mut self) -> &mut Frame<'m> {
        self.frames.last_mut().expect("a function is running")
    }

    pub(crate) fn operand(&self, value: Value) -> Outcome<Datum> {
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
            Opcode::Resume => {
                let exception = self.operand(operands[0])?.members()[0].definite("an exception")?;
                return self.unwind(exception as u64).map(|()| None);
            }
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
    pub(crate) fn go_on(&mut self, result: Datum) -> Outcome<()> {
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

    pub(crate) fn jump(&mut self, to: Block) -> Outcome<()> {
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
        match to <= from {
            true => self.check_progress(),
            false => Ok(()),
        }
    }
}
