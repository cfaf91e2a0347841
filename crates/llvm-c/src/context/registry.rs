//! The table of contexts, in which a handle finds its own. Each has a lock, which every call takes.

use std::collections::VecDeque;
use std::num::NonZeroU32;
use std::ops::{Deref, DerefMut};
use std::sync::{LazyLock, Mutex, MutexGuard};

use lindworm_ir::store::AppendVec;

use super::{Context, lock};
use crate::ffi::OrStop;

type Slot = Mutex<Option<Box<Context>>>;

/// The first is the global context.
static SLOTS: LazyLock<AppendVec<Slot>> = LazyLock::new(|| {
    let slots = AppendVec::default();
    slots.push(Mutex::new(Some(Box::default())));
    slots
});

static FREE: Mutex<VecDeque<Scope>> = Mutex::new(VecDeque::new());

/// So many numbers rest before one is used again, so that a stale handle is most likely noticed.
const RESTING: usize = 1024;

/// The number of a context.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Scope(NonZeroU32);

impl Scope {
    pub const GLOBAL: Self = Self(NonZeroU32::MIN);

    pub fn create() -> Self {
        let mut free = lock(&FREE);
        let reused = (free.len() > RESTING).then(|| free.pop_front()).flatten();
        let added = || Self(NonZeroU32::MIN.saturating_add(SLOTS.push(Mutex::default())));
        let scope = reused.unwrap_or_else(added);
        drop(free);
        *scope.slot() = Some(Box::default());
        scope
    }

    pub fn dispose(self) {
        let context = self
            .slot()
            .take()
            .or_stop("the context is disposed of twice");
        drop(context);
        match self {
            Self::GLOBAL => *self.slot() = Some(Box::default()),
            _ => lock(&FREE).push_back(self),
        }
    }

    #[inline]
    pub fn from_number(number: usize) -> Option<Self> {
        NonZeroU32::new(number as u32).map(Self)
    }

    #[inline]
    pub fn number(self) -> usize {
        self.0.get() as usize
    }

    #[inline]
    fn slot(self) -> MutexGuard<'static, Option<Box<Context>>> {
        lock(
            SLOTS
                .get(self.0.get() - 1)
                .or_stop("an argument is no handle of this library"),
        )
    }

    /// The context, for a call that changes none of its modules.
    pub fn lock(self) -> Guard {
        let mut cx = self.as_it_is();
        cx.catch_up();
        cx
    }

    /// The same, where a module may be behind [what passes have made of it](Context::ahead).
    pub fn as_it_is(self) -> Guard {
        self.if_alive().or_stop("the context has been disposed of")
    }

    /// The context, for any other call.
    pub fn change(self) -> Guard {
        let mut cx = self.lock();
        if cx.verified.is_some() {
            cx.verified = None;
        }
        cx
    }

    /// The context as it is, unless it has been disposed of.
    #[inline]
    pub fn if_alive(self) -> Option<Guard> {
        Some(Guard(self.slot())).filter(|it| it.0.is_some())
    }
}

pub struct Guard(MutexGuard<'static, Option<Box<Context>>>);

impl Deref for Guard {
    type Target = Context;

    #[inline]
    fn deref(&self) -> &Context {
        self.0.as_ref().expect("it was there when it was locked")
    }
}

impl DerefMut for Guard {
    #[inline]
    fn deref_mut(&mut self) -> &mut Context {
        self.0.as_mut().expect("it was there when it was locked")
    }
}
