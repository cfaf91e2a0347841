//! Addresses in this process that a module holds, and the generated code that they may lie in.
//!
//! An address says nothing of its owner, so the JITs of a process list their memory here.

use std::any::Any;
use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::RefUnwindSafe;
use std::sync::{Arc, PoisonError, RwLock, Weak};

use lindworm_ir::{Error, Result};

use crate::misuse::Site;

/// What keeps some memory from being freed.
pub trait Owner: Any + Send + Sync + RefUnwindSafe {}

/// The end and the owner of each range, by its start.
type Ranges = BTreeMap<usize, (usize, Weak<dyn Owner>)>;

static LISTED: RwLock<Ranges> = RwLock::new(BTreeMap::new());

/// No process has memory below this, so such a pointer means the same everywhere.
const LOWEST_ADDRESS: usize = 4096;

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

/// What ties a module to this process.
#[derive(Clone, Default)]
pub struct Ties {
    /// The first call that recorded an address.
    first: Option<Site>,
    owners: Vec<Arc<dyn Owner>>,
}

impl Ties {
    pub(crate) fn add(&mut self, address: usize, site: Site) {
        if address >= LOWEST_ADDRESS {
            self.first.get_or_insert(site);
            self.owners.extend(owner_of(address));
        }
    }

    /// The generated code that the module points into.
    pub fn owners(&self) -> &[Arc<dyn Owner>] {
        &self.owners
    }

    /// Fails if the module would mean nothing in another process.
    pub fn check_none(&self) -> Result<()> {
        let reason = "an address in this process cannot go into a file; \
                      use a named symbol, or a copy of the data";
        self.first
            .map_or(Ok(()), |site| Err(site.blame(&Error::new(reason))))
    }
}
