//! The process that we run in: its triple, and which of its addresses lie in generated code.
//!
//! An address says nothing of its owner, so the JITs of a process list their memory here.

use std::any::Any;
use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::RefUnwindSafe;
use std::sync::{Arc, PoisonError, RwLock, Weak};

/// The triple of the system that this process runs on.
pub const TRIPLE: &str = {
    let (is_x86, is_arm) = (cfg!(target_arch = "x86_64"), cfg!(target_arch = "aarch64"));
    match () {
        () if cfg!(not(all(
            target_pointer_width = "64",
            target_endian = "little"
        ))) =>
        {
            "unknown"
        }
        () if is_x86 && cfg!(target_os = "linux") => "x86_64-unknown-linux-gnu",
        () if is_x86 && cfg!(all(windows, target_env = "gnu")) => "x86_64-pc-windows-gnu",
        () if is_x86 && cfg!(windows) => "x86_64-pc-windows-msvc",
        () if is_arm && cfg!(target_os = "linux") => "aarch64-unknown-linux-gnu",
        () if is_arm && cfg!(target_os = "macos") => "arm64-apple-macosx",
        () if cfg!(target_arch = "riscv64") => "riscv64-unknown-linux-gnu",
        () => "unknown",
    }
};

/// The features that code for this machine may use, beyond those of every processor of its family.
pub fn features() -> Vec<&'static str> {
    crate::x86::host_names().collect()
}

/// What keeps some memory from being freed.
pub trait Owner: Any + Send + Sync + RefUnwindSafe {}

/// The end and the owner of each range, by its start.
type Ranges = BTreeMap<usize, (usize, Weak<dyn Owner>)>;

static LISTED: RwLock<Ranges> = RwLock::new(BTreeMap::new());

/// Says who owns some memory, until the drop.
pub struct Listing(Vec<usize>);

impl Listing {
    /// The ranges must stay allocated until the drop.
    pub fn new(ranges: &[Range<usize>], owner: &Weak<dyn Owner>) -> Self {
        let mut listed = LISTED.write().unwrap_or_else(PoisonError::into_inner);
        let list = |range: &Range<usize>| {
            listed.insert(range.start, (range.end, owner.clone()));
            range.start
        };
        Self(
            ranges
                .iter()
                .filter(|it| !it.is_empty())
                .map(list)
                .collect(),
        )
    }
}

impl Drop for Listing {
    fn drop(&mut self) {
        let mut listed = LISTED.write().unwrap_or_else(PoisonError::into_inner);
        self.0.iter().for_each(|start| drop(listed.remove(start)));
    }
}

/// The living owner of an address, if it lies in a module of any JIT.
pub fn owner_of(address: usize) -> Option<Arc<dyn Owner>> {
    let listed = LISTED.read().unwrap_or_else(PoisonError::into_inner);
    let (_, (end, owner)) = listed.range(..=address).next_back()?;
    (address < *end).then(|| owner.upgrade())?
}
