//! Whether a symbol may be bound to another module's definition.

use crate::error::{Fault, shown};
use crate::exports::Target;
use lindworm_code::{Code, Interface, Place, SymbolKind};

/// The back end's own calls pass over whatever else a module has given that name.
pub fn is_candidate(wanted: Option<&Interface>, target: &Target) -> bool {
    match (wanted, &target.interface) {
        (Some(Interface::Runtime(call)), Some(Interface::Function(own))) => call.is_served_by(own),
        (Some(Interface::Runtime(_)), Some(Interface::Variable)) => false,
        _ => true,
    }
}

pub fn binding(
    code: &Code,
    index: usize,
    target: &Target,
    is_called: impl Fn(usize) -> bool,
) -> Result<(), Fault> {
    let symbol = &code.symbols()[index];
    let name = || shown(code.name(symbol.name));
    let mismatch = |wanted, found| {
        Err(Fault::Mismatch {
            name: name(),
            wanted,
            found,
        })
    };
    if target.is_thread_local != (symbol.kind == SymbolKind::ThreadLocal) {
        return Err(Fault::ThreadLocalMismatch(name()));
    }
    let (Some(wanted), Some(found)) = (code.interface(index), &target.interface) else {
        return Ok(());
    };
    let agrees = match (wanted, found) {
        (Interface::Function(wanted), Interface::Function(found)) => {
            wanted.agrees_with(found) || wanted.is_blank() && !is_called(index)
        }
        (Interface::Function(_), Interface::Variable)
        | (Interface::Variable, Interface::Function(_)) => false,
        _ => true,
    };
    if !agrees {
        return mismatch(described(wanted), described(found));
    }
    // A static linker would give the variable its largest size, but this one already has its place.
    let alignment = match symbol.place {
        Place::Common { alignment } => alignment,
        Place::Section { .. } if *wanted == Interface::Variable => 1,
        _ => return Ok(()),
    };
    match target.size {
        Some(size) if size < symbol.size => {
            mismatch(format!("{} bytes", symbol.size), format!("{size}"))
        }
        _ if !(target.address as u64).is_multiple_of(alignment) => mismatch(
            format!("aligned to {alignment} bytes"),
            "less aligned".into(),
        ),
        _ => Ok(()),
    }
}

/// For each symbol, whether code calls it directly.
pub fn called_symbols(code: &Code) -> Vec<bool> {
    let mut is_called = vec![false; code.symbols().len()];
    for relocation in code.sections().iter().flat_map(|it| &it.relocations) {
        is_called[relocation.symbol.index()] |= relocation.kind.accepts_stub();
    }
    is_called
}

fn described(interface: &Interface) -> String {
    match interface {
        Interface::Variable => "a variable".into(),
        Interface::Function(prototype) | Interface::Runtime(prototype) => format!("`{prototype}`"),
    }
}
