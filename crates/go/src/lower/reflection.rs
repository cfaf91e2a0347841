//! The thunks through which `reflect` makes calls and takes them.
//!
//! To `reflect`, all arguments and results lie in one frame. For each layout of a frame, one thunk
//! calls a function with what a frame holds, and one is a function that hands its frame on.

use lindworm::{Function, ModuleBuilder, Value};
use rustc_hash::FxHashMap;

use super::data::Spot;
use super::function::Lowerer;
use super::{Parts, Unit};
use crate::source::Result;
use crate::types::{Basic, Kind, Ty};

/// The types of the parameters and of the results.
type Frame = [Vec<Ty>; 2];

#[derive(Default)]
pub struct Reflection {
    /// What the program may do with `reflect`, and whether it asks for the names of functions.
    pub finds_methods: bool,
    calls: bool,
    makes_functions: bool,
    pub names_functions: bool,
    /// The calling thunk of each function whose address is taken, as far as there are any.
    pub callers: Vec<Spot>,
    /// The descriptor of each function type, with its receiving thunk.
    pub receivers: Vec<(Spot, Function)>,
    seen_descriptors: usize,
    known_callers: FxHashMap<Frame, Spot>,
    known_receivers: FxHashMap<Frame, Function>,
}

impl Reflection {
    /// Notes that a function is reached.
    pub fn note(&mut self, name: &str) {
        match name {
            "reflect.Value.Method" | "reflect.(*rtype).Method" => self.finds_methods = true,
            "runtime.callWithFrame" => self.calls = true,
            "runtime.receiverFor" => self.makes_functions = true,
            "runtime.FuncForPC" => self.names_functions = true,
            _ => {}
        }
    }
}

impl Unit<'_> {
    /// A type that is passed as this one is.
    fn plainest(&self, ty: Ty) -> Ty {
        match self.types.kind(ty) {
            _ if self.types.is_reference(ty) => Ty::UNSAFE_POINTER,
            Kind::Interface(_) => Ty::ANY,
            Kind::Slice(_) => self.types.slice(Ty::UINT8),
            Kind::Basic(Basic::Int64 | Basic::Uint | Basic::Uint64 | Basic::Uintptr) => Ty::INT,
            _ => self.types.underlying(ty),
        }
    }

    pub fn make_thunks(&mut self, module: &mut ModuleBuilder) -> Result<()> {
        while let Some(&code) = self
            .functions
            .taken
            .get(self.reflection.callers.len())
            .filter(|_| self.reflection.calls)
        {
            let (function, locals) = (
                &code.instance.body.functions[code.id],
                &code.instance.body.locals,
            );
            let frame = [&function.parameters, &function.results].map(|list| {
                list.iter()
                    .map(|&it| self.plainest(locals[it].ty))
                    .collect()
            });
            let known = self.reflection.known_callers.get(&frame).copied();
            let thunk = known.map_or_else(|| self.calling_thunk(module, frame), Ok)?;
            self.reflection.callers.push(thunk);
        }
        while let Some(&(ty, spot)) = self
            .descriptors
            .all
            .get(self.reflection.seen_descriptors)
            .filter(|_| self.reflection.makes_functions)
        {
            self.reflection.seen_descriptors += 1;
            if let Kind::Function(signature) = self.types.kind(ty) {
                let frame = [&signature.parameters, &signature.results]
                    .map(|list| list.iter().map(|&it| self.plainest(it)).collect());
                let known = self.reflection.known_receivers.get(&frame).copied();
                let thunk = known.map_or_else(|| self.receiving_thunk(module, frame), Ok)?;
                self.reflection.receivers.push((spot, thunk));
            }
        }
        Ok(())
    }

    /// A closure of two pointers: to a function, and to a frame.
    fn calling_thunk(&mut self, module: &mut ModuleBuilder, frame: Frame) -> Result<Spot> {
        let (instance, result) = (self.runtime_instance("thunk"), self.types.tuple(&frame[1]));
        let code = self.declare(
            module,
            "runtime.thunk".to_owned(),
            (instance, 0),
            &[Ty::UNSAFE_POINTER; 2],
            Ty::VOID,
        );
        let mut lowerer = Lowerer::new(self, module, code);
        let (closure, [parameters, results]) = (
            lowerer.f.parameter(1),
            lowerer.frame_addresses(lowerer.f.parameter(2), &frame),
        );
        let mut arguments = Vec::new();
        for (&ty, address) in frame[0].iter().zip(parameters) {
            let value = lowerer.load(ty, address);
            arguments.extend(lowerer.own(ty, value));
        }
        let value = lowerer.call_closure(closure, &frame[0], result, &arguments);
        // The results lie as in their tuple.
        results
            .first()
            .into_iter()
            .for_each(|&address| lowerer.store(result, &value, address));
        lowerer.give_back(Ty::VOID, &[]);
        lowerer.finish()?;
        let spot = self.data.reserve(super::data::CONSTANTS, 8, 8);
        self.data.put_address(spot, code.function.into());
        Ok(*self.reflection.known_callers.entry(frame).or_insert(spot))
    }

    fn receiving_thunk(&mut self, module: &mut ModuleBuilder, frame: Frame) -> Result<Function> {
        let (instance, result) = (self.runtime_instance("thunk"), self.types.tuple(&frame[1]));
        let code = self.declare(
            module,
            "runtime.thunk".to_owned(),
            (instance, 0),
            &frame[0],
            result,
        );
        let mut lowerer = Lowerer::new(self, module, code);
        let (made, arguments) = (
            lowerer.f.parameter(0),
            lowerer.parameters(&frame[0], result),
        );
        let start = lowerer.runtime("newFrame", &[made])[0];
        let [parameters, results] = lowerer.frame_addresses(start, &frame);
        for ((&ty, value), address) in frame[0].iter().zip(&arguments).zip(parameters) {
            lowerer.store(ty, value, address);
        }
        lowerer.runtime("enterMade", &[made, start]);
        let value = results
            .first()
            .map_or(Parts::new(), |&address| lowerer.load(result, address));
        lowerer.give_back(result, &value);
        lowerer.finish()?;
        Ok(*self
            .reflection
            .known_receivers
            .entry(frame)
            .or_insert(code.function))
    }
}

impl Lowerer<'_, '_> {
    /// Where each parameter and result lies. Both lists start at a word.
    fn frame_addresses(&mut self, start: Value, frame: &Frame) -> [Vec<Value>; 2] {
        let mut end = 0_u64;
        frame.each_ref().map(|list| {
            end = end.next_multiple_of(8);
            let address = |&ty: &Ty| {
                let offset = end.next_multiple_of(self.types.layout(ty).align);
                end = offset + self.types.size(ty);
                self.offset(start, offset)
            };
            list.iter().map(address).collect()
        })
    }
}
