//! The state of one function while it is recorded, and the checks on where a value is used.

use std::cell::{RefCell, RefMut};
use std::ops::{Deref, DerefMut};
use std::panic::Location;

use lindworm_frontend::{FunctionBuilder, ModuleBuilder, Type, Value, embedding};

use crate::flow::Flow;
use crate::layout::Layout;
use crate::variable::Variables;

/// What every value of a function refers to. It is never borrowed while the user's code runs.
pub struct Context(RefCell<Emitter>);

/// The function's body, or one of its branches or loops.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scope(u32);

pub(crate) struct Emitter {
    /// Its borrow really ends with the context: see `function::record`.
    pub ir: FunctionBuilder<'static>,
    pub flow: Flow,
    pub variables: Variables,
    pub scope: Scope,
    is_open: Vec<bool>,
    /// A coroutine's hidden parameter.
    pub channel: Option<Value>,
    /// Whether its callers expect panics to come out of it.
    pub may_unwind: bool,
    /// Whether float operators may be regrouped.
    pub is_algebraic: bool,
    /// Whether its parameters and result are IR values as they are, and not as C passes them.
    pub is_twin: bool,
}

/// Has the builder's errors name the caller's line. If that is ours, the user's last one stays.
#[inline]
#[track_caller]
pub(crate) fn act_for_caller(builder: &ModuleBuilder) {
    const SOURCES: &str = file!().split_at(file!().len() - "emitter.rs".len()).0;
    let caller = Location::caller();
    if !caller.file().starts_with(SOURCES) {
        embedding::act_for(builder, Some(("Recorder", caller)));
    }
}

impl Context {
    pub(crate) fn new(ir: FunctionBuilder<'static>) -> Self {
        Self(RefCell::new(Emitter {
            ir,
            flow: Flow::default(),
            variables: Variables::default(),
            scope: Scope(0),
            is_open: vec![true],
            channel: None,
            may_unwind: false,
            is_algebraic: false,
            is_twin: false,
        }))
    }

    pub(crate) fn into_emitter(self) -> Emitter {
        self.0.into_inner()
    }

    /// The emitter, with a block that can take instructions.
    #[inline]
    #[track_caller]
    pub(crate) fn emit(&self) -> RefMut<'_, Emitter> {
        let mut emitter = self.state();
        emitter.reopen();
        emitter
    }

    /// The emitter, whose block may have ended.
    #[inline]
    #[track_caller]
    pub(crate) fn state(&self) -> RefMut<'_, Emitter> {
        let emitter = self.0.borrow_mut();
        act_for_caller(&emitter);
        emitter
    }

    /// Records what `body` does in a scope of its own.
    pub(crate) fn scoped<T>(&self, body: impl FnOnce() -> T) -> T {
        let outer = self.state().open_scope();
        let result = body();
        self.state().close_scope(outer);
        result
    }

    /// Whether something that `owner` made in `scope` may be used here. If not, recording fails.
    #[inline]
    #[track_caller]
    pub(crate) fn admits(&self, owner: &Self, scope: Scope, what: &'static str) -> bool {
        let is_valid = std::ptr::eq(self, owner) && self.0.borrow().is_open[scope.0 as usize];
        if !is_valid {
            self.refuse(owner, what);
        }
        is_valid
    }

    #[cold]
    #[track_caller]
    fn refuse(&self, owner: &Self, what: &'static str) {
        if std::ptr::eq(self, owner) {
            let reason = "it is used outside the branch or loop that made it; \
                          set a variable that was made further out";
            self.state().fail(what, reason);
        } else {
            // Either of the two may be the one that the user means to record.
            self.state().fail(what, "it belongs to another function");
            owner.state().fail(what, "it is used in another function");
        }
    }
}

impl Emitter {
    fn open_scope(&mut self) -> Scope {
        let inner = Scope(self.is_open.len() as u32);
        self.is_open.push(true);
        std::mem::replace(&mut self.scope, inner)
    }

    fn close_scope(&mut self, outer: Scope) {
        self.is_open[self.scope.0 as usize] = false;
        self.scope = outer;
    }

    /// Fails the recording, at the user's latest line.
    pub fn refuse(&self, reason: &str) {
        embedding::refuse(self, reason);
    }

    pub fn ty(&self, layout: &Layout) -> Type {
        layout.ir_type(self)
    }

    /// An integer constant of the type of `model`.
    pub fn int_like(&self, model: Value, number: i128) -> Value {
        self.int128(self.type_of(model), number)
    }

    /// Calls an intrinsic whose one overload is the type of its first argument.
    pub fn apply(&mut self, name: &str, arguments: &[Value]) -> Value {
        let ty = self.type_of(arguments[0]);
        self.intrinsic(name, &[ty], arguments)
    }
}

impl Deref for Emitter {
    type Target = FunctionBuilder<'static>;

    fn deref(&self) -> &Self::Target {
        &self.ir
    }
}

impl DerefMut for Emitter {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.ir
    }
}
