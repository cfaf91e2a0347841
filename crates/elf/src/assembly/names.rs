//! Spells names so that an assembler takes them as text.

use std::collections::HashSet;
use std::io;

use lindworm_code::{Binding, Code, SymbolKind};

use crate::names::section_name;
use crate::symbols::symbols_with_table_entries;

fn is_plain(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.".contains(byte)
}

/// A string literal.
pub fn quoted(bytes: &[u8]) -> String {
    let mut out = String::from('"');
    for &byte in bytes {
        match byte {
            b'"' | b'\\' => out.extend(['\\', byte.into()]),
            b'\n' => out.push_str("\\n"),
            b'\t' => out.push_str("\\t"),
            b' '..=b'~' => out.push(byte.into()),
            _ => out.push_str(&format!("\\{byte:03o}")),
        }
    }
    out + "\""
}

/// A name that must reach the object as it is. Between quotes, a name has only two escapes.
pub fn spelled(name: &[u8]) -> io::Result<String> {
    let text = str::from_utf8(name).ok();
    // Even in quotes, these would be a register or the present place.
    let is_reserved = |text: &str| text.starts_with('%') || text == ".";
    match text.filter(|text| !text.contains(char::is_control) && !is_reserved(text)) {
        Some(text) if name.iter().all(is_plain) && !text.starts_with(char::is_numeric) => {
            Ok(text.into())
        }
        Some(text) => Ok(format!(
            "\"{}\"",
            text.replace('\\', r"\\").replace('"', "\\\"")
        )),
        None => Err(io::Error::other(format!(
            "assembly cannot spell the name {}; write an object",
            quoted(name)
        ))),
    }
}

/// A different name for each symbol. Only those that other modules see must keep their own.
pub fn symbol_names(code: &Code) -> io::Result<Vec<String>> {
    let shared = code.symbols().iter().filter(|it| !it.binding.is_local());
    let mut taken: HashSet<_> = shared.map(|it| code.name(it.name).to_vec()).collect();
    // An assembler makes a symbol for each section, and reads a lone dot as the present place.
    let sections = code.sections().iter();
    taken.extend(sections.map(|it| section_name(code, it).concat()));
    taken.extend([".", ".text", ".data", ".bss"].map(Vec::from));

    let has_entry = symbols_with_table_entries(code);
    let names = code.symbols().iter().enumerate().map(|(index, symbol)| {
        let name = code.name(symbol.name);
        if !symbol.binding.is_local() {
            return spelled(name);
        }
        // An assembler turns a relocation against `.L...` into one against its section.
        let is_special = matches!(
            symbol.kind,
            SymbolKind::ThreadLocal | SymbolKind::IndirectFunction
        );
        let mut unique = match symbol.binding {
            Binding::Private if !is_special && !has_entry[index] => match name.starts_with(b"BB") {
                // That is how the labels inside functions start.
                true => b".L_".to_vec(),
                false => b".L".to_vec(),
            },
            _ if name.is_empty() || name.starts_with(b".L") => b"local".to_vec(),
            _ => Vec::new(),
        };
        unique.extend(name.iter().map(|&byte| {
            if matches!(byte, b' '..=b'~') && byte != b'%' {
                byte
            } else {
                b'_'
            }
        }));
        if name.is_empty() {
            unique.extend(format!("tmp{index}").bytes());
        }
        while !taken.insert(unique.clone()) {
            unique.extend(format!(".{index}").bytes());
        }
        spelled(&unique)
    });
    names.collect()
}

/// Whether an assembler finds the end of a spelled name inside an instruction's operand.
pub fn suits_an_operand(spelled: &str) -> bool {
    let name = spelled.trim_matches('"');
    !name.starts_with('$') && name.bytes().all(|byte| is_plain(&byte) || byte == b'$')
}
