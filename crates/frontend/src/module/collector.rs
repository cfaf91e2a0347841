//! Functions whose pointers a moving collector can find.

use lindworm_ir::{self as ir, GlobalData, GlobalKind, Result, gc};

use crate::{Attribute, Function, Global, ModuleBuilder, Position, Type};

impl Type {
    /// `ptr addrspace(1)`: a pointer to an object that a collector may move.
    pub const MANAGED: Self = Self::pointer(1);
}

/// Garbage collection. `docs/garbage-collection.md` is the guide.
impl ModuleBuilder {
    /// Makes a function *managed*: each of its calls is a safepoint, at which a collector can find
    /// and change every [`Type::MANAGED`] pointer that it holds.
    ///
    /// While it calls the host, it records its frame in `last_frame`, a variable of one pointer that
    /// starts as null. Mark the declarations of other modules' managed functions too: calls to them
    /// then need no record.
    ///
    /// ```
    /// use lindworm::{Jit, Module, ModuleBuilder, Type};
    ///
    /// let mut module = ModuleBuilder::new();
    /// let last_frame = module.global("last_frame", module.zero(Type::PTR));
    /// let host = module.declare("sched_yield", module.function_type(Type::I32, &[]));
    /// let keep = module.declare("keep", module.function_type(Type::MANAGED, &[Type::MANAGED]));
    /// module.set_managed(keep, last_frame);
    ///
    /// let mut f = module.define(keep);
    /// f.call(host, &[]);
    /// f.ret(f.parameter(0)); // wherever the object is by now
    /// f.finish()?;
    ///
    /// let loaded = Jit::new().add(&Module::build(module)?)?;
    /// assert!(!loaded.stack_maps().is_empty());
    /// # Ok::<(), lindworm::Error>(())
    /// ```
    #[track_caller]
    pub fn set_managed(&mut self, function: Function, last_frame: Global) {
        let name = self.change("set_managed", |module| {
            let variable = module.raw_global(last_frame)?;
            let data = &module.ir.globals[variable];
            let is_pointer = data.as_variable().is_some() && data.value_type == ir::Type::PTR;
            ensure!(
                is_pointer && !data.name().is_empty(),
                "the last frame needs a named variable of type ptr"
            );
            if !module.last_frames.contains(&variable.into()) {
                module.last_frames.push(variable.into());
            }
            Ok(Some(String::from_utf8_lossy(data.name()).into_owned()))
        });
        let named = Attribute::string(gc::LAST_FRAME, &name.unwrap_or_default());
        self.set_collector(function, gc::STRATEGY);
        self.add_attribute(function, Position::Function, named);
    }

    /// Promises that a function never reaches the collector, so that calls to it are no safepoints.
    #[track_caller]
    pub fn set_leaf(&mut self, function: Function) {
        self.add_attribute(
            function,
            Position::Function,
            Attribute::string(gc::LEAF, ""),
        );
    }

    /// No instruction uses those variables, so the optimizer has to be told to keep them.
    pub(super) fn keep_last_frames(&mut self) -> Result<()> {
        if self.last_frames.is_empty() {
            return Ok(());
        }
        let ty = (self.ir.types).array(ir::Type::PTR, self.last_frames.len() as u64);
        let variable = ir::Variable {
            initializer: Some(self.ir.aggregate(ty, &self.last_frames)),
            ..ir::Variable::default()
        };
        let mut list = GlobalData::new(b"llvm.compiler.used", ty, GlobalKind::Variable(variable));
        list.linkage = ir::Linkage::Appending;
        list.section = Some(self.ir.intern_text(b"llvm.metadata"));
        ensure!(
            self.ir.globals.add(list).is_ok(),
            "`llvm.compiler.used` is taken, and `set_managed` needs it"
        );
        Ok(())
    }
}
