//! A thread-local's symbol names its descriptor: a function that finds the running thread's copy, a
//! word for the loader, and the address of the first value.

use lindworm_code::{
    Binding, Code, Place, Role, SectionKind, Symbol, SymbolKind, SymbolVisibility,
};

pub fn add_descriptors(code: &mut Code) {
    let mut shared = None;
    for id in code.symbol_ids() {
        let variable = code.symbols()[id.index()];
        if variable.kind != SymbolKind::ThreadLocal || variable.place == Place::Undefined {
            continue;
        }
        let (section, getter) = *shared.get_or_insert_with(|| {
            let section = code.add_name(&[b"__DATA,__thread_vars,thread_local_variables"]);
            let getter = code.add_name(&[b"_tlv_bootstrap"]);
            (
                code.add_section(Role::Stated, section, SectionKind::Data),
                code.add_symbol(getter, Binding::Global),
            )
        });
        let name = code.name(variable.name).to_vec();
        let name = code.add_name(&[&name, b"$tlv$init"]);
        let value = code.add_symbol(name, Binding::Local);
        *code.symbol_mut(value) = Symbol {
            name,
            binding: Binding::Local,
            visibility: SymbolVisibility::Default,
            ..variable
        };

        let descriptors = code.section_mut(section);
        let offset = descriptors.append_pointer(getter).into();
        descriptors.append(&[0; 8]);
        descriptors.append_pointer(value);
        let variable = code.symbol_mut(id);
        (variable.place, variable.size) = (Place::Section { section, offset }, 24);
    }
}
