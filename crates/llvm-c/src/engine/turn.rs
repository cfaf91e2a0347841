//! A lock that its holder can take again.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread::{self, ThreadId};

use crate::context::lock;

#[derive(Default)]
pub struct Turns {
    /// Whose turn it is, and how many times over.
    holder: Mutex<Option<(ThreadId, usize)>>,
    ended: Condvar,
    /// Waking costs a system call even if nobody waits. It changes only while `holder` is locked.
    waiting: AtomicUsize,
}

pub struct Turn<'a>(&'a Turns);

impl Turns {
    pub fn take(&self) -> Turn<'_> {
        let own = thread::current().id();
        let is_anothers =
            |holder: &mut Option<(ThreadId, usize)>| holder.is_some_and(|it| it.0 != own);
        let holder = lock(&self.holder);
        self.waiting.fetch_add(1, Ordering::Relaxed);
        let waited = self.ended.wait_while(holder, is_anothers);
        self.waiting.fetch_sub(1, Ordering::Relaxed);
        waited
            .unwrap_or_else(PoisonError::into_inner)
            .get_or_insert((own, 0))
            .1 += 1;
        Turn(self)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut holder = lock(&self.0.holder);
        *holder = holder.map(|it| (it.0, it.1 - 1)).filter(|it| it.1 > 0);
        if holder.is_none() && self.0.waiting.load(Ordering::Relaxed) > 0 {
            self.0.ended.notify_one();
        }
    }
}
