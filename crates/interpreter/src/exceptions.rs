//! Exceptions as the Itanium C++ ABI has them: landing pads, `resume`, and the runtime's functions.
//!
//! The pointer that a landing pad gives is the thrown object's. A clause catches the type itself,
//! the bases of a class with single inheritance, or everything.

use lindworm_ir::attributes::AttributeKind::NoUnwind;
use lindworm_ir::{Block, Body, Inst, Opcode, Type};
use rustc_hash::FxHashMap;

use crate::machine::Frame;
use crate::memory::{Kind, object_of};
use crate::{Datum, Interpreter, Outcome, Stop, number, undefined, unsupported};

/// What `std::terminate` ends in.
const ABORTED: Stop = Stop::Exit(128 + 6);
/// `_URC_END_OF_STACK`
const NO_HANDLER: u128 = 5;
/// How many bases a class may have above it.
const MAX_BASES: usize = 256;

/// An exception from C++.
struct Thrown {
    type_info: u64,
    destructor: u64,
    /// How many handlers have it, and whether it is on its way to another.
    handlers: u32,
    is_flying: bool,
}

#[derive(Default)]
pub struct Exceptions {
    thrown: FxHashMap<u64, Thrown>,
    caught: Vec<u64>,
}

/// `llvm.eh.typeid.for`
pub fn type_number(type_info: u64) -> u128 {
    u128::from(object_of(type_info)) + 1
}

impl Interpreter<'_> {
    /// Does the call at hand if it is one of the runtime's functions, and says whether it is.
    pub(crate) fn call_exception_runtime(
        &mut self,
        name: &[u8],
        arguments: &[Datum],
    ) -> Outcome<bool> {
        let number = |index| number(arguments, index);
        match name {
            b"__cxa_allocate_exception" => {
                let object = self.memory.allocate(number(0)?, Kind::Heap)?;
                self.finish_call(u128::from(object).into())
            }
            b"__cxa_free_exception" => {
                self.memory.release(number(0)?);
                self.finish_call(Datum::VOID)
            }
            b"__cxa_throw" => {
                let thrown = Thrown {
                    type_info: number(1)?,
                    destructor: number(2)?,
                    handlers: 0,
                    is_flying: true,
                };
                self.exceptions.thrown.insert(number(0)?, thrown);
                self.throw(number(0)?)
            }
            b"__cxa_rethrow" => {
                let exception = *self.exceptions.caught.last().ok_or(ABORTED)?;
                self.exceptions
                    .thrown
                    .entry(exception)
                    .and_modify(|it| it.is_flying = true);
                self.throw(exception)
            }
            b"__cxa_get_exception_ptr" => {
                let object = self.caught_value(number(0)?)?;
                self.finish_call(object)
            }
            b"__cxa_begin_catch" => self.begin_catch(number(0)?),
            b"__cxa_end_catch" => self.end_catch(),
            b"_Unwind_RaiseException" if !self.has_handler(number(0)?)? => {
                self.finish_call(NO_HANDLER.into())
            }
            b"_Unwind_RaiseException" | b"_Unwind_Resume" => self.unwind(number(0)?),
            b"_ZSt9terminatev" => Err(ABORTED),
            _ => return Ok(false),
        }?;
        self.memory.changes += 1;
        Ok(true)
    }

    fn throw(&mut self, exception: u64) -> Outcome<()> {
        match self.has_handler(exception)? {
            true => self.unwind(exception),
            false => Err(ABORTED),
        }
    }

    fn symbol_at(&self, address: u64) -> &[u8] {
        let global = self.globals.get(&(address >> 32 << 32));
        global.map_or(&[], |&it| self.module.globals[it].name())
    }

    /// What a handler gets: the object's address, or the pointer that was thrown.
    fn caught_value(&mut self, exception: u64) -> Outcome<Datum> {
        let thrown = self.exceptions.thrown.get(&exception);
        match thrown.is_some_and(|it| self.symbol_at(it.type_info).starts_with(b"_ZTIP")) {
            true => self.memory.load(self.module, exception, Type::PTR),
            false => Ok(u128::from(exception).into()),
        }
    }

    fn begin_catch(&mut self, exception: u64) -> Outcome<()> {
        if let Some(thrown) = self.exceptions.thrown.get_mut(&exception) {
            (thrown.handlers, thrown.is_flying) = (thrown.handlers + 1, false);
        }
        self.exceptions.caught.push(exception);
        let value = self.caught_value(exception)?;
        self.finish_call(value)
    }

    fn end_catch(&mut self) -> Outcome<()> {
        let Some(exception) = self.exceptions.caught.pop() else {
            return undefined("a handler ends that has not begun");
        };
        let Some(thrown) = self.exceptions.thrown.get_mut(&exception) else {
            return self.finish_call(Datum::VOID);
        };
        thrown.handlers -= 1;
        if thrown.handlers > 0 || thrown.is_flying {
            return self.finish_call(Datum::VOID);
        }
        let destructor = self.globals.get(&thrown.destructor).copied();
        self.exceptions.thrown.remove(&exception);
        let Some(destructor) = destructor else {
            self.memory.release(exception);
            return self.finish_call(Datum::VOID);
        };
        // It returns in place of the runtime's function, and the object goes with its frame.
        self.enter(destructor, vec![u128::from(exception).into()])?;
        self.frame().slots.push(exception);
        Ok(())
    }

    fn word_at(&mut self, address: u64) -> Outcome<u64> {
        let word = self.memory.load(self.module, address, Type::I64)?;
        Ok(word.definite("a part of a type's description")? as u64)
    }

    /// Whether a clause for a type catches an exception.
    fn catches(&mut self, clause: u64, exception: u64) -> Outcome<bool> {
        let Some(mut ty) = self
            .exceptions
            .thrown
            .get(&exception)
            .map(|it| it.type_info)
            .filter(|_| clause != 0)
        else {
            return Ok(clause == 0);
        };
        for _ in 0..MAX_BASES {
            if ty == clause {
                return Ok(true);
            }
            let is_pointer = |it| self.symbol_at(it).starts_with(b"_ZTIP");
            if is_pointer(ty) && is_pointer(clause) {
                return unsupported("catching a pointer as another type of pointer");
            }
            if self.memory.object(ty).is_none_or(|it| it.bytes.is_empty()) {
                // A type of the library's is a class only if it is in `std`.
                return match self.symbol_at(ty).starts_with(b"_ZTISt") {
                    true => unsupported("catching a class of the C++ library by its base"),
                    false => Ok(false),
                };
            }
            let table = self.word_at(ty)?;
            ty = match self.symbol_at(table) {
                b"_ZTVN10__cxxabiv120__si_class_type_infoE" => self.word_at(ty + 16)?,
                b"_ZTVN10__cxxabiv121__vmi_class_type_infoE" => break,
                _ => return Ok(false),
            };
        }
        unsupported("catching a class with several or virtual bases by one of them")
    }

    /// What a landing pad's clauses select for an exception: 0 if none does.
    fn select(&mut self, body: &Body, pad: Inst, exception: u64) -> Outcome<u128> {
        for &clause in body.operands(pad) {
            let (clause, mut is_listed) = (self.operand(clause)?, false);
            for ty in clause.members() {
                is_listed |= self.catches(ty.definite("a clause")? as u64, exception)?;
            }
            match clause.known() {
                Some(type_info) if is_listed => return Ok(type_number(type_info as u64)),
                None if !is_listed => return Ok(u32::MAX.into()),
                _ => {}
            }
        }
        Ok(0)
    }

    fn has_handler(&mut self, exception: u64) -> Outcome<bool> {
        for depth in (0..self.frames.len()).rev() {
            let frame = &self.frames[depth];
            if let Some((_, pad)) = landing_place(frame)
                && self.select(frame.body, pad, exception)? != 0
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Leaves frames until one wants an exception that the instruction at hand has raised.
    pub(crate) fn unwind(&mut self, exception: u64) -> Outcome<()> {
        let module = self.module;
        while let Some(frame) = self.frames.last() {
            let Frame {
                function,
                body,
                inst,
                ..
            } = *frame;
            let forbids = |list| module.attributes.function_has(list, NoUnwind);
            if body.opcode(inst).is_call() && forbids(body.call(inst).attributes) {
                return undefined("a `nounwind` call unwinds");
            }
            if let Some((block, pad)) = landing_place(frame) {
                let selector = self.select(body, pad, exception)?;
                if selector != 0 || body.mark(pad) {
                    self.jump(block)?;
                    return self.go_on(Datum::Members(vec![
                        u128::from(exception).into(),
                        selector.into(),
                    ]));
                }
            }
            if forbids(module.function(function).attributes) {
                return undefined("a `nounwind` function unwinds");
            }
            self.drop_frame();
        }
        Err(ABORTED)
    }
}

/// The block and the `landingpad` to which a frame's call unwinds.
fn landing_place(frame: &Frame) -> Option<(Block, Inst)> {
    let Frame { body, inst, .. } = *frame;
    let block = (body.opcode(inst) == Opcode::Invoke).then(|| body.destinations(inst).nth(1))??;
    let mut insts = body.block_insts(block);
    Some((
        block,
        insts.find(|&it| body.opcode(it) == Opcode::LandingPad)?,
    ))
}
