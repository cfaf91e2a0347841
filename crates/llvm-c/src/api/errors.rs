//! Errors and messages.

use crate::prelude::*;

pub type FatalErrorHandler = Option<extern "C" fn(Chars)>;

/// Says whether there was an error, and gives C its message.
pub(crate) fn failed(outcome: Result<()>, message: Out<Message>) -> bool {
    outcome
        .inspect_err(|error| message.set(Message::new(describe(error))))
        .is_err()
}

/// An error's text. Only one in a text file says that it is an error.
pub(crate) fn describe(error: &Error) -> String {
    match (error.position(), error.function()) {
        (Some(_), _) => error.to_string(),
        (None, Some(function)) => format!("in @{function}: {}", error.message()),
        (None, None) => error.message().to_owned(),
    }
}

pub fn LLVMCreateMessage(text: Name) -> Message {
    Message::new(text)
}

pub fn LLVMDisposeMessage(_message: Message) {}

family! { LLVMDisposeMessage: LLVMDisposeErrorMessage(); }

pub fn LLVMCreateStringError(message: Name) -> Box<Error> {
    Box::new(Error::new(String::from_utf8_lossy(message)))
}

pub fn LLVMGetErrorMessage(error: Option<Box<Error>>) -> Message {
    Message::new(error.map_or_else(String::new, |it| describe(&it)))
}

pub fn LLVMConsumeError(_error: Option<Box<Error>>) {}

pub fn LLVMCantFail(error: Option<Box<Error>>) {
    error.inspect(|it| stop!("{}", describe(it)));
}

pub type ErrorTypeId = Chars;

/// Every error is a string.
pub fn LLVMGetStringErrorTypeId() -> ErrorTypeId {
    static IDENTITY: [u8; 1] = [0];
    Chars::at(&IDENTITY)
}

pub fn LLVMGetErrorTypeId(_error: &Error) -> ErrorTypeId {
    LLVMGetStringErrorTypeId()
}

pub fn LLVMInstallFatalErrorHandler(handler: FatalErrorHandler) {
    crate::ffi::set_fatal_handler(handler);
}

family! { LLVMInstallFatalErrorHandler: LLVMResetFatalErrorHandler(None); }
