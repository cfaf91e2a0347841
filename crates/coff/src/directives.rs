//! The section of options for the linker: exports, what must be kept, and the module's own.

use lindworm_code::{
    Code, Name, Place, Role, SectionKind, Symbol, SymbolKind, SymbolVisibility, Unloaded,
};
use lindworm_ir::{Error, Result};
use lindworm_target::System;

pub fn add(code: &mut Code) -> Result<()> {
    let is_gnu = code.target().system == System::MinGw;
    let mut text = Vec::new();
    for word in code.directives().options.iter().flatten() {
        text.push(b' ');
        text.extend(word);
    }
    let mut mention = |option: &str, symbol: &Symbol, suffix: &str| {
        let name = code.name(symbol.name);
        if name.contains(&b'"') {
            return Err(Error::unsupported(
                "in COFF, a quotation mark in a name that the linker is told",
            )
            .in_function(name));
        }
        text.extend(
            [
                b" ",
                option.as_bytes(),
                b":\"",
                name,
                b"\"",
                suffix.as_bytes(),
            ]
            .concat(),
        );
        Ok(())
    };
    for export in &code.directives().exports {
        let symbol = &code.symbols()[export.index()];
        let (option, data) = if is_gnu {
            ("-export", ",data")
        } else {
            ("/EXPORT", ",DATA")
        };
        mention(
            option,
            symbol,
            if symbol.kind == SymbolKind::Function {
                ""
            } else {
                data
            },
        )?;
    }
    for symbol in code.symbols().iter().filter(|it| !it.binding.is_local()) {
        match symbol.place {
            Place::Common { alignment } if is_gnu => {
                mention("-aligncomm", symbol, &format!(",{}", alignment.ilog2()))?
            }
            // Without any export, MinGW's linkers export all the rest.
            Place::Section { .. } if is_gnu && symbol.visibility == SymbolVisibility::Hidden => {
                mention("-exclude-symbols", symbol, "")?
            }
            Place::Section { section, .. }
                if !is_gnu && code.sections()[section.index()].retained =>
            {
                mention("/INCLUDE", symbol, "")?
            }
            _ => {}
        }
    }
    if !text.is_empty() {
        let section = code.add_section(
            Role::Libraries,
            Name::default(),
            SectionKind::Unloaded(Unloaded::Libraries),
        );
        code.section_mut(section).append(&text);
    }
    Ok(())
}
