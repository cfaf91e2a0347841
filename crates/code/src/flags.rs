//! The values of module flags.

use lindworm_ir::Module;

/// The value of a module flag, if it is a number.
pub fn flag_number(module: &Module, flag: &str) -> Option<i64> {
    let constant = module
        .metadata
        .constant(module.metadata.module_flag(flag)?)?;
    module.as_signed(constant)?.try_into().ok()
}

/// The value of a module flag, if it is a string.
pub fn flag_text<'a>(module: &'a Module, flag: &str) -> Option<&'a [u8]> {
    module.metadata.string(module.metadata.module_flag(flag)?)
}

/// Whether a module has a flag with any value but zero.
pub fn is_flag_set(module: &Module, flag: &str) -> bool {
    module.metadata.module_flag(flag).is_some() && flag_number(module, flag) != Some(0)
}
