//! Package-level variables, and values that are data and need no code.

use lindworm::{ModuleBuilder, Value};

use super::data::{CONSTANTS, OBJECTS, Spot};
use super::function::Lowerer;
use super::{Unit, Work};
use crate::constant::Constant;
use crate::program::Instance;
use crate::source::Error;
use crate::tree::{Body, DeclarationId, Expression, Form, Routine, Statement, Target};
use crate::types::{Basic, Ty};

/// Code reaches its data by offsets of 32 bits.
const MAX_VARIABLE: u64 = 1 << 30;
/// A larger value is mostly zeros, which should take no room in the file.
const MAX_DATA: u64 = 1 << 22;

/// A value that is being turned into data.
struct Filling {
    instance: &'static Instance,
    /// What code has to compute, with where that goes.
    leftovers: Vec<(Value, &'static Expression)>,
}

impl Unit<'_> {
    pub fn global(&mut self, module: &mut ModuleBuilder, id: DeclarationId) -> Spot {
        let id = self.program.checker.linked(id);
        if let Some(&spot) = self.globals.get(&id) {
            return spot;
        }
        let checker = &mut self.program.checker;
        let ((ty, position), name) = (checker.variable(id), checker.qualified_name(id));
        if self.types.size(ty) > MAX_VARIABLE {
            checker.errors.push(Error::at(
                position,
                "package-level variables of more than 1 GiB are not supported",
            ));
        }
        self.pending.extend(
            checker
                .initializer_of(id)
                .map(|it| Work::Starter(Routine::Initializer(it))),
        );
        let symbol = self.symbol(module, name);
        let spot = self.data.add_region(module, &symbol, self.types.size(ty));
        self.add_root(module, spot, ty);
        self.describe_global(module, self.data.global(spot), &symbol, ty, position);
        *self.globals.entry(id).or_insert(spot)
    }

    fn add_root(&mut self, module: &ModuleBuilder, spot: Spot, ty: Ty) {
        if self.types.has_pointers(ty) && self.types.size(ty) <= MAX_VARIABLE {
            let layout = self.light_layout(module, self.types.innermost_element(ty));
            self.data.roots.push((spot, layout, self.types.size(ty)));
        }
    }

    /// Has a function or an initializer run before `main`. As much of a variable as can be is data.
    pub fn add_starter(&mut self, module: &mut ModuleBuilder, routine: Routine) {
        if self.starters.contains_key(&routine) {
            return;
        }
        let instance = self.program.instance(&routine);
        let mut needs_code = true;
        if let (Routine::Initializer(id), Some([_, Statement::Assign(targets, values)])) =
            (&routine, instance.body.functions[0].statements.as_deref())
            && let ([Target::Place(_)], [value]) = (&targets[..], &values[..])
        {
            let (spot, mut filling) = (
                self.global(module, *id),
                Filling {
                    instance,
                    leftovers: Vec::new(),
                },
            );
            self.fill(module, &mut filling, spot, value);
            needs_code = !filling.leftovers.is_empty();
            self.leftovers.insert(instance.number, filling.leftovers);
        }
        let code = needs_code.then(|| self.code(module, instance, 0));
        self.starters.insert(routine, code);
    }

    /// Whether a value is known now, and points to nothing that can change.
    pub fn is_constant_data(&self, body: &Body, value: &Expression) -> bool {
        match &value.form {
            _ if self.types.size(value.ty) > MAX_DATA => false,
            Form::Constant(_) | Form::Zero | Form::Function(_) => true,
            Form::Closure(function) => body.functions[*function].captures.is_empty(),
            Form::Composite(parts) => parts.iter().all(|it| self.is_constant_data(body, &it.1)),
            Form::Convert(operand) => {
                (self.is_boxing(value, operand) || self.is_renaming(value, operand))
                    && self.is_constant_data(body, operand)
            }
            _ => false,
        }
    }

    fn is_boxing(&self, conversion: &Expression, operand: &Expression) -> bool {
        self.types.is_interface(conversion.ty) && !self.types.is_interface(operand.ty)
    }

    fn is_renaming(&self, conversion: &Expression, operand: &Expression) -> bool {
        let [to, from] = [conversion, operand].map(|it| self.types.underlying(it.ty));
        to == from || (self.types.is_reference(to) && self.types.is_reference(from))
    }

    pub fn constant_data(
        &mut self,
        module: &mut ModuleBuilder,
        instance: &'static Instance,
        value: &'static Expression,
    ) -> Spot {
        self.constant_array(module, instance, [value].into_iter())
    }

    pub fn constant_array(
        &mut self,
        module: &mut ModuleBuilder,
        instance: &'static Instance,
        values: impl Iterator<Item = &'static Expression>,
    ) -> Spot {
        let values = Vec::from_iter(values);
        let (size, mut filling) = (
            self.types.size(values[0].ty),
            Filling {
                instance,
                leftovers: Vec::new(),
            },
        );
        let first = self.data.reserve(CONSTANTS, size * values.len() as u64, 8);
        (0..).zip(values).for_each(|(index, value)| {
            self.fill(module, &mut filling, first.after(index * size), value)
        });
        first
    }

    /// A variable of its own, for what an initializer points to.
    fn new_variable(
        &mut self,
        module: &mut ModuleBuilder,
        filling: &mut Filling,
        value: &'static Expression,
    ) -> Spot {
        let spot = self.data.reserve(OBJECTS, self.types.size(value.ty), 8);
        self.add_root(module, spot, value.ty);
        self.fill(module, filling, spot, value);
        spot
    }

    fn fill(
        &mut self,
        module: &mut ModuleBuilder,
        filling: &mut Filling,
        spot: Spot,
        value: &'static Expression,
    ) {
        let (types, body) = (self.types, &filling.instance.body);
        let is_new = |it: &Expression| !it.is_place() && types.size(it.ty) <= MAX_DATA;
        let target = match &value.form {
            Form::Zero => return,
            Form::Constant(constant) => return self.put_constant(module, spot, constant, value.ty),
            Form::Composite(parts)
                if types.size(value.ty) <= MAX_DATA
                    && !parts
                        .iter()
                        .any(|it| types.is_blank_field(value.ty, it.0) && it.1.has_call()) =>
            {
                for (index, part) in parts
                    .iter()
                    .filter(|it| !types.is_blank_field(value.ty, it.0))
                {
                    self.fill(
                        module,
                        filling,
                        spot.after(types.offset_of(value.ty, *index)),
                        part,
                    );
                }
                return;
            }
            Form::Convert(operand) if self.is_renaming(value, operand) => {
                return self.fill(module, filling, spot, operand);
            }
            Form::Convert(operand)
                if self.is_boxing(value, operand) && types.size(operand.ty) <= MAX_DATA =>
            {
                return self.fill_interface(module, filling, spot, value.ty, operand);
            }
            Form::Slice(whole, [None, None, None])
                if let Form::Address(array) = &whole.form
                    && is_new(array) =>
            {
                let first = self.new_variable(module, filling, array);
                return self.data.put_slice(
                    module,
                    spot,
                    first,
                    types.array_behind(array.ty).map_or(0, |it| it.1),
                );
            }
            Form::Address(place) if let Form::Global(id) = place.form => self.global(module, id),
            Form::Address(object) if is_new(object) => self.new_variable(module, filling, object),
            Form::Function(routine) => {
                let code = self.code_of(module, routine);
                self.function_value(code)
            }
            Form::Closure(id) if body.functions[*id].captures.is_empty() => {
                let code = self.code(module, filling.instance, *id);
                self.function_value(code)
            }
            _ => {
                return filling
                    .leftovers
                    .push((self.data.address(module, spot), value));
            }
        };
        self.data.point(module, spot, target);
    }

    fn fill_interface(
        &mut self,
        module: &mut ModuleBuilder,
        filling: &mut Filling,
        spot: Spot,
        ty: Ty,
        value: &'static Expression,
    ) {
        let first = self.first_word(module, value.ty, ty);
        self.data.point(module, spot, first);
        let copy = match self.is_constant_data(&filling.instance.body, value) {
            _ if self.types.is_pointer_shaped(value.ty) => {
                return self.fill(module, filling, spot.after(8), value);
            }
            true => self.constant_data(module, filling.instance, value),
            false => self.new_variable(module, filling, value),
        };
        self.data.point(module, spot.after(8), copy);
    }

    /// The parts of a number as floats. That of a type parameter has not been rounded yet.
    pub fn floats(&self, constant: &Constant, ty: Ty) -> [f64; 2] {
        self.types
            .basic(ty)
            .and_then(|it| constant.represent(it))
            .unwrap_or_else(|| constant.clone())
            .floats()
    }

    fn put_constant(&mut self, module: &ModuleBuilder, spot: Spot, constant: &Constant, ty: Ty) {
        let size = self.types.size(ty) as usize;
        match (constant, self.types.basic(ty)) {
            (Constant::Bool(truth), _) => self.data.put(spot, &[u8::from(*truth)]),
            (Constant::String(bytes), _) if bytes.is_empty() => {}
            (Constant::String(bytes), _) => {
                let first = self.data.string(bytes);
                self.data.point(module, spot, first);
                self.data.put_word(spot.after(8), bytes.len() as u64);
            }
            (Constant::Integer(value), Some(basic)) if basic.is_integer() => {
                self.data.put(spot, &value.to_le_bytes()[..size])
            }
            (_, Some(Basic::Float32 | Basic::Complex64)) => self.data.put(
                spot,
                &self
                    .floats(constant, ty)
                    .map(|it| (it as f32).to_le_bytes())
                    .concat()[..size],
            ),
            _ => self.data.put(
                spot,
                &self.floats(constant, ty).map(f64::to_le_bytes).concat()[..size],
            ),
        }
    }
}

impl Lowerer<'_, '_> {
    pub fn store_leftovers(&mut self, leftovers: Vec<(Value, &'static Expression)>) {
        for (address, value) in leftovers {
            self.set_position(value.position);
            let computed = self.evaluate(value);
            self.store(value.ty, &computed, address);
        }
    }

    /// Initializes the packages, and calls `main`.
    pub fn run_program(&mut self) {
        let checker = &self.unit.program.checker;
        for routine in checker
            .startup_order()
            .into_iter()
            .chain(checker.main_function().ok())
        {
            if let Some(&Some(code)) = self.unit.starters.get(&routine) {
                self.call_code(code, &[], Ty::VOID);
            }
        }
    }
}
