//! Addresses in this process that a module holds, and the generated code that they may lie in.

use std::panic::RefUnwindSafe;
use std::sync::Arc;

use lindworm_ir::{Error, Result};
use lindworm_target::host::{Owner, owner_of};

use crate::misuse::Site;

/// No process has memory below this, so such a pointer means the same everywhere.
const LOWEST_ADDRESS: usize = 4096;

/// What ties a module to this process.
#[derive(Clone, Default)]
pub struct Ties {
    /// The first call that recorded an address.
    first: Option<Site>,
    owners: Vec<Arc<dyn Owner>>,
    possessions: Vec<Possession>,
}

/// Something of the host's that must live as long as the code does.
pub type Possession = Arc<dyn Send + Sync + RefUnwindSafe>;

impl Ties {
    pub(crate) fn add(&mut self, address: usize, site: Site) {
        if address >= LOWEST_ADDRESS {
            self.first.get_or_insert(site);
            self.owners.extend(owner_of(address));
        }
    }

    pub(crate) fn keep(&mut self, possession: Possession) {
        self.possessions.push(possession);
    }

    /// Takes on another module's ties too.
    pub fn join(&mut self, other: &Self) {
        self.first = self.first.or(other.first);
        self.owners.extend_from_slice(&other.owners);
        self.possessions.extend_from_slice(&other.possessions);
    }

    /// What the module's code owns.
    pub fn possessions(&self) -> &[Possession] {
        &self.possessions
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
