//! The names that the host and the loaded modules define. The newest living definition wins.

use crate::module::Image;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::sync::{Arc, PoisonError, RwLock, RwLockWriteGuard, Weak};

/// What a name stands for.
#[derive(Clone, Copy)]
pub struct Target {
    /// For a thread-local, the address of its [`Variable`](crate::thread_local::Variable).
    pub address: usize,
    pub is_thread_local: bool,
}

struct Definition {
    /// Rises with each module or host definition.
    serial: u64,
    target: Target,
    /// `None` for the host.
    owner: Option<Weak<Image>>,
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
    /// Returns a definition, with the module that must outlive its users.
    pub fn find(&self, name: &[u8]) -> Option<(Target, Option<Arc<Image>>)> {
        let table = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let mut newest_first = table.definitions.get(name)?.iter().rev();
        newest_first.find_map(|definition| match &definition.owner {
            Some(owner) => Some((definition.target, Some(owner.upgrade()?))),
            None => Some((definition.target, None)),
        })
    }

    pub fn add_host(&self, name: &[u8], address: usize) {
        let mut table = self.write();
        table.last_serial += 1;
        let serial = table.last_serial;
        let definitions = table.definitions.entry(name.into()).or_default();
        definitions.retain(|definition| definition.owner.is_some());
        definitions.push_back(Definition {
            serial,
            target: Target {
                address,
                is_thread_local: false,
            },
            owner: None,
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
