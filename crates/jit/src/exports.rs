//! The names that the host and the loaded modules define. The newest living definition wins.

use std::collections::VecDeque;
use std::sync::{Arc, PoisonError, RwLock, RwLockWriteGuard, Weak};

use lindworm_code::Interface;
use lindworm_target::host::owner_of;
use rustc_hash::FxHashMap;

use crate::module::Image;

/// What a name stands for.
#[derive(Clone, Default)]
pub struct Target {
    /// For a thread-local, the address of its [`Variable`](crate::thread_local::Variable).
    pub address: usize,
    pub is_thread_local: bool,
    /// These two are known only of a module's symbols.
    pub interface: Option<Interface>,
    pub size: Option<u64>,
}

struct Definition {
    /// Rises with each module or host definition.
    serial: u64,
    target: Target,
    /// The module that the address lies in, if any.
    owner: Option<Weak<Image>>,
    is_hosts: bool,
}

#[derive(Default)]
struct Table {
    /// Oldest first. Modules mostly go in or against that order, both of which are cheap here.
    definitions: FxHashMap<Box<[u8]>, VecDeque<Definition>>,
    last_serial: u64,
}

#[derive(Default)]
pub struct Exports(RwLock<Table>);

impl Exports {
    /// Returns the newest definition that `suits`, with the module that must outlive its users.
    pub fn find(
        &self,
        name: &[u8],
        suits: impl Fn(&Target) -> bool,
    ) -> Option<(Target, Option<Arc<Image>>)> {
        let table = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let newest_first = table.definitions.get(name)?.iter().rev();
        newest_first
            .filter(|it| suits(&it.target))
            .find_map(|definition| match &definition.owner {
                Some(owner) => Some((definition.target.clone(), Some(owner.upgrade()?))),
                None => Some((definition.target.clone(), None)),
            })
    }

    pub fn add_host(&self, name: &[u8], address: usize) {
        let owner = owner_of(address).map(|owner| Arc::downgrade(&Image::of(owner)));
        let mut table = self.write();
        table.last_serial += 1;
        let serial = table.last_serial;
        let definitions = table.definitions.entry(name.into()).or_default();
        definitions.retain(|definition| !definition.is_hosts);
        definitions.push_back(Definition {
            serial,
            target: Target {
                address,
                ..Target::default()
            },
            owner,
            is_hosts: true,
        });
    }

    /// Returns the number by which to remove the names again.
    pub fn add_module<'a>(
        &self,
        owner: &Weak<Image>,
        names: impl Iterator<Item = (&'a [u8], Target)>,
    ) -> u64 {
        let mut table = self.write();
        table.last_serial += 1;
        let serial = table.last_serial;
        for (name, target) in names {
            let entry = table.definitions.entry(name.into());
            let definitions = entry.or_insert_with(|| VecDeque::with_capacity(1));
            definitions.push_back(Definition {
                serial,
                target,
                owner: Some(owner.clone()),
                is_hosts: false,
            });
        }
        serial
    }

    pub fn remove_module<'a>(&self, serial: u64, names: impl Iterator<Item = &'a [u8]>) {
        let mut table = self.write();
        for name in names {
            let Some(definitions) = table.definitions.get_mut(name) else {
                continue;
            };
            if let Ok(index) = definitions.binary_search_by_key(&serial, |found| found.serial) {
                definitions.remove(index);
            }
            if definitions.is_empty() {
                table.definitions.remove(name);
            }
        }
    }

    fn write(&self) -> RwLockWriteGuard<'_, Table> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}
