//! Functions, variables, aliases and ifuncs.

mod table;
mod turn;

pub use table::Globals;
pub use turn::{Edited, OpenTurn, Turn};

use crate::value::dense_id;
use crate::{
    Align, AttributeList, AttributeSet, Body, CallingConvention, Constant, Intrinsic, Metadata,
    MetadataKind, Text, Type, keywords,
};

keywords! {
    /// How a global is linked.
    Linkage {
        External = "external",
        AvailableExternally = "available_externally",
        LinkOnce = "linkonce",
        LinkOnceOdr = "linkonce_odr",
        Weak = "weak",
        WeakOdr = "weak_odr",
        Appending = "appending",
        Internal = "internal",
        Private = "private",
        ExternWeak = "extern_weak",
        Common = "common",
    }
}

impl Linkage {
    /// Whether no other module can name the global.
    #[inline]
    pub fn is_local(self) -> bool {
        matches!(self, Self::Internal | Self::Private)
    }

    /// Whether the linker may choose a definition that behaves differently.
    pub fn is_interposable(self) -> bool {
        matches!(
            self,
            Self::LinkOnce | Self::Weak | Self::ExternWeak | Self::Common
        )
    }

    /// Whether the definition may be dropped when the module does not use it.
    pub fn is_discardable(self) -> bool {
        self.is_local()
            || matches!(
                self,
                Self::LinkOnce | Self::LinkOnceOdr | Self::AvailableExternally
            )
    }
}

keywords! {
    /// Which shared objects see a global.
    Visibility { Default = "default", Hidden = "hidden", Protected = "protected" }
}

keywords! {
    /// How a global crosses a Windows DLL's boundary.
    DllStorage { Import = "dllimport", Export = "dllexport" }
}

keywords! {
    /// The most general way in which a thread-local has to be reached.
    ThreadLocalModel {
        GeneralDynamic = "generaldynamic",
        LocalDynamic = "localdynamic",
        InitialExec = "initialexec",
        LocalExec = "localexec",
    }
}

keywords! {
    /// Where only a global's content matters, and not its address.
    UnnamedAddr { Everywhere = "unnamed_addr", InModule = "local_unnamed_addr" }
}

keywords! {
    /// How far from the code a variable may lie.
    CodeModel {
        Tiny = "tiny",
        Small = "small",
        Kernel = "kernel",
        Medium = "medium",
        Large = "large",
    }
}

keywords! {
    /// How the linker chooses among comdats of one name.
    ComdatSelection {
        Any = "any",
        ExactMatch = "exactmatch",
        Largest = "largest",
        NoDeduplicate = "nodeduplicate",
        SameSize = "samesize",
    }
}

dense_id! {
    /// An index into [`Module::comdats`](crate::Module::comdats).
    Comdat
}

/// A group of globals that the linker keeps or drops together.
#[derive(Clone, Debug)]
pub struct ComdatData {
    /// The group's name.
    pub name: Box<[u8]>,
    /// Which of several groups of that name is kept.
    pub selection: ComdatSelection,
}

bitflags::bitflags! {
    /// What sanitizers do with a variable.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Sanitizers: u8 {
        /// `no_sanitize_address`
        const NO_ADDRESS = 1;
        /// `no_sanitize_hwaddress`
        const NO_HARDWARE_ADDRESS = 2;
        /// `sanitize_memtag`
        const MEMORY_TAG = 4;
        /// `sanitize_address_dyninit`
        const DYNAMIC_INIT = 8;
    }
}

/// Where a function's body is.
#[derive(Clone, Debug, Default)]
pub enum Definition {
    /// In another module.
    #[default]
    Declared,
    /// Still in the input, for a [`BodyDecoder`](crate::BodyDecoder), or lent to a pass.
    Deferred,
    /// Here.
    Loaded(Box<Body>),
    /// Being edited along with others. See [`Module::begin_turns`](crate::Module::begin_turns).
    InTurn(Box<Turn>),
}

/// What only functions have.
#[derive(Clone, Debug, Default)]
pub struct Function {
    /// How it is called.
    pub convention: CallingConvention,
    /// Its own, its result's and its parameters'.
    pub attributes: AttributeList,
    /// Which intrinsic its name makes it, if the table knows the name.
    pub intrinsic: Option<Intrinsic>,
    /// The name of its garbage collection strategy.
    pub collector: Option<Text>,
    /// The routine that the unwinder asks about its frames.
    pub personality: Option<Constant>,
    /// Data placed before its entry point.
    pub prefix: Option<Constant>,
    /// Data placed at its entry point.
    pub prologue: Option<Constant>,
    /// Its body.
    pub definition: Definition,
}

/// What only variables have.
#[derive(Clone, Debug, Default)]
pub struct Variable {
    /// `None` for a declaration.
    pub initializer: Option<Constant>,
    /// Whether it is never written.
    pub constant: bool,
    /// Whether something may change it before the program starts.
    pub externally_initialized: bool,
    /// Its attributes.
    pub attributes: AttributeSet,
    /// Overrides the module's code model.
    pub code_model: Option<CodeModel>,
    /// What sanitizers do with it.
    pub sanitizers: Sanitizers,
}

/// Which kind of global this is.
#[derive(Clone, Debug)]
pub enum GlobalKind {
    /// A function.
    Function(Function),
    /// A variable.
    Variable(Variable),
    /// Another name for this address.
    Alias(Constant),
    /// A function whose address this resolver gives at load time.
    IFunc(Constant),
}

/// A function, variable, alias or ifunc.
#[derive(Clone, Debug)]
pub struct GlobalData {
    name: Box<[u8]>,
    /// Kept beside the name so that a call need not fetch it.
    is_reserved: bool,
    /// The type of what lies at its address; for a function, the function type.
    pub value_type: Type,
    /// The address space of its address.
    pub address_space: u32,
    /// How it is linked.
    pub linkage: Linkage,
    /// Which shared objects see it.
    pub visibility: Visibility,
    /// How it crosses a DLL's boundary.
    pub dll_storage: Option<DllStorage>,
    /// Set if each thread has its own.
    pub thread_local: Option<ThreadLocalModel>,
    /// Set if its address does not matter.
    pub unnamed_addr: Option<UnnamedAddr>,
    /// Whether it was marked `dso_local`. See also [`is_dso_local`](Self::is_dso_local).
    pub dso_local: bool,
    /// Its stated alignment.
    pub align: Option<Align>,
    /// Its stated section.
    pub section: Option<Text>,
    /// Its loadable partition.
    pub partition: Option<Text>,
    /// Its comdat.
    pub comdat: Option<Comdat>,
    /// Its metadata. A deferred body's function may not have all of it yet: see [`Body::metadata`].
    pub metadata: Vec<(MetadataKind, Metadata)>,
    /// Which kind of global it is.
    pub kind: GlobalKind,
}

fn is_reserved(name: &[u8]) -> bool {
    name.starts_with(b"llvm.")
}

impl GlobalData {
    /// An external global with nothing else stated. With an empty name it goes by a number.
    pub fn new(name: &[u8], value_type: Type, kind: GlobalKind) -> Self {
        Self {
            name: name.into(),
            is_reserved: is_reserved(name),
            value_type,
            address_space: 0,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            dll_storage: None,
            thread_local: None,
            unnamed_addr: None,
            dso_local: false,
            align: None,
            section: None,
            partition: None,
            comdat: None,
            metadata: Vec::new(),
            kind,
        }
    }

    /// The same global as another kind, or with another definition.
    pub fn with_kind(&self, kind: GlobalKind) -> Self {
        Self {
            name: self.name.clone(),
            metadata: self.metadata.clone(),
            kind,
            ..*self
        }
    }

    /// The same global under another name, before it is in a module.
    pub fn renamed(mut self, name: &[u8]) -> Self {
        (self.name, self.is_reserved) = (name.into(), is_reserved(name));
        self
    }

    /// The name, without `@`; empty if it goes by a number.
    #[inline]
    pub fn name(&self) -> &[u8] {
        &self.name
    }

    /// Whether its name starts with `llvm.`, as those of intrinsics do.
    #[inline]
    pub fn is_reserved(&self) -> bool {
        self.is_reserved
    }

    /// What it has as a function.
    #[inline]
    pub fn as_function(&self) -> Option<&Function> {
        match &self.kind {
            GlobalKind::Function(function) => Some(function),
            _ => None,
        }
    }

    /// What it has as a function, to change.
    pub fn as_function_mut(&mut self) -> Option<&mut Function> {
        match &mut self.kind {
            GlobalKind::Function(function) => Some(function),
            _ => None,
        }
    }

    /// What it has as a variable.
    #[inline]
    pub fn as_variable(&self) -> Option<&Variable> {
        match &self.kind {
            GlobalKind::Variable(variable) => Some(variable),
            _ => None,
        }
    }

    /// What it has as a variable, to change.
    pub fn as_variable_mut(&mut self) -> Option<&mut Variable> {
        match &mut self.kind {
            GlobalKind::Variable(variable) => Some(variable),
            _ => None,
        }
    }

    /// The body of a function, if it is loaded.
    pub fn body(&self) -> Option<&Body> {
        match &self.as_function()?.definition {
            Definition::Loaded(body) => Some(body),
            _ => None,
        }
    }

    /// The `!dbg` of a function.
    pub fn subprogram(&self) -> Option<Metadata> {
        let found = self.metadata.iter().find(|it| it.0 == MetadataKind::DBG);
        found.map(|it| it.1)
    }

    /// Whether it has no body or initializer in this module.
    #[inline]
    pub fn is_declaration(&self) -> bool {
        match &self.kind {
            GlobalKind::Function(function) => matches!(function.definition, Definition::Declared),
            GlobalKind::Variable(variable) => variable.initializer.is_none(),
            GlobalKind::Alias(_) | GlobalKind::IFunc(_) => false,
        }
    }

    /// Whether its linkage or visibility alone makes it `dso_local`.
    #[inline]
    pub fn is_implicitly_dso_local(&self) -> bool {
        self.linkage.is_local()
            || self.visibility != Visibility::Default && self.linkage != Linkage::ExternWeak
    }

    /// Whether it resolves within the executable or shared library that this module joins.
    #[inline]
    pub fn is_dso_local(&self) -> bool {
        self.dso_local || self.is_implicitly_dso_local()
    }
}
