//! Functions, variables, aliases and ifuncs, and their properties.

use lindworm_ir::{
    self as ir, Comdat, ComdatData, Error, GlobalData, GlobalKind, Intrinsic, Result, UnnamedAddr,
};

use super::alignment;
use crate::{
    Attribute, ComdatSelection, Convention, Function, Global, Linkage, ModuleBuilder, Position,
    ThreadLocalModel, Type, Value, Visibility,
};

const CONSTRUCTOR_LISTS: [&str; 2] = ["llvm.global_ctors", "llvm.global_dtors"];

/// Globals. One with an empty name is private, and goes by a number.
impl ModuleBuilder {
    /// Declares a function by its IR type, or finds the one that has this name and type.
    /// [`define`](Self::define) gives it a body.
    #[track_caller]
    pub fn declare(&mut self, name: &str, ty: Type) -> Function {
        self.change("declare", |module| {
            let function = module.declare_function(name, module.raw_function_type(ty)?)?;
            let is_plain = module.source_signature(function).is_none();
            ensure!(is_plain, "`{name}` was declared by its C signature");
            Ok(Function(function, module.stamp))
        })
    }

    /// The function of this name.
    pub fn find_function(&self, name: &str) -> Option<Function> {
        let global = self.ir.globals.find(name.as_bytes())?;
        let function = self.ir.globals[global].as_function();
        function.map(|_| Function(global, self.stamp))
    }

    /// The function, variable, alias or ifunc of this name.
    pub fn find_global(&self, name: &str) -> Option<Global> {
        Some(Global(self.ir.globals.find(name.as_bytes())?, self.stamp))
    }

    /// Defines a variable, which starts as a constant's value.
    #[track_caller]
    pub fn global(&mut self, name: &str, initializer: Value) -> Global {
        self.change("global", |module| {
            module.add_variable(name, module.raw_constant(initializer)?, false)
        })
    }

    /// Declares a variable, or finds the one that has this name and type. It is another module's,
    /// unless it is given an [initializer](Self::set_initializer), which may refer to it.
    #[track_caller]
    pub fn declare_global(&mut self, name: &str, ty: Type) -> Global {
        self.change("declare_global", |module| {
            let ty = module.value_type(ty)?;
            let is_same = |found: &Global| {
                let data = &module.ir.globals[found.0];
                data.value_type == ty && data.as_variable().is_some()
            };
            match module.find_global(name).filter(is_same) {
                Some(found) => Ok(found),
                None => module.add_global(name, ty, GlobalKind::Variable(Default::default())),
            }
        })
    }

    /// The address of a private, read-only copy of some text, with a zero byte after it.
    #[track_caller]
    pub fn c_string(&mut self, text: impl AsRef<[u8]>) -> Value {
        self.change("c_string", |module| {
            let bytes = module.bytes(&[text.as_ref(), &[0]].concat());
            let global = module.add_variable("", module.raw_constant(bytes)?, true)?;
            module.ir.globals[global.0].unnamed_addr = Some(UnnamedAddr::Everywhere);
            Ok(global.into())
        })
    }

    /// Another name for a constant address, where something of type `ty` lies.
    #[track_caller]
    pub fn alias(&mut self, name: &str, ty: Type, address: impl Into<Value>) -> Global {
        self.change("alias", |module| {
            let kind = GlobalKind::Alias(module.raw_constant(address.into())?);
            module.add_global(name, module.raw_type(ty)?, kind)
        })
    }

    /// A function of type `ty`, whose address the resolver returns when the module is loaded.
    #[track_caller]
    pub fn ifunc(&mut self, name: &str, ty: Type, resolver: Function) -> Global {
        self.change("ifunc", |module| {
            let kind = GlobalKind::IFunc(module.raw_global(resolver)?.into());
            module.add_global(name, module.raw_function_type(ty)?, kind)
        })
    }

    /// Runs a `void ()` function before `main`. Lower priorities go first; 65535 is the usual one.
    #[track_caller]
    pub fn add_constructor(&mut self, function: Function, priority: u16) {
        self.change("add_constructor", |module| {
            module.enlist(0, function, priority)
        })
    }

    /// Runs a `void ()` function at exit. Lower priorities go last; 65535 is the usual one.
    #[track_caller]
    pub fn add_destructor(&mut self, function: Function, priority: u16) {
        self.change("add_destructor", |module| {
            module.enlist(1, function, priority)
        })
    }

    pub(crate) fn declare_function(&mut self, name: &str, ty: ir::Type) -> Result<ir::Global> {
        let is_same = |found: &Function| self.ir.globals[found.0].value_type == ty;
        if let Some(found) = self.find_function(name).filter(is_same) {
            return Ok(found.0);
        }
        if let Some(intrinsic) = Intrinsic::from_name(name.as_bytes()) {
            let wrong = || Error::new(format!("`{name}` cannot have this type"));
            let overloads = intrinsic.overloads(&self.ir.types, ty).ok_or_else(wrong)?;
            return Ok(self.ir.declare_intrinsic(intrinsic, &overloads));
        }
        let kind = GlobalKind::Function(ir::Function::default());
        Ok(self.add_global(name, ty, kind)?.0)
    }

    fn add_variable(&mut self, name: &str, value: ir::Constant, constant: bool) -> Result<Global> {
        let kind = GlobalKind::Variable(ir::Variable {
            initializer: Some(value),
            constant,
            ..ir::Variable::default()
        });
        self.add_global(name, self.ir.constant_type(value), kind)
    }

    fn add_global(&mut self, name: &str, ty: ir::Type, kind: GlobalKind) -> Result<Global> {
        ensure!(!name.contains('\0'), "a name cannot hold a zero byte");
        let mut data = GlobalData::new(name.as_bytes(), ty, kind);
        if name.is_empty() {
            data.linkage = ir::Linkage::Private;
        }
        let taken = |_| Error::new(format!("the name `{name}` is taken"));
        Ok(Global(
            self.ir.globals.add(data).map_err(taken)?,
            self.stamp,
        ))
    }

    fn enlist(&mut self, list: usize, function: Function, priority: u16) -> Result<()> {
        use ir::Type as T;
        let (function, types) = (self.raw_global(function)?, &self.ir.types);
        let wanted = types.function(T::VOID, &[], false);
        self.expect_type(self.ir.globals[function].value_type, wanted)?;
        let priority = self.ir.int(T::I32, priority.into());
        let ty = types.literal_struct(&[T::I32, T::PTR, T::PTR], false);
        let entry = (self.ir).aggregate(ty, &[priority, function.into(), ir::Constant::NULL]);
        self.constructors[list].push(entry);
        Ok(())
    }

    pub(super) fn list_constructors(&mut self) -> Result<()> {
        let lists = std::mem::take(&mut self.constructors);
        for (name, entries) in CONSTRUCTOR_LISTS.into_iter().zip(lists) {
            if let Some(&first) = entries.first() {
                let ty = (self.ir.types).array(self.ir.constant_type(first), entries.len() as u64);
                let list = self.add_variable(name, self.ir.aggregate(ty, &entries), false)?;
                self.ir.globals[list.0].linkage = ir::Linkage::Appending;
            }
        }
        Ok(())
    }
}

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
    #[track_caller]
    pub fn set_initializer(&mut self, variable: Global, initializer: Value) {
        self.change("set_initializer", |module| {
            let (initializer, ty) = (module.raw_constant(initializer)?, module.data(variable)?);
            let ty = ty.value_type;
            module.expect_type(module.ir.constant_type(initializer), ty)?;
            module.variable_data(variable)?.initializer = Some(initializer);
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
