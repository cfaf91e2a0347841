//! Stubs that look a function up when they are first called.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

use lindworm_code::{Binding, Code, Place, Role, SectionKind, SymbolKind};
use lindworm_jit::{Linker, LoadedModule};

use super::Session;
use crate::ffi::trampoline;
use crate::prelude::*;

/// What one stub's code refers to.
#[repr(C)]
pub struct LazyCall {
    /// Where the stub jumps. It must come first.
    target: AtomicUsize,
    session: Weak<Session>,
    library: usize,
    name: Vec<u8>,
    /// Where a call goes if the lookup fails, or zero.
    on_failure: usize,
}

impl LazyCall {
    pub fn resolve(&self) -> usize {
        let session = self
            .session
            .upgrade()
            .or_stop("its JIT has been disposed of");
        match session.lookup(self.library, &self.name) {
            Ok(address) => {
                self.target.store(address, Ordering::Release);
                address
            }
            Err(error) if self.on_failure == 0 => stop!("{}", error.message()),
            Err(error) => {
                session.report(error);
                self.on_failure
            }
        }
    }
}

pub struct Stubs(LoadedModule);

impl Stubs {
    /// Each pair has a stub's name, and that of its function in a library.
    pub fn new(
        session: &Arc<Session>,
        library: usize,
        pairs: &[(Vec<u8>, Vec<u8>)],
        on_failure: usize,
    ) -> Result<Self> {
        const STRIDE: usize = 32;
        let calls = Box::<[LazyCall]>::from_iter(pairs.iter().map(|(_, name)| LazyCall {
            target: trampoline::entry().into(),
            session: Arc::downgrade(session),
            library,
            name: name.clone(),
            on_failure,
        }));
        let mut code = Code::new(session.options.target.expect("a session has a target"));
        let section_name = code.add_name(&[b".text"]);
        let (section, mut bytes) = (
            code.add_section(Role::Stated, section_name, SectionKind::Text),
            Vec::new(),
        );
        for ((name, _), call) in pairs.iter().zip(&calls) {
            let (name, offset) = (code.add_name(&[name]), bytes.len() as u64);
            let symbol = code.add_symbol(name, Binding::Global);
            let symbol = code.symbol_mut(symbol);
            (symbol.kind, symbol.place) =
                (SymbolKind::Function, Place::Section { section, offset });
            bytes.extend(trampoline::stub(call));
            bytes.resize(offset as usize + STRIDE, 0);
        }
        let text = code.section_mut(section);
        (text.size, text.alignment, text.bytes) = (bytes.len() as u64, 16, bytes);
        let module = Linker::with_common_memory()
            .load(code)
            .map_err(|it| Error::new(it.message()))?;
        module.on_unload(move |_| drop(calls));
        Ok(Self(module))
    }

    pub fn address(&self, name: &[u8]) -> Option<usize> {
        self.0.address(name).map(|it| it.expose_provenance())
    }
}
