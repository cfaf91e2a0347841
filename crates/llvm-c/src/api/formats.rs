//! Whole modules: reading, writing, printing, verifying and linking.

use lindworm_ir::link::{LinkOptions, Linker};

use super::buffers::{MemoryBuffer, write_file};
use super::contexts::diagnose;
use super::errors::{describe, failed};
use crate::context::Extent;
use crate::ffi::system::write_to_descriptor;
use crate::prelude::*;

fn read(
    scope: Scope,
    buffer: &MemoryBuffer,
    takes_text: bool,
    module: Out<Option<ModuleRef>>,
) -> Result<()> {
    let bytes = buffer.bytes();
    let outcome = match lindworm_bitcode::is_bitcode(bytes) {
        false if !takes_text => Err(Error::new("Invalid bitcode signature")),
        // Clients often count a string's terminator in.
        false => lindworm_driver::read(bytes.strip_suffix(&[0]).unwrap_or(bytes)),
        true => lindworm_driver::read(bytes),
    };
    let (mut read, warning) = match outcome {
        Ok(found) => found,
        Err(error) => {
            module.set(None);
            return Err(error.in_file(String::from_utf8_lossy(&buffer.name)));
        }
    };
    read.identifier.clone_from(&buffer.name);
    if read.source_filename.is_empty() {
        read.source_filename.clone_from(&buffer.name);
    }
    let index = scope.change().import(&read);
    module.set(Some(ModuleRef { scope, index }));
    warning.inspect(|it| diagnose(scope, LLVMDSWarning, it.clone()));
    Ok(())
}

pub fn LLVMParseIRInContext2(
    context: ContextRef,
    buffer: &MemoryBuffer,
    module: Out<Option<ModuleRef>>,
    message: Out<Message>,
) -> bool {
    failed(read(context.0, buffer, true, module), message)
}

pub fn LLVMParseIRInContext(
    context: ContextRef,
    buffer: Box<MemoryBuffer>,
    module: Out<Option<ModuleRef>>,
    message: Out<Message>,
) -> bool {
    LLVMParseIRInContext2(context, &buffer, module, message)
}

pub fn LLVMParseBitcodeInContext(
    context: ContextRef,
    buffer: &MemoryBuffer,
    module: Out<Option<ModuleRef>>,
    message: Out<Message>,
) -> bool {
    failed(read(context.0, buffer, false, module), message)
}

pub fn LLVMParseBitcodeInContext2(
    context: ContextRef,
    buffer: &MemoryBuffer,
    module: Out<Option<ModuleRef>>,
) -> bool {
    let outcome = read(context.0, buffer, false, module);
    outcome
        .inspect_err(|it| diagnose(context.0, LLVMDSError, describe(it)))
        .is_err()
}

/// The buffer is the library's once it has been read, and still the client's if it could not be.
fn consume(buffer: Box<MemoryBuffer>, has_failed: bool) -> bool {
    if has_failed {
        Box::leak(buffer);
    }
    has_failed
}

pub fn LLVMGetBitcodeModuleInContext(
    context: ContextRef,
    buffer: Box<MemoryBuffer>,
    module: Out<Option<ModuleRef>>,
    message: Out<Message>,
) -> bool {
    let has_failed = LLVMParseBitcodeInContext(context, &buffer, module, message);
    consume(buffer, has_failed)
}

pub fn LLVMGetBitcodeModuleInContext2(
    context: ContextRef,
    buffer: Box<MemoryBuffer>,
    module: Out<Option<ModuleRef>>,
) -> bool {
    let has_failed = LLVMParseBitcodeInContext2(context, &buffer, module);
    consume(buffer, has_failed)
}

family! { LLVMParseBitcodeInContext: LLVMParseBitcode(GLOBAL); }
family! { LLVMParseBitcodeInContext2: LLVMParseBitcode2(GLOBAL); }
family! { LLVMGetBitcodeModuleInContext: LLVMGetBitcodeModule(GLOBAL); }
family! { LLVMGetBitcodeModuleInContext2: LLVMGetBitcodeModule2(GLOBAL); }

fn bitcode(module: ModuleRef) -> Result<Vec<u8>> {
    let mut cx = module.scope.lock();
    cx.settle_names();
    lindworm_bitcode::write(&cx.export_valid(Extent::Module(module.index), true)?.module)
}

/// These functions have only a status for the client, so the reason is printed.
fn status(outcome: Result<()>) -> i32 {
    let report = |error: &Error| eprintln!("error: cannot write bitcode: {}", describe(error));
    -i32::from(outcome.inspect_err(report).is_err())
}

pub fn LLVMWriteBitcodeToFile(module: ModuleRef, path: Name) -> i32 {
    status(bitcode(module).and_then(|bytes| write_file(path, &bytes)))
}

pub fn LLVMWriteBitcodeToFD(
    module: ModuleRef,
    descriptor: i32,
    closes: i32,
    _is_unbuffered: i32,
) -> i32 {
    let write = |bytes: Vec<u8>| {
        write_to_descriptor(descriptor, &bytes, closes != 0)
            .map_err(|it| Error::new(it.to_string()))
    };
    status(bitcode(module).and_then(write))
}

pub fn LLVMWriteBitcodeToFileHandle(module: ModuleRef, descriptor: i32) -> i32 {
    LLVMWriteBitcodeToFD(module, descriptor, 1, 0)
}

pub fn LLVMWriteBitcodeToMemoryBuffer(module: ModuleRef) -> Box<MemoryBuffer> {
    MemoryBuffer::new(bitcode(module).or_stop("the module is invalid"), b"")
}

pub fn LLVMPrintModuleToString(module: ModuleRef) -> Message {
    Message::new(module.scope.lock().print_module(module.index))
}

pub fn LLVMDumpModule(module: ModuleRef) {
    eprint!("{}", module.scope.lock().print_module(module.index));
}

pub fn LLVMPrintModuleToFile(module: ModuleRef, path: Name, message: Out<Message>) -> bool {
    let text = module.scope.lock().print_module(module.index);
    failed(write_file(path, text.as_bytes()), message)
}

fn act_on(outcome: &Result<()>, action: LLVMVerifierFailureAction) -> bool {
    if let Err(error) = outcome {
        if action == LLVMAbortProcessAction {
            stop!("the IR is invalid: {}", describe(error));
        } else if action == LLVMPrintMessageAction {
            eprintln!("{}", describe(error));
        }
    }
    outcome.is_err()
}

pub fn LLVMVerifyModule(
    module: ModuleRef,
    action: LLVMVerifierFailureAction,
    message: Out<Message>,
) -> bool {
    let outcome = module.scope.lock().verify(module.index);
    let text = outcome.as_ref().err().map(|it| describe(it) + "\n");
    message.set(Message::new(text.unwrap_or_default()));
    act_on(&outcome, action)
}

pub fn LLVMVerifyFunction(function: Scoped<Global>, action: LLVMVerifierFailureAction) -> bool {
    let outcome = function
        .0
        .lock()
        .export_valid(Extent::Global(function.1), false);
    act_on(&outcome.map(drop), action)
}

fn link(cx: &mut Context, destination: usize, source: usize) -> Result<Vec<String>> {
    let source = cx.export(Extent::Module(source), true);
    let joined = cx.export(Extent::Outline(destination), true);
    if let Some(fault) = source.fault.or(joined.fault) {
        return Err(fault);
    }
    lindworm_ir::verify::verify_globals(&source.module)?;
    let mut linker = Linker::new(joined.module);
    let warnings = linker.add(&source.module, LinkOptions::default())?;
    cx.replace_module(destination, &linker.finish(), joined.origins);
    Ok(warnings)
}

/// Clients compare this message with LLVM's.
fn link_message(error: &Error) -> String {
    let rest = error.message().strip_prefix("cannot link `");
    match rest.and_then(|it| it.strip_suffix("`: the symbol is multiply defined")) {
        Some(name) => format!("Linking globals named '{name}': symbol multiply defined!"),
        None => describe(error),
    }
}

pub fn LLVMLinkModules2(destination: ModuleRef, source: ModuleRef) -> bool {
    if destination == source {
        stop!("a module cannot be linked into itself");
    }
    let mut cx = destination.scope.change();
    let outcome = link(&mut cx, destination.index, source.index);
    cx.dispose_module(source.index);
    drop(cx);
    match &outcome {
        Ok(warnings) => warnings
            .iter()
            .for_each(|it| diagnose(source.scope, LLVMDSWarning, it.clone())),
        Err(error) => diagnose(source.scope, LLVMDSError, link_message(error)),
    }
    outcome.is_err()
}
