//! The last valid copy of a module, which is kept until the context changes.
//!
//! A client that verifies, optimizes and compiles a module so pays for one export. What passes have
//! made of it comes back into the context only when something looks there, and ORC never does.

use lindworm_ir::Module;
use lindworm_ir::copy::Origins;

use super::Extent;
use crate::prelude::*;

pub struct Verified {
    index: usize,
    module: Module,
    state: State,
}

enum State {
    /// As it was exported, without the names of local values.
    Exported(Origins),
    /// Passes have changed it, and the context is yet to follow.
    Ahead(Origins),
    /// The context has followed.
    Imported,
}

impl Context {
    /// Verifies a module, and keeps the copy for whatever comes next.
    pub fn verify(&mut self, index: usize) -> Result<()> {
        if self.verified.as_ref().is_none_or(|it| it.index != index) {
            let export = self.export_valid(Extent::Module(index), false)?;
            self.keep_copy(index, export.module, State::Exported(export.origins));
        }
        Ok(())
    }

    fn keep_copy(&mut self, index: usize, module: Module, state: State) {
        self.verified = Some(Box::new(Verified {
            index,
            module,
            state,
        }));
    }

    /// A valid copy of a module, to compile.
    pub fn take_verified(&mut self, index: usize) -> Result<Module> {
        self.catch_up();
        match self.forget_copy(index) {
            Some(module) => Ok(module),
            None => Ok(self.export_valid(Extent::Module(index), false)?.module),
        }
    }

    /// The same for a module that is about to be disposed of, and so need not follow its passes.
    pub fn take_for_good(&mut self, index: usize) -> Result<Module> {
        self.forget_copy(index)
            .map_or_else(|| self.take_verified(index), Ok)
    }

    pub(super) fn forget_copy(&mut self, index: usize) -> Option<Module> {
        Some(self.verified.take_if(|it| it.index == index)?.module)
    }

    /// Gives a complete and valid copy of a module to `change`, and makes the module what that returns.
    pub fn transform(
        &mut self,
        index: usize,
        change: impl FnOnce(Module) -> Result<Module>,
    ) -> Result<()> {
        let kept = self.verified.take().filter(|it| it.index == index);
        let (module, origins) = match kept.map(|it| (it.module, it.state)) {
            Some((mut module, State::Exported(origins))) => {
                self.add_local_names(&mut module, &origins);
                (module, origins)
            }
            _ => {
                let export = self.export_valid(Extent::Module(index), true)?;
                (export.module, export.origins)
            }
        };
        self.keep_copy(index, change(module)?, State::Ahead(origins));
        Ok(())
    }

    fn add_local_names(&self, module: &mut Module, origins: &Origins) {
        for function in Vec::from_iter(module.defined_functions()) {
            let mut body = module.take_body(function).expect("it was exported whole");
            let source = self.body(origins.globals[&function]);
            self.open.copy_names(source, &mut body);
            module.set_body(function, body);
        }
    }

    /// What passes have made of a module, if the context is yet to follow.
    pub fn ahead(&self, index: usize) -> Option<&Module> {
        let kept = self.verified.as_ref().filter(|it| it.index == index)?;
        matches!(kept.state, State::Ahead(_)).then_some(&kept.module)
    }

    /// Makes the context say what passes have made of a module.
    #[inline]
    pub(super) fn catch_up(&mut self) {
        let is_ahead = |it: &mut Box<Verified>| matches!(it.state, State::Ahead(_));
        if let Some(kept) = self.verified.take_if(is_ahead) {
            self.follow(*kept);
        }
    }

    #[cold]
    fn follow(&mut self, kept: Verified) {
        if let State::Ahead(origins) = kept.state {
            self.replace_module(kept.index, &kept.module, origins);
        }
        self.keep_copy(kept.index, kept.module, State::Imported);
    }
}
