//! Contexts, diagnostics, and what concerns the whole library.

use crate::engine::symbols;
use crate::ffi::system::Library;
use crate::ffi::{Object, Word};
use crate::prelude::*;

pub const GLOBAL: ContextRef = ContextRef(Scope::GLOBAL);

pub type DiagnosticHandler = Option<extern "C" fn(Opaque, Opaque)>;

pub struct DiagnosticInfo {
    severity: LLVMDiagnosticSeverity,
    description: String,
}

impl Object for DiagnosticInfo {}

/// Tells the context's handler, whose lock must not be held. Without one, an error ends the process.
pub(crate) fn diagnose(scope: Scope, severity: LLVMDiagnosticSeverity, description: String) {
    let (handler, argument) = scope.lock().handler;
    let info = DiagnosticInfo {
        severity,
        description,
    };
    match handler {
        Some(handler) => handler(
            Opaque(std::ptr::from_ref(&info).expose_provenance()),
            argument,
        ),
        None if severity == LLVMDSError => {
            eprintln!("error: {}", info.description);
            std::process::exit(1);
        }
        None => eprintln!("warning: {}", info.description),
    }
}

pub fn LLVMContextCreate() -> ContextRef {
    ContextRef(Scope::create())
}

pub fn LLVMGetGlobalContext() -> ContextRef {
    GLOBAL
}

pub fn LLVMContextDispose(context: Option<ContextRef>) {
    context.inspect(|it| it.0.dispose());
}

pub fn LLVMContextSetDiagnosticHandler(
    cx: &mut Context,
    _context: ContextRef,
    handler: DiagnosticHandler,
    argument: Opaque,
) {
    cx.handler = (handler, argument);
}

pub fn LLVMContextGetDiagnosticHandler(cx: &Context, _context: ContextRef) -> DiagnosticHandler {
    cx.handler.0
}

pub fn LLVMContextGetDiagnosticContext(cx: &Context, _context: ContextRef) -> Opaque {
    cx.handler.1
}

pub type YieldCallback = Option<extern "C" fn(Opaque, Opaque)>;

/// LLVM does not promise ever to call it either.
pub fn LLVMContextSetYieldCallback(
    _context: ContextRef,
    _callback: YieldCallback,
    _argument: Opaque,
) {
}

pub fn LLVMContextShouldDiscardValueNames(cx: &Context, _context: ContextRef) -> bool {
    cx.discards_names
}

pub fn LLVMContextSetDiscardValueNames(cx: &mut Context, _context: ContextRef, discards: bool) {
    cx.discards_names = discards;
}

pub fn LLVMGetDiagInfoDescription(info: &DiagnosticInfo) -> Message {
    Message::new(&info.description)
}

pub fn LLVMGetDiagInfoSeverity(info: &DiagnosticInfo) -> LLVMDiagnosticSeverity {
    info.severity
}

pub fn LLVMGetMDKindIDInContext(cx: &Context, _context: ContextRef, name: ShortBytes) -> u32 {
    cx.ir.metadata.kind(name).index() as u32
}

family! { LLVMGetMDKindIDInContext: LLVMGetMDKindID(GLOBAL); }

pub fn LLVMGetSyncScopeID(cx: &Context, _context: ContextRef, name: &[u8]) -> u32 {
    super::build_memory::scope_number(cx.ir.sync_scope(name).or_stop("no room"))
}

pub fn LLVMGetVersion(major: Out<u32>, minor: Out<u32>, patch: Out<u32>) {
    major.set(22);
    minor.set(1);
    patch.set(8);
}

/// For what LLVM needs set up or taken down, and lindworm does not.
pub fn nothing() {}

family! { nothing:
    LLVMShutdown();
    LLVMEnablePrettyStackTrace();
    LLVMStopMultithreaded();
    LLVMLinkInMCJIT();
    LLVMLinkInInterpreter();
}

pub fn LLVMIsMultithreaded() -> bool {
    true
}

family! { LLVMIsMultithreaded: LLVMStartMultithreaded(); }

/// Each option would be one of LLVM's own, so any is reported.
pub fn LLVMParseCommandLineOptions(count: i32, words: In<Word>, _overview: Name) {
    for Word(word) in words.take(count.max(0) as usize).iter().skip(1) {
        if word.starts_with(b"-") {
            eprintln!(
                "warning: lindworm ignores LLVM's option `{}`",
                word.escape_ascii()
            );
        }
    }
}

pub fn LLVMLoadLibraryPermanently(path: Name) -> bool {
    Library::open(path).is_err()
}

pub fn LLVMSearchForAddressOfSymbol(name: Name) -> Opaque {
    Opaque(symbols::find_in_process(name).unwrap_or(0))
}

pub fn LLVMAddSymbol(name: Name, address: Opaque) {
    symbols::add(name, address.0);
}
