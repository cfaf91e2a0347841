//! Functions, variables, aliases and ifuncs.

use lindworm_ir::{self as ir, Error, GlobalData, GlobalKind, Intrinsic, Result, UnnamedAddr};

use crate::{Function, Global, ModuleBuilder, Type, Value};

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
