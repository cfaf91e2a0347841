//! Which globals code can reach by distance alone.

use crate::SymbolModel;
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::{Global, GlobalKind, Linkage, Module, Visibility};

/// Whether a global's address may be taken with [`Relative32`](crate::RelocationKind::Relative32).
/// If not, it comes from a [`TableEntry32`](crate::RelocationKind::TableEntry32).
/// Calls need not ask.
///
/// [`SymbolModel::Pic`] does not trust `dso_local` alone, so one object serves both a PIE and a
/// shared library. In a PIE the linker turns the load back into an address computation.
#[inline]
pub fn is_near(module: &Module, global: Global, model: SymbolModel) -> bool {
    let data = &module.globals[global];
    if data.linkage == Linkage::ExternWeak
        || data.thread_local.is_some()
        || matches!(data.kind, GlobalKind::IFunc(_))
        || is_far(module, global)
    {
        return false;
    }
    let is_defined = !data.is_declaration() && data.linkage != Linkage::AvailableExternally;
    data.linkage.is_local()
        || match model {
            SymbolModel::Static => is_defined || data.is_dso_local(),
            SymbolModel::Pic => data.visibility == Visibility::Hidden,
            // Any weaker definition gives way to an earlier module's.
            SymbolModel::Jit => is_defined && data.linkage == Linkage::External,
        }
}

/// Whether a variable may lie any distance from the code, because its code model is the large one.
#[inline]
pub fn is_far(module: &Module, global: Global) -> bool {
    let variable = module.globals[global].as_variable();
    variable.is_some_and(|it| it.code_model == Some(lindworm_ir::CodeModel::Large))
}

/// Whether a function is `available_externally` and yet is compiled, for the module's own calls.
///
/// A library need not export what is always inlined. The function's address is still the library's.
#[inline]
pub fn has_local_copy(module: &Module, global: Global) -> bool {
    let data = &module.globals[global];
    data.linkage == Linkage::AvailableExternally
        && data.as_function().is_some_and(|function| {
            module
                .attributes
                .function_has(function.attributes, AttributeKind::AlwaysInline)
        })
}
