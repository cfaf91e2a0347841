//! What can be said of a global once it has been made.

use lindworm_ir::{self as ir, Comdat, ComdatData, Error, GlobalData, Result, UnnamedAddr};

use super::alignment;
use crate::{
    Attribute, ComdatSelection, Convention, Function, Global, Linkage, ModuleBuilder, Position,
    ThreadLocalModel, Value, Visibility,
};

/// Properties of globals.
impl ModuleBuilder {
    /// Sets how a global is linked.
    #[track_caller]
    pub fn set_linkage(&mut self, global: impl Into<Global>, linkage: Linkage) {
        self.change("set_linkage", |module| {
            module.data(global)?.linkage = linkage.raw();
            Ok(())
        })
    }

    /// Sets which shared objects see a global.
    #[track_caller]
    pub fn set_visibility(&mut self, global: impl Into<Global>, visibility: Visibility) {
        self.change("set_visibility", |module| {
            module.data(global)?.visibility = visibility.raw();
            Ok(())
        })
    }

    /// Promises that a global resolves within the executable or library that this module joins.
    #[track_caller]
    pub fn set_dso_local(&mut self, global: impl Into<Global>) {
        self.change("set_dso_local", |module| {
            module.data(global)?.dso_local = true;
            Ok(())
        })
    }

    /// Says that only a global's content matters, so that it may be merged with an equal one.
    #[track_caller]
    pub fn set_unnamed_addr(&mut self, global: impl Into<Global>) {
        self.change("set_unnamed_addr", |module| {
            module.data(global)?.unnamed_addr = Some(UnnamedAddr::Everywhere);
            Ok(())
        })
    }

    /// Sets the alignment of a function or variable, in bytes.
    #[track_caller]
    pub fn set_global_align(&mut self, global: impl Into<Global>, bytes: u64) {
        self.change("set_global_align", |module| {
            module.object(global)?.align = Some(alignment(bytes)?);
            Ok(())
        })
    }

    /// Puts a function or variable in a section.
    #[track_caller]
    pub fn set_section(&mut self, global: impl Into<Global>, section: &str) {
        self.change("set_section", |module| {
            module.object(global)?.section = Some(module.ir.intern_text(section.as_bytes()));
            Ok(())
        })
    }

    /// Makes a comdat of these functions and variables, named after the first.
    #[track_caller]
    pub fn add_comdat(&mut self, members: &[Global], selection: ComdatSelection) {
        self.change("add_comdat", |module| {
            ensure!(!members.is_empty(), "a comdat needs a member");
            let comdat = Comdat::from_index(module.ir.comdats.len());
            let (name, selection) = (module.object(members[0])?.name().into(), selection.raw());
            module.ir.comdats.push(ComdatData { name, selection });
            for &member in members {
                let old = module.object(member)?.comdat.replace(comdat);
                ensure!(old.is_none(), "this global is already in a comdat");
            }
            Ok(())
        })
    }

    /// Gives a variable its first value.
    ///
    /// One that was declared as an array of no elements takes the value's type. So a table can be
    /// referred to while it still grows.
    #[track_caller]
    pub fn set_initializer(&mut self, variable: Global, initializer: Value) {
        self.change("set_initializer", |module| {
            let initializer = module.raw_constant(initializer)?;
            let (given, declared) = (
                module.ir.constant_type(initializer),
                module.data(variable)?.value_type,
            );
            if !matches!(module.ir.types.kind(declared), ir::TypeKind::Array(_, 0)) {
                module.expect_type(given, declared)?;
            }
            module.variable_data(variable)?.initializer = Some(initializer);
            module.data(variable)?.value_type = given;
            Ok(())
        })
    }

    /// Promises that a variable is never written.
    #[track_caller]
    pub fn set_constant(&mut self, variable: Global) {
        self.change("set_constant", |module| {
            module.variable_data(variable)?.constant = true;
            Ok(())
        })
    }

    /// Gives each thread its own copy of a variable.
    #[track_caller]
    pub fn set_thread_local(&mut self, variable: Global, model: ThreadLocalModel) {
        self.change("set_thread_local", |module| {
            module.variable_data(variable)?;
            module.data(variable)?.thread_local = Some(model.raw());
            Ok(())
        })
    }

    /// Adds an attribute to a function. One that changes how values are passed, such as `byval`,
    /// must come before any call, which repeats it.
    #[track_caller]
    pub fn add_attribute(&mut self, function: Function, position: Position, attribute: Attribute) {
        self.change("add_attribute", |module| {
            let old = (module.function_data(function, attribute.changes_passing())?).attributes;
            let ty = module.ir.globals[function.0].value_type;
            let slots = module.ir.types.signature(ty).parameters.len();
            let new = module.with_attribute(old, slots, position, attribute)?;
            module.ir.function_mut(function.0).attributes = new;
            Ok(())
        })
    }

    /// Sets a function's calling convention. This must come before any call, which repeats it.
    #[track_caller]
    pub fn set_convention(&mut self, function: Function, convention: Convention) {
        self.change("set_convention", |module| {
            module.function_data(function, true)?.convention = convention.0;
            Ok(())
        })
    }

    /// Names the routine that the unwinder asks about a function's landing pads.
    #[track_caller]
    pub fn set_personality(&mut self, function: Function, personality: impl Into<Value>) {
        self.change("set_personality", |module| {
            let personality = module.raw_constant(personality.into())?;
            module.function_data(function, false)?.personality = Some(personality);
            Ok(())
        })
    }

    /// Names a function's garbage collection strategy, such as `statepoint-example`.
    #[track_caller]
    pub fn set_collector(&mut self, function: Function, strategy: &str) {
        self.change("set_collector", |module| {
            let strategy = module.ir.intern_text(strategy.as_bytes());
            module.function_data(function, false)?.collector = Some(strategy);
            Ok(())
        })
    }

    /// Places a constant just before a function's entry point.
    #[track_caller]
    pub fn set_prefix(&mut self, function: Function, data: Value) {
        self.change("set_prefix", |module| {
            module.function_data(function, false)?.prefix = Some(module.raw_constant(data)?);
            Ok(())
        })
    }

    fn data(&mut self, global: impl Into<Global>) -> Result<&mut GlobalData> {
        let global = self.raw_global(global)?;
        Ok(&mut self.ir.globals[global])
    }

    pub(super) fn object(&mut self, global: impl Into<Global>) -> Result<&mut GlobalData> {
        let data = self.data(global)?;
        let is_object = data.as_function().is_some() || data.as_variable().is_some();
        ensure!(is_object, "this global is not a function or variable");
        Ok(data)
    }

    pub(super) fn variable_data(&mut self, variable: Global) -> Result<&mut ir::Variable> {
        let variable = self.data(variable)?.as_variable_mut();
        variable.ok_or_else(|| Error::new("this global is not a variable"))
    }

    fn function_data(
        &mut self,
        function: Function,
        binds_calls: bool,
    ) -> Result<&mut ir::Function> {
        let function = self.raw_global(function)?;
        let is_called = self.functions.get(&function).is_some_and(|it| it.is_called);
        ensure!(
            !(is_called && binds_calls),
            "the function has already been called without this"
        );
        self.needs_verifying |= is_called || self.ir.globals[function].body().is_some();
        Ok(self.ir.function_mut(function))
    }
}
