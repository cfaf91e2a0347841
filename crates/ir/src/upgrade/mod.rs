//! What a reader does after decoding: it brings older IR up to LLVM 22, then verifies it.
//!
//! A reader calls [`finish_module`] once the module level is in, [`Upgrades::finish_body`] on each
//! body that it decodes, and [`Upgrades::finish_load`] if it has loaded them all. Debug information
//! that is outdated or invalid is dropped with a warning, as LLVM drops it.

mod attributes;
mod calls;
mod debug_info;
mod declarations;
mod module;

use std::sync::Mutex;

use rustc_hash::FxHashMap;

pub use attributes::{legacy_memory, upgrade_function_attributes};
pub use declarations::declare_called;
pub use module::upgrade_data_layout;

use crate::store::lock;
use crate::verify::{self, BodyVerifier, Fault};
use crate::{Body, Global, Inst, Module};

/// What remains to be done to a module's bodies.
#[derive(Default)]
pub struct Upgrades {
    /// The outdated declarations that have left the module, by name. Their ids still work.
    retired: FxHashMap<Box<[u8]>, Global>,
    /// The declarations that have come in their place.
    replacements: Vec<Global>,
    /// Why the module level has lost its debug information.
    debug_loss: Option<String>,
    /// Each loss of debug information that has happened, with its function if it has one.
    warnings: Mutex<Vec<(Option<Global>, String)>>,
}

/// Upgrades and verifies everything outside bodies. No body may be loaded yet.
///
/// It sets [`Function::intrinsic`](crate::Function::intrinsic), so readers need not.
pub fn finish_module(module: &mut Module) -> Result<Upgrades, Fault> {
    module.settle();
    let (retired, replacements) = declarations::upgrade_declarations(module);
    let mut upgrades = Upgrades {
        retired,
        replacements,
        ..Upgrades::default()
    };
    module::upgrade_module_flags(module);
    attributes::upgrade_declared_attributes(module);
    let version = module.metadata.module_flag("Debug Info Version");
    let version = version.and_then(|it| module.as_unsigned(module.metadata.constant(it)?));
    upgrades.debug_loss = match version.unwrap_or(0) {
        3 => verify::check_debug_info(module)
            .err()
            .map(|fault| invalid_debug_info(&fault)),
        other => Some(format!(
            "ignoring debug info with an invalid version ({other})"
        )),
    };
    if upgrades.debug_loss.is_some() && debug_info::strip_module_level(module) {
        upgrades.note_loss();
    }
    verify::verify_module(module)?;
    Ok(upgrades)
}

fn invalid_debug_info(fault: &Fault) -> String {
    format!("ignoring invalid debug info: {}", fault.error.message())
}

impl Upgrades {
    /// The outdated declaration that had this name, which bodies in text still call it by.
    #[inline]
    pub fn retired(&self, name: &[u8]) -> Option<Global> {
        if self.retired.is_empty() {
            None
        } else {
            self.retired.get(name).copied()
        }
    }

    /// Upgrades and verifies a body that has just been decoded. Its decoder may list the only
    /// instructions that need [a look](BodyVerifier::verify_unusual). Says whether the instructions are
    /// sure to be as they were.
    pub fn finish_body(
        &self,
        module: &Module,
        function: Global,
        body: &mut Body,
        verifier: &mut BodyVerifier,
        unusual: Option<&[Inst]>,
    ) -> Result<bool, Fault> {
        let may_be_outdated = !self.retired.is_empty() || module.globals.has_late_declarations();
        if may_be_outdated {
            calls::upgrade_calls(module, body)?;
        }
        calls::upgrade_attachments(module, body);
        match unusual.filter(|_| !may_be_outdated) {
            Some(unusual) => verifier.verify_unusual(module, function, body, unusual)?,
            None => verifier.verify(module, function, body)?,
        }
        if self.debug_loss.is_some() {
            if debug_info::strip_body(module, body) {
                self.note_loss();
            }
        } else if let Err(fault) = verifier.verify_debug_info(module, function, body) {
            debug_info::strip_body(module, body);
            lock(&self.warnings).push((Some(function), invalid_debug_info(&fault)));
        }
        Ok(!may_be_outdated)
    }

    fn note_loss(&self) {
        let mut warnings = lock(&self.warnings);
        if warnings.is_empty() {
            warnings.extend(self.debug_loss.clone().map(|reason| (None, reason)));
        }
    }

    /// Finishes a module whose bodies are all loaded: if one lost its debug information, all do.
    pub fn finish_load(&self, module: &mut Module) -> Result<(), Fault> {
        if self.debug_loss.is_none() && !lock(&self.warnings).is_empty() {
            strip_debug_info(module);
        }
        verify::verify_function_attachments(module, !lock(&self.warnings).is_empty())?;
        declarations::remove_debug_intrinsics(module);
        declarations::order_replacements(module, &self.replacements);
        Ok(())
    }

    /// The warning to show, if debug information has been dropped so far.
    pub fn warning(&self) -> Option<String> {
        lock(&self.warnings)
            .iter()
            .min()
            .map(|(_, text)| text.clone())
    }
}

/// Removes the debug information of a module and of its loaded bodies.
pub fn strip_debug_info(module: &mut Module) {
    debug_info::strip_module_level(module);
    for function in module.defined_functions().collect::<Vec<_>>() {
        if let Some(mut body) = module.take_body(function) {
            debug_info::strip_body(module, &mut body);
            module.set_body(function, body);
        }
    }
}
