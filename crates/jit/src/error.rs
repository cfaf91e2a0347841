//! Why a module could not be loaded.

use std::path::PathBuf;
use std::{fmt, io};

use lindworm_ir::ErrorKind;
use lindworm_ir::public::{Error, public_error};

/// Why a module or library could not be loaded, or a function found. Users get its text and its kind.
pub enum Fault {
    /// Nothing defines these symbols.
    Undefined(Vec<String>),
    /// A symbol is thread-local in one module and not in another, or unlike its section.
    ThreadLocalMismatch(String),
    /// A symbol is not what its user takes it for.
    Mismatch {
        name: String,
        /// What the user says.
        wanted: String,
        /// What the definition says.
        found: String,
    },
    /// A module's thread-locals take more than this many bytes.
    HugeThreadLocals(usize),
    /// A section holds pieces of code that only a static linker's start-up files can run.
    StartUpCode(String),
    /// A relocation lies past the end of its section.
    StrayRelocation(String),
    /// A function is asked for before the start-up code that it may depend on has run.
    NotInitialized(String),
    /// A symbol is too far away for a field that refers to it.
    OutOfRange(String),
    /// The code reaches a symbol in a way that only an object file allows.
    WrongSymbolModel(String),
    /// A comdat has a rule that only a static linker can follow.
    Selection(String, &'static str),
    /// The code is for another processor.
    WrongArchitecture,
    /// The module defines no function of this name.
    NoSuchFunction(String),
    /// An argument for `main` has a zero byte in it.
    ZeroInArgument,
    /// A shared library could not be loaded.
    Library {
        /// The library.
        path: PathBuf,
        /// What the system's loader said.
        reason: String,
    },
    /// The system would not provide memory.
    Memory(io::Error),
    /// The perf map could not be written.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    PerfMap(io::Error),
    /// The unwind tables cannot describe a function.
    #[cfg_attr(not(windows), allow(dead_code))]
    Unwinding(lindworm_ir::Error),
    /// A tool is asked for that this system lacks.
    #[cfg_attr(target_os = "linux", allow(dead_code))]
    OnlyOnLinux(&'static str),
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Fault::Undefined(names) => {
                const SHOWN: usize = 10;
                let plural = if names.len() == 1 { "" } else { "s" };
                let shown = names[..names.len().min(SHOWN)].join("`, `");
                write!(formatter, "undefined symbol{plural} `{shown}`")?;
                match names.len().saturating_sub(SHOWN) {
                    0 => Ok(()),
                    rest => write!(formatter, " and {rest} more"),
                }
            }
            Fault::ThreadLocalMismatch(name) => write!(
                formatter,
                "`{name}` is thread-local in only one of its declaration and its definition"
            ),
            Fault::Mismatch {
                name,
                wanted,
                found,
            } => write!(
                formatter,
                "`{name}` is used as {wanted}, but is defined as {found}"
            ),
            Fault::HugeThreadLocals(limit) => write!(
                formatter,
                "the module's thread-locals are past the limit of {} GiB",
                limit >> 30
            ),
            Fault::StartUpCode(name) => write!(
                formatter,
                "the JIT cannot run the section `{name}`; use a constructor or destructor"
            ),
            Fault::StrayRelocation(name) => write!(
                formatter,
                "a relocation for `{name}` lies outside its section"
            ),
            Fault::NotInitialized(name) => write!(
                formatter,
                "`{name}` depends on a module with constructors, destructors or ifuncs; call `initialize` first"
            ),
            Fault::OutOfRange(name) => {
                write!(
                    formatter,
                    "`{name}` is out of reach of a 32-bit reference to it"
                )
            }
            Fault::WrongSymbolModel(name) => write!(
                formatter,
                "the code reaches `{name}` as an object file does; compile it for the JIT"
            ),
            Fault::Selection(name, rule) => write!(
                formatter,
                "in the JIT, `comdat {rule}` is not supported; `{name}` has it"
            ),
            Fault::WrongArchitecture => write!(formatter, "the code is for another processor"),
            Fault::NoSuchFunction(name) => {
                write!(formatter, "the module defines no function `{name}`")
            }
            Fault::ZeroInArgument => write!(formatter, "an argument for `main` has a zero byte"),
            Fault::Library { path, reason } => {
                write!(formatter, "cannot load {}: {reason}", path.display())
            }
            Fault::Memory(error) => write!(formatter, "cannot map memory for the module: {error}"),
            Fault::Unwinding(error) => formatter.write_str(error.message()),
            Fault::OnlyOnLinux(tool) => write!(formatter, "{tool} works only on Linux"),
            Fault::PerfMap(error) => write!(formatter, "cannot write the perf map: {error}"),
        }
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        let message = fault.to_string();
        let kind = match fault {
            Fault::Undefined(names) => ErrorKind::UndefinedSymbols(names),
            Fault::NoSuchFunction(name) => ErrorKind::UndefinedSymbols(vec![name]),
            Fault::ThreadLocalMismatch(_) | Fault::Mismatch { .. } => ErrorKind::Mismatch,
            Fault::NotInitialized(_) => ErrorKind::NotInitialized,
            Fault::StartUpCode(_)
            | Fault::WrongSymbolModel(_)
            | Fault::Selection(..)
            | Fault::OnlyOnLinux(_)
            | Fault::Unwinding(_) => ErrorKind::Unsupported,
            Fault::WrongArchitecture => ErrorKind::UnusableObject,
            Fault::Library { .. } | Fault::Memory(_) | Fault::PerfMap(_) => ErrorKind::System,
            Fault::HugeThreadLocals(_)
            | Fault::StrayRelocation(_)
            | Fault::OutOfRange(_)
            | Fault::ZeroInArgument => ErrorKind::Invalid,
        };
        public_error(lindworm_ir::Error::new(message).of_kind(kind))
    }
}

/// A symbol's name, for a message.
pub(crate) fn shown(name: &[u8]) -> String {
    String::from_utf8_lossy(name).into_owned()
}
