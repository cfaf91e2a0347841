//! COFF's linkers make no table of addresses, so the object brings its own pointers.
//!
//! That of an import is the loader's, `__imp_NAME`. Any other is a constant here, which MinGW's runtime
//! corrects if the symbol turns out to lie in a library. A call that may go far away goes to a stub.

use lindworm_code::{
    Binding, Code, Name, Place, Relocation, RelocationKind, Role, SectionId, SectionKind, SymbolId,
};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
struct Indirections {
    imports: FxHashSet<SymbolId>,
    pointers: FxHashMap<SymbolId, SymbolId>,
    stubs: FxHashMap<SymbolId, SymbolId>,
    pointer_section: Option<SectionId>,
    stub_section: Option<SectionId>,
}

/// Leaves no relocation that needs a table entry or a stub.
pub fn add(code: &mut Code) {
    let imports = code.directives().imports.iter().copied().collect();
    let mut made = Indirections {
        imports,
        ..Indirections::default()
    };
    for section in code.section_ids() {
        let mut relocations = std::mem::take(&mut code.section_mut(section).relocations);
        for relocation in &mut relocations {
            let symbol = &code.symbols()[relocation.symbol.index()];
            let may_be_far =
                || symbol.binding == Binding::Weak || made.imports.contains(&relocation.symbol);
            if relocation.kind.needs_table_entry() {
                relocation.symbol = made.pointer(code, relocation.symbol);
                relocation.kind = RelocationKind::Relative32;
            } else if relocation.kind.accepts_stub()
                && symbol.place == Place::Undefined
                && may_be_far()
            {
                relocation.symbol = made.stub(code, relocation.symbol);
            }
        }
        code.section_mut(section).relocations = relocations;
    }
}

impl Indirections {
    fn pointer(&mut self, code: &mut Code, symbol: SymbolId) -> SymbolId {
        *self.pointers.entry(symbol).or_insert_with(|| {
            if self.imports.contains(&symbol) {
                let name = code.name(code.symbols()[symbol.index()].name).to_vec();
                let name = code.add_name(&[b"__imp_", &name]);
                return code.add_symbol(name, Binding::Global);
            }
            let new = || code.add_section(Role::Shared, Name::default(), SectionKind::ReadOnly);
            let section = *self.pointer_section.get_or_insert_with(new);
            let offset = code.section_mut(section).append_pointer(symbol);
            code.add_marker(section, offset.into())
        })
    }

    fn stub(&mut self, code: &mut Code, symbol: SymbolId) -> SymbolId {
        let pointer = self.pointer(code, symbol);
        *self.stubs.entry(symbol).or_insert_with(|| {
            let new = || code.add_section(Role::Shared, Name::default(), SectionKind::Text);
            let id = *self.stub_section.get_or_insert_with(new);
            let section = code.section_mut(id);
            let start = section.append(&[0xff, 0x25, 0, 0, 0, 0, 0xcc, 0xcc]); // jmp [rip + pointer]
            section.alignment = 8;
            section.relocations.push(Relocation {
                offset: start + 2,
                kind: RelocationKind::Relative32,
                symbol: pointer,
                addend: 0,
                origin: 4,
            });
            code.add_marker(id, start.into())
        })
    }
}
