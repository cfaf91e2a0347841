//! Debug information: functions, lines, scopes, variables and their types.

use lindworm::{DebugType, DebugVariable, Global, ModuleBuilder, Value, Variable};

use super::Unit;
use super::function::Lowerer;
use crate::source::{MAIN, Position};
use crate::tree::{GlobalId, LocalId};
use crate::types::{Basic, Kind, Ty};

/// A type that only a longer chain of pointers leads to is not described, which bounds the recursion.
const MAX_POINTERS: usize = 200;

impl Unit<'_> {
    fn debug_type(&mut self, module: &mut ModuleBuilder, ty: Ty) -> DebugType {
        if let Some(&known) = self.debug_types.get(&ty) {
            return known;
        }
        let (name, shape, anything) = (
            self.types.name(ty),
            self.shape(ty),
            module.debug_pointer(None),
        );
        // A struct is known before its fields. Any other type that holds itself is cut short.
        let has_fields =
            shape.c_type.is_aggregate() && !matches!(self.types.kind(ty), Kind::Array(..));
        let early = if has_fields {
            module.debug_struct(&name)
        } else {
            anything
        };
        self.debug_types.insert(ty, early);
        let described = match self.types.kind(ty) {
            _ if has_fields => {
                let fields = self.debug_fields(module, ty);
                module.set_debug_fields(
                    early,
                    &shape.c_type,
                    &Vec::from_iter(fields.iter().map(|it| (&*it.0, it.1))),
                );
                early
            }
            Kind::Basic(basic) if *basic != Basic::RawPointer => {
                module.debug_scalar(&name, &shape.c_type)
            }
            Kind::Pointer(target) => self.debug_pointer(module, *target),
            Kind::Array(element, length) => {
                let element = self.debug_type(module, *element);
                module.debug_array(element, *length)
            }
            _ => module.debug_alias(&name, anything),
        };
        self.debug_types.insert(ty, described);
        described
    }

    fn debug_pointer(&mut self, module: &mut ModuleBuilder, target: Ty) -> DebugType {
        self.debug_depth += 1;
        let target = (self.debug_depth <= MAX_POINTERS).then(|| self.debug_type(module, target));
        self.debug_depth -= 1;
        module.debug_pointer(target)
    }

    fn debug_fields(&mut self, module: &mut ModuleBuilder, ty: Ty) -> Vec<(String, DebugType)> {
        let (int, anything) = (self.debug_type(module, Ty::INT), module.debug_pointer(None));
        let fields = match self.types.kind(ty) {
            Kind::Struct(fields) => fields
                .iter()
                .map(|it| (&*it.name.text, self.debug_type(module, it.ty)))
                .collect(),
            Kind::Slice(element) => vec![
                ("array", self.debug_pointer(module, *element)),
                ("len", int),
                ("cap", int),
            ],
            Kind::Basic(Basic::String) => {
                vec![("str", self.debug_pointer(module, Ty::UINT8)), ("len", int)]
            }
            Kind::Basic(basic) => {
                let part = self.debug_type(
                    module,
                    if *basic == Basic::Complex64 {
                        Ty::FLOAT32
                    } else {
                        Ty::FLOAT64
                    },
                );
                vec![("real", part), ("imag", part)]
            }
            _ => vec![("type", anything), ("data", anything)],
        };
        fields
            .into_iter()
            .map(|(name, ty)| (name.to_owned(), ty))
            .collect()
    }

    /// The file and line of a position, if it is the user's and is to be described.
    fn described_line(&self, position: Position) -> Option<(&str, u32)> {
        let file = &self.sources.files[position.file as usize];
        (self.is_described && file.package == MAIN)
            .then(|| (&*file.path, self.sources.line_and_column(position).0))
    }

    pub fn describe_global(&mut self, module: &mut ModuleBuilder, global: Global, id: GlobalId) {
        let source = &self.program.globals[id];
        if self.described_line(source.position).is_some() {
            let ty = self.debug_type(module, source.ty);
            let line = self.described_line(source.position).unwrap_or_default();
            module.describe_global(global, source.name.trim_start_matches("main."), ty, line);
        }
    }
}

impl Lowerer<'_, '_> {
    fn is_described(&self) -> bool {
        !self.source.is_wrapper && self.unit.described_line(self.source.position).is_some()
    }

    pub fn describe_function(&mut self) {
        if let Some(line) = self
            .unit
            .described_line(self.source.position)
            .filter(|_| self.is_described())
        {
            self.f.describe(&self.source.name, None, line);
            self.set_position(self.source.position);
        }
    }

    pub fn set_position(&mut self, position: Position) {
        if self.is_described() {
            let (line, column) = self.unit.sources.line_and_column(position);
            self.f.set_location(line, column);
        }
    }

    pub fn in_scope(&mut self, work: impl FnOnce(&mut Self)) {
        if !self.is_described() {
            return work(self);
        }
        self.f.enter_scope();
        work(self);
        self.f.leave_scope();
    }

    /// Whether a debugger is to show a variable, which then lives in memory.
    pub fn is_shown(&self, local: LocalId) -> bool {
        self.is_described() && !matches!(&*self.unit.program.locals[local].name, "" | "_")
    }

    fn debug_variable<'n>(
        &self,
        local: LocalId,
        name: &'n str,
        ty: DebugType,
    ) -> DebugVariable<'n> {
        match self.source.parameters.iter().position(|&it| it == local) {
            Some(index) => DebugVariable::parameter(index as u16, name, ty),
            None => DebugVariable::local(name, ty),
        }
    }

    pub fn describe_slot(&mut self, local: LocalId, address: Value) {
        if self.is_shown(local) {
            let source = &self.unit.program.locals[local];
            let ty = self.unit.debug_type(&mut self.f, source.ty);
            self.f
                .describe_memory(address, self.debug_variable(local, &source.name, ty));
        }
    }

    /// A variable in the heap shows as a pointer to it.
    pub fn describe_cell(&mut self, local: LocalId, pointer: Variable) {
        if self.is_shown(local) {
            let source = &self.unit.program.locals[local];
            let ty = self.unit.debug_pointer(&mut self.f, source.ty);
            self.f
                .describe_variable(pointer, self.debug_variable(local, &source.name, ty));
        }
    }
}
