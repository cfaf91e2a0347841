//! Debug information for the user's packages: functions, lines, scopes, variables and their types.

use lindworm::{CType, DebugType, DebugVariable, Global, ModuleBuilder, Value, Variable};

use super::Unit;
use super::function::Lowerer;
use crate::source::Position;
use crate::tree::LocalId;
use crate::types::{Basic, Kind, Ty};

/// A type that only a longer chain of pointers leads to is not described, which bounds the recursion.
const MAX_POINTERS: usize = 200;
/// Nor is a larger one, whose C type would take long to lay out.
const MAX_SIZE: u64 = 1 << 30;

impl Unit<'_> {
    /// The parts that a debugger shows of a value that has several, with their names.
    fn shown_fields(&self, ty: Ty) -> Option<Vec<(&'static str, Ty)>> {
        let types = self.types;
        Some(match *types.kind(ty) {
            Kind::Struct(ref fields) => fields
                .iter()
                .filter(|it| types.size(it.ty) > 0)
                .map(|it| (it.name.text, it.ty))
                .collect(),
            Kind::Slice(element) => vec![
                ("array", types.pointer(element)),
                ("len", Ty::INT),
                ("cap", Ty::INT),
            ],
            Kind::Interface(_) => vec![("type", Ty::UNSAFE_POINTER), ("data", Ty::UNSAFE_POINTER)],
            Kind::Basic(Basic::String) => vec![("str", types.pointer(Ty::UINT8)), ("len", Ty::INT)],
            Kind::Basic(Basic::Complex64) => vec![("real", Ty::FLOAT32), ("imag", Ty::FLOAT32)],
            Kind::Basic(Basic::Complex128) => vec![("real", Ty::FLOAT64), ("imag", Ty::FLOAT64)],
            _ => return None,
        })
    }

    /// A C type with the size and the alignment of a type.
    fn filler(&self, ty: Ty) -> CType {
        let layout = self.types.layout(ty);
        CType::array(
            &[CType::U8, CType::U16, CType::U32, CType::U64][layout.align.ilog2() as usize],
            layout.size / layout.align,
        )
    }

    fn debug_type(&mut self, module: &mut ModuleBuilder, ty: Ty) -> DebugType {
        if let Some(&known) = self.debug_types.get(&ty) {
            return known;
        }
        let (name, fields, anything) = (
            self.types.name(ty),
            self.shown_fields(ty),
            module.debug_pointer(None),
        );
        // A struct is known before its fields. Any other type that holds itself is cut short.
        let early = if fields.is_some() {
            module.debug_struct(&name)
        } else {
            anything
        };
        self.debug_types.insert(ty, early);
        let described = match *self.types.kind(ty) {
            _ if let Some(fields) = fields => {
                let layout =
                    CType::structure(&Vec::from_iter(fields.iter().map(|it| self.filler(it.1))));
                let fields = Vec::from_iter(
                    fields
                        .into_iter()
                        .map(|(name, ty)| (name, self.debug_type(module, ty))),
                );
                module.set_debug_fields(early, &layout, &fields);
                early
            }
            Kind::Basic(basic) if basic != Basic::UnsafePointer => {
                module.debug_scalar(&name, &scalar(basic))
            }
            Kind::Pointer(target) => self.debug_pointer(module, target),
            Kind::Array(element, length) => {
                let element = self.debug_type(module, element);
                module.debug_array(element, length)
            }
            _ => module.debug_alias(&name, anything),
        };
        self.debug_types.insert(ty, described);
        described
    }

    fn debug_pointer(&mut self, module: &mut ModuleBuilder, target: Ty) -> DebugType {
        self.debug_depth += 1;
        let target = (self.debug_depth <= MAX_POINTERS && self.types.size(target) <= MAX_SIZE)
            .then(|| self.debug_type(module, target));
        self.debug_depth -= 1;
        module.debug_pointer(target)
    }

    /// The file and line of a position, if it is the user's and is to be described.
    fn described_line(&self, position: Position) -> Option<(&'static str, u32)> {
        let file = self
            .settings
            .is_described
            .then(|| self.sources.file_at(position))?;
        self.sources.packages[file.package]
            .is_checked_whole
            .then(|| (&*file.path, file.line_and_column(position).0))
    }

    pub fn describe_global(
        &mut self,
        module: &mut ModuleBuilder,
        global: Global,
        name: &str,
        ty: Ty,
        position: Position,
    ) {
        if let Some(line) = self
            .described_line(position)
            .filter(|_| self.types.size(ty) <= MAX_SIZE)
        {
            let ty = self.debug_type(module, ty);
            module.describe_global(global, name.trim_start_matches("main."), ty, line);
        }
    }
}

fn scalar(basic: Basic) -> CType {
    match basic {
        Basic::Bool => CType::BOOL,
        Basic::Float32 => CType::FLOAT,
        Basic::Float64 => CType::DOUBLE,
        _ if basic.is_unsigned() => [CType::U8, CType::U16, CType::U32, CType::U64]
            [basic.bits().ilog2() as usize - 3]
            .clone(),
        _ => [CType::I8, CType::I16, CType::I32, CType::I64][basic.bits().ilog2() as usize - 3]
            .clone(),
    }
}

impl Lowerer<'_, '_> {
    fn described_line(&self) -> Option<(&'static str, u32)> {
        let has_source = !self.source.is_wrapper && self.source.statements.is_some();
        self.unit
            .described_line(self.source.position)
            .filter(|_| has_source)
    }

    pub fn describe_function(&mut self) {
        if let Some(line) = self.described_line() {
            self.f.describe(
                &[&*self.code.instance.name, &self.source.suffix].concat(),
                None,
                line,
            );
            self.set_position(self.source.position);
        }
    }

    pub fn set_position(&mut self, position: Position) {
        self.position = position;
        if self.described_line().is_some() {
            let (line, column) = self
                .unit
                .sources
                .file_at(position)
                .line_and_column(position);
            self.f.set_location(line, column);
        }
    }

    pub fn in_scope(&mut self, work: impl FnOnce(&mut Self)) {
        if self.described_line().is_none() {
            return work(self);
        }
        self.f.enter_scope();
        work(self);
        self.f.leave_scope();
    }

    /// Whether a debugger is to show a variable, which then lives in memory.
    pub fn is_shown(&self, local: LocalId) -> bool {
        self.described_line().is_some() && !matches!(self.body.locals[local].name, "" | "_")
    }

    fn debug_variable(&self, local: LocalId, ty: DebugType) -> DebugVariable<'static> {
        let name = self.body.locals[local].name;
        match self.source.parameters.iter().position(|&it| it == local) {
            Some(index) => DebugVariable::parameter(index as u16, name, ty),
            None => DebugVariable::local(name, ty),
        }
    }

    pub fn describe_slot(&mut self, local: LocalId, address: Value) {
        if self.is_shown(local) {
            let ty = self
                .unit
                .debug_type(&mut self.f, self.body.locals[local].ty);
            self.f
                .describe_memory(address, self.debug_variable(local, ty));
        }
    }

    /// A variable in the heap shows as a pointer to it.
    pub fn describe_cell(&mut self, local: LocalId, pointer: Variable) {
        if self.is_shown(local) {
            let ty = self
                .unit
                .debug_pointer(&mut self.f, self.body.locals[local].ty);
            self.f
                .describe_variable(pointer, self.debug_variable(local, ty));
        }
    }
}
