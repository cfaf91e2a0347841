//! Source locations, scopes and variables for the debugger.

use lindworm_ir::metadata::{Field, Node, NodeKind, dwarf};
use lindworm_ir::{
    self as ir, DebugOperand, DebugRecord, DebugRecordKind, Error, Metadata, MetadataKind, Result,
};

use crate::{DebugType, FunctionBuilder, Value, Variable};

#[derive(Default)]
pub(super) struct Scopes {
    /// The function, then each open block. Empty unless the function is described.
    open: Vec<Metadata>,
    file: Option<Metadata>,
    line: u32,
    column: u16,
}

/// A local variable or a parameter, as the source declares it.
#[derive(Clone, Copy, Debug)]
pub struct DebugVariable<'a> {
    name: &'a str,
    ty: DebugType,
    parameter: Option<u16>,
}

impl<'a> DebugVariable<'a> {
    /// A local variable.
    pub fn local(name: &'a str, ty: DebugType) -> Self {
        Self {
            name,
            ty,
            parameter: None,
        }
    }

    /// The source's parameter with this index, counted from zero.
    pub fn parameter(index: u16, name: &'a str, ty: DebugType) -> Self {
        Self {
            parameter: Some(index),
            ..Self::local(name, ty)
        }
    }
}

/// Debug information.
impl FunctionBuilder<'_> {
    /// Shows the function to the debugger, under a source name, as starting at a line of a file.
    /// The other methods here need this first.
    ///
    /// Describe the parameters before the first [`set_location`](Self::set_location), which is
    /// where a breakpoint on the function stops.
    ///
    /// ```
    /// use lindworm::{CType, DebugVariable, Module, ModuleBuilder, Type};
    ///
    /// let mut module = ModuleBuilder::new();
    /// let int = module.debug_scalar("int", &CType::I32);
    /// let same = module.declare("same", module.function_type(Type::I32, &[Type::I32]));
    /// let mut f = module.define(same);
    /// f.describe("same", Some(int), ("same.toy", 1));
    /// let n = f.variable(f.parameter(0));
    /// f.describe_variable(n, DebugVariable::parameter(0, "n", int));
    /// f.set_location(2, 5);
    /// let result = f.get(n);
    /// f.ret(result);
    /// f.finish()?;
    /// assert!(Module::build(module)?.to_string().contains("#dbg_declare"));
    /// # Ok::<(), lindworm::Error>(())
    /// ```
    #[track_caller]
    pub fn describe(&mut self, name: &str, result: Option<DebugType>, (path, line): (&str, u32)) {
        self.edit("describe", |f| {
            ensure!(
                f.scopes.open.is_empty(),
                "the function is already described"
            );
            ensure!(f.last_call.is_none(), "this must come before any call");
            let result = result.map(|ty| f.raw_debug_type(ty)).transpose()?;
            let file = f.debug_file(path);
            let unit = f.module.unit(file);
            let store = &f.ir.metadata;
            let types = store.add(Node::tuple([result]));
            let ty = store.add(Node::new(NodeKind::SubroutineType).with(Field::Types, types));
            let subprogram = (f.named(NodeKind::Subprogram, name))
                .with(Field::Scope, file)
                .with(Field::File, file)
                .with_number(Field::Line, line.into())
                .with_number(Field::ScopeLine, line.into())
                .with(Field::Type, ty)
                .with_number(Field::Flags, dwarf::DIFlagPrototyped)
                .with_number(Field::SubprogramFlags, dwarf::DISPFlagDefinition)
                .with(Field::Unit, unit);
            let subprogram = store.add(subprogram.into_distinct());
            (f.module.ir.globals[f.function].metadata).push((MetadataKind::DBG, subprogram));
            f.scopes = Scopes {
                open: vec![subprogram],
                file: Some(file),
                line,
                column: 0,
            };
            Ok(())
        })
    }

    /// Says where the instructions from now on come from. Both count from 1; 0 is unknown.
    #[track_caller]
    pub fn set_location(&mut self, line: u32, column: u32) {
        self.edit("set_location", |f| {
            f.scope()?;
            (f.scopes.line, f.scopes.column) = (line, column.try_into().unwrap_or(0));
            f.draft.location = f.some_location();
            Ok(())
        })
    }

    /// Opens a lexical block at the current location. Its variables show only inside it.
    #[track_caller]
    pub fn enter_scope(&mut self) {
        self.edit("enter_scope", |f| {
            let block = Node::new(NodeKind::LexicalBlock)
                .with(Field::Scope, f.scope()?)
                .with(Field::File, f.scopes.file)
                .with_number(Field::Line, f.scopes.line.into())
                .with_number(Field::Column, f.scopes.column.into());
            let block = f.ir.metadata.add(block.into_distinct());
            f.scopes.open.push(block);
            f.draft.location = f.some_location();
            Ok(())
        })
    }

    /// Closes the innermost lexical block.
    #[track_caller]
    pub fn leave_scope(&mut self) {
        self.edit("leave_scope", |f| {
            ensure!(f.scopes.open.len() > 1, "no scope has been entered");
            f.scopes.open.pop();
            f.draft.location = f.some_location();
            Ok(())
        })
    }

    /// Shows what lies at an address as a source variable, declared at the current location.
    /// The address is an `alloca`, or an aggregate parameter of a C signature.
    #[track_caller]
    pub fn describe_memory(&mut self, address: Value, source: DebugVariable<'_>) {
        self.edit("describe_memory", |f| {
            f.declare_at(f.pointer(address)?, source)
        })
    }

    /// Shows a variable as a source variable, declared at the current location. From here on, each
    /// [`set`](Self::set) also writes a copy on the stack for the debugger to read.
    #[track_caller]
    pub fn describe_variable(&mut self, variable: Variable, source: DebugVariable<'_>) {
        self.edit("describe_variable", |f| {
            let variable = f.raw_variable(variable)?;
            let (ty, block) = (f.variables.types[variable as usize], f.draft.current());
            let shadow = f.draft.slot(&f.module.ir, ty, f.natural_align(ty)?).into();
            let old = f.variables.shadows.insert(variable, shadow);
            ensure!(old.is_none(), "this variable is already described");
            let value = f.variables.read(&mut f.draft, variable, block);
            f.assign(variable, value)?;
            f.declare_at(shadow, source)
        })
    }

    /// The current location, or the function's own if none is set; `None` if it is not described.
    pub(super) fn some_location(&self) -> Option<Metadata> {
        let Scopes { line, column, .. } = self.scopes;
        let location = Node::location(line, column, *self.scopes.open.last()?, None);
        Some(self.ir.metadata.add(location))
    }

    fn scope(&self) -> Result<Metadata> {
        let scope = self.scopes.open.last().copied();
        scope.ok_or_else(|| Error::new("`describe` the function first"))
    }

    fn declare_at(&mut self, address: ir::Value, source: DebugVariable<'_>) -> Result<()> {
        self.check_open()?;
        let number = source.parameter.map_or(0, |index| u64::from(index) + 1);
        ensure!(
            number <= 0xffff,
            "this is past the limit of 65535 parameters"
        );
        let variable = (self.named(NodeKind::LocalVariable, source.name))
            .with_number(Field::Arg, number)
            .with(Field::Scope, self.scope()?)
            .with(Field::File, self.scopes.file)
            .with_number(Field::Line, self.scopes.line.into())
            .with(Field::Type, self.raw_debug_type(source.ty)?);
        let record = DebugRecord {
            before: self.draft.open.next_inst(),
            kind: DebugRecordKind::Declare,
            operand: DebugOperand::One(address),
            variable: self.ir.metadata.add(variable),
            expression: Some(self.ir.metadata.add(Node::expression(&[]))),
            location: self.some_location().expect("the function is described"),
            assignment: None,
        };
        self.draft.record(record);
        Ok(())
    }
}
