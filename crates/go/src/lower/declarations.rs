//! The module's functions: their symbols, signatures and attributes.

use lindworm::{Attribute, Function, Linkage, ModuleBuilder, Position, Type};
use rustc_hash::FxHashMap;

use super::data::{CONSTANTS, Spot};
use super::{Unit, Work};
use crate::program::Instance;
use crate::tree::{FunctionId, Routine};
use crate::types::Ty;

/// A function that is this near to `runtime.Callers` keeps its frame, which that call counts.
const MAX_COUNTED_DISTANCE: usize = 6;

/// A function of some instance, and the module's function for it.
#[derive(Clone, Copy)]
pub struct Code {
    pub instance: &'static Instance,
    pub id: FunctionId,
    pub function: Function,
    /// Its place in [`Functions::all`].
    pub number: usize,
}

#[derive(Default)]
pub struct Functions {
    pub all: Vec<Code>,
    numbers: FxHashMap<(usize, FunctionId), usize>,
    /// The runtime's, by their names.
    runtime: FxHashMap<&'static str, &'static Instance>,
    /// Those whose addresses are taken, in order, and whether each is.
    pub taken: Vec<Code>,
    is_taken: Vec<bool>,
    /// The closure of each function that is a value and captures nothing.
    values: FxHashMap<usize, Spot>,
    /// Those that are defined when all else is.
    pub last: Vec<Code>,
    /// Whether anything but the runtime starts a goroutine.
    pub has_goroutines: bool,
    symbol_count: usize,
}

impl Unit<'_> {
    /// A symbol that is free, and starts with a name.
    pub fn symbol(&mut self, module: &ModuleBuilder, name: String) -> String {
        self.functions.symbol_count += 1;
        match module.find_global(&name) {
            Some(_) => format!("{name}.{}", self.functions.symbol_count),
            None => name,
        }
    }

    pub fn runtime_instance(&mut self, name: &'static str) -> &'static Instance {
        let program = &mut *self.program;
        self.functions
            .runtime
            .entry(name)
            .or_insert_with(|| program.instance(&program.checker.runtime_function(name)))
    }

    pub fn runtime_code(&mut self, module: &mut ModuleBuilder, name: &'static str) -> Code {
        let instance = self.runtime_instance(name);
        self.code(module, instance, 0)
    }

    pub fn code_of(&mut self, module: &mut ModuleBuilder, routine: &Routine) -> Code {
        let instance = self.program.instance(routine);
        self.code(module, instance, 0)
    }

    pub fn code(
        &mut self,
        module: &mut ModuleBuilder,
        instance: &'static Instance,
        id: FunctionId,
    ) -> Code {
        if let Some(&number) = self.functions.numbers.get(&(instance.number, id)) {
            return self.functions.all[number];
        }
        let (parameters, result) = self.function_of(instance, id);
        let name = [&*instance.name, &instance.body.functions[id].suffix].concat();
        let code = self.declare(module, name, (instance, id), &parameters, result);
        self.functions
            .numbers
            .insert((instance.number, id), code.number);
        self.add_attributes(module, code);
        self.reflection.note(&instance.name);
        match self
            .program
            .checker
            .directive(&instance.routine, "lindworm:last")
        {
            Some(_) => self.functions.last.push(code),
            None => self.pending.push(Work::Function(code)),
        }
        code
    }

    pub fn declare(
        &mut self,
        module: &mut ModuleBuilder,
        name: String,
        (instance, id): (&'static Instance, FunctionId),
        parameters: &[Ty],
        result: Ty,
    ) -> Code {
        let (parameters, result) = self.signature(module, parameters, result);
        let function = module.declare(
            &self.symbol(module, name),
            module.function_type(result, &parameters),
        );
        module.set_linkage(function, Linkage::Internal);
        module.set_managed(function, self.last_frame);
        module.add_attribute(
            function,
            Position::Function,
            Attribute::string("probe-stack", "inline-asm"),
        );
        parameter_attributes(&parameters)
            .for_each(|(position, it)| module.add_attribute(function, position, it));
        let code = Code {
            instance,
            id,
            function,
            number: self.functions.all.len(),
        };
        self.functions.all.push(code);
        self.functions.is_taken.push(false);
        code
    }

    fn add_attributes(&mut self, module: &mut ModuleBuilder, code: Code) {
        let Code { instance, id, .. } = code;
        let distance = self
            .settings
            .is_optimized
            .then(|| self.program.facts(instance)?.distance_to_callers)
            .flatten();
        let says = |word| {
            id == 0
                && self
                    .program
                    .checker
                    .directive(&instance.routine, word)
                    .is_some()
        };
        let attributes: &[&str] = match () {
            () if says("lindworm:noreturn") => &["noreturn", "cold", "noinline"],
            () if !self.settings.is_optimized => &[],
            () if says("lindworm:cold") => &["cold", "noinline"],
            () if says("lindworm:inline") => &["alwaysinline"],
            () if says("go:noinline") || instance.body.functions[id].frame.is_some() => {
                &["noinline"]
            }
            () if distance.is_some_and(|it| it <= MAX_COUNTED_DISTANCE) => &["noinline"],
            () => &[],
        };
        attributes.iter().for_each(|name| {
            module.add_attribute(code.function, Position::Function, Attribute::flag(name))
        });
    }

    /// A function of the host's, whose parameters and result are scalars. A leaf never collects.
    pub fn host_function(
        &mut self,
        module: &mut ModuleBuilder,
        instance: &'static Instance,
    ) -> Option<Function> {
        let directive = |word| self.program.checker.directive(&instance.routine, word);
        let (leaf, other) = (directive("lindworm:leaf"), directive("lindworm:host"));
        let symbol = match leaf.or(other)? {
            "" => instance.name.replace("runtime.", "lindworm_go_"),
            symbol => symbol.to_owned(),
        };
        module.find_function(&symbol).or_else(|| {
            let (parameters, result) = self.function_of(instance, 0);
            let (parameters, result) = self.signature(module, &parameters, result);
            let function = module.declare(&symbol, module.function_type(result, &parameters[1..]));
            if leaf.is_some() {
                module.add_attribute(function, Position::Function, Attribute::flag("nounwind"));
                module.set_leaf(function);
            }
            Some(function)
        })
    }

    /// A function that may be called through its address.
    pub fn take(&mut self, code: Code) -> Function {
        if !std::mem::replace(&mut self.functions.is_taken[code.number], true) {
            self.functions.taken.push(code);
        }
        code.function
    }

    /// The closure of a function that captures nothing.
    pub fn function_value(&mut self, code: Code) -> Spot {
        self.functions
            .values
            .get(&code.number)
            .copied()
            .unwrap_or_else(|| {
                let (spot, function) = (self.data.reserve(CONSTANTS, 8, 8), self.take(code));
                self.data.put_address(spot, function.into());
                *self.functions.values.entry(code.number).or_insert(spot)
            })
    }
}

/// The closure is the static chain, and a copy on the stack is only the call's.
pub fn parameter_attributes(parameters: &[Type]) -> impl Iterator<Item = (Position, Attribute)> {
    parameters
        .iter()
        .enumerate()
        .filter_map(|(index, &ty)| match (index, ty) {
            (0, _) => Some((Position::Parameter(0), Attribute::flag("nest"))),
            (_, Type::PTR) => Some((
                Position::Parameter(index),
                Attribute::words("captures", &["none"]),
            )),
            _ => None,
        })
}
