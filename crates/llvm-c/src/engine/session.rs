//! A session's libraries, and the units that define their names.

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::sync::{Arc, Mutex, MutexGuard};

use lindworm_driver::Options;
use lindworm_jit::LoadedModule;
use rustc_hash::{FxHashMap, FxHashSet};

use super::memory::MemoryManager;
use super::turn::{Turn, Turns};
use super::units::{Offer, Stage, Unit, UnitId};
use crate::context::lock;
use crate::ffi::system::Symbol;
use crate::prelude::*;

/// Is asked for a name that a library lacks, and may define it.
pub type Generator = Arc<dyn Fn(&Arc<Session>, usize, &[u8]) -> Result<()> + Send + Sync>;

type ObjectTransform = Arc<dyn Fn(Vec<u8>) -> Result<Vec<u8>> + Send + Sync>;

/// What a client may set at any time.
#[derive(Clone, Default)]
pub struct Settings {
    pub tells_debugger: bool,
    pub writes_perf_map: bool,
    /// Gives the manager of each module's memory.
    pub memory: Option<Arc<dyn Fn() -> Arc<MemoryManager> + Send + Sync>>,
    pub object_transform: Option<ObjectTransform>,
    pub reporter: Option<Arc<dyn Fn(Error) + Send + Sync>>,
}

#[derive(Default)]
pub(super) struct Library {
    /// The unit that defines each name, and what it said of that.
    pub names: FxHashMap<Vec<u8>, (UnitId, Offer)>,
    pub generators: Vec<Generator>,
    pub sees_process: bool,
}

#[derive(Default)]
pub(super) struct State {
    pub libraries: Vec<Library>,
    pub units: BTreeMap<UnitId, Unit>,
    /// The units of each tracker.
    tracked: FxHashMap<u64, Vec<UnitId>>,
    last_id: u64,
}

pub struct Session {
    pub options: Options,
    pub settings: Mutex<Settings>,
    /// Never locked over a callback.
    state: Mutex<State>,
    turns: Turns,
    symbols: Mutex<FxHashSet<Box<CStr>>>,
}

impl Session {
    pub fn new(mut options: Options) -> Arc<Self> {
        options.model = lindworm_code::SymbolModel::Jit;
        Arc::new(Self {
            options,
            settings: Mutex::default(),
            state: Mutex::default(),
            turns: Turns::default(),
            symbols: Mutex::default(),
        })
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub fn take_turn(&self) -> Turn<'_> {
        self.turns.take()
    }

    pub fn intern(&self, name: &[u8]) -> Symbol {
        let (mut symbols, name) = (lock(&self.symbols), CString::new(name).or_stop("bad name"));
        if !symbols.contains(&*name) {
            symbols.insert(name.as_c_str().into());
        }
        Symbol::of(symbols.get(&*name).expect("it was just added"))
    }

    /// For an error that no caller waits for.
    pub fn report(&self, error: Error) {
        let reporter = lock(&self.settings).reporter.clone();
        match reporter {
            Some(reporter) => reporter(error),
            None => eprintln!("JIT session error: {}", error.message()),
        }
    }

    /// A number that no unit or tracker has had.
    pub fn new_id(&self) -> u64 {
        let mut state = self.state();
        state.last_id += 1;
        state.last_id
    }

    pub fn add_library(&self, sees_process: bool) -> usize {
        let libraries = &mut self.state().libraries;
        libraries.push(Library {
            sees_process,
            ..Library::default()
        });
        libraries.len() - 1
    }

    pub fn add_generator(&self, library: usize, generator: Generator) {
        self.state().libraries[library].generators.push(generator);
    }

    /// Fails if two definitions of a name are both strong. A weak one yields, unless it has been used.
    pub fn check_offers(&self, library: usize, offers: &[Offer]) -> Result<()> {
        let state = self.state();
        let clashes = |offer: &&Offer| {
            let Some((unit, known)) = state.libraries[library].names.get(&offer.name) else {
                return false;
            };
            !offer.is_weak
                && (!known.is_weak || !matches!(state.units[unit].stage, Stage::Promised(_)))
        };
        match offers.iter().find(clashes) {
            Some(it) => Err(Error::new(format!(
                "duplicate definition of symbol '{}'",
                it.name.escape_ascii()
            ))),
            None => Ok(()),
        }
    }

    pub fn define(
        &self,
        library: usize,
        tracker: u64,
        offers: Vec<Offer>,
        stage: Stage,
    ) -> Result<UnitId> {
        let _turn = self.take_turn();
        self.check_offers(library, &offers)?;
        Ok(self.define_over(library, tracker, offers, stage))
    }

    /// The same, but strong names take the place of any others.
    pub fn define_over(
        &self,
        library: usize,
        tracker: u64,
        offers: Vec<Offer>,
        stage: Stage,
    ) -> UnitId {
        let (_turn, id) = (self.take_turn(), self.new_id());
        let (mut state, mut losers) = (self.state(), Vec::new());
        for offer in &offers {
            let names = &mut state.libraries[library].names;
            let loser = match offer.is_weak && names.contains_key(&offer.name) {
                true => Some(id),
                false => names
                    .insert(offer.name.clone(), (id, offer.clone()))
                    .map(|it| it.0),
            };
            losers.extend(loser.map(|it| (it, offer.name.clone())));
        }
        state.units.insert(
            id,
            Unit {
                library,
                tracker,
                offers,
                stage,
            },
        );
        state.tracked.entry(tracker).or_default().push(id);
        drop(state);
        for (loser, name) in losers {
            let stage = self.replace_stage(loser, Stage::Busy);
            if let Stage::Promised(promise) = &stage {
                promise.discard(self, &name);
            }
            self.replace_stage(loser, stage);
        }
        id
    }

    /// A unit that has been removed counts as busy.
    pub fn replace_stage(&self, unit: UnitId, mut stage: Stage) -> Stage {
        match self.state().units.get_mut(&unit) {
            Some(unit) => std::mem::swap(&mut unit.stage, &mut stage),
            None => return Stage::Busy,
        }
        stage
    }

    /// A unit's library and tracker, and the names that are still its own.
    pub fn describe(&self, unit: UnitId) -> (usize, u64, Vec<Offer>) {
        let state = self.state();
        let found = state
            .units
            .get(&unit)
            .or_stop("the definitions have been removed");
        let is_own = |it: &&Offer| {
            state.libraries[found.library]
                .names
                .get(&it.name)
                .is_some_and(|it| it.0 == unit)
        };
        (
            found.library,
            found.tracker,
            found.offers.iter().filter(is_own).cloned().collect(),
        )
    }

    /// Gives a unit more names.
    pub fn extend(&self, unit: UnitId, offers: Vec<Offer>) -> Result<()> {
        let library = self.describe(unit).0;
        self.check_offers(library, &offers)?;
        let mut state = self.state();
        for offer in offers {
            state.libraries[library]
                .names
                .entry(offer.name.clone())
                .or_insert((unit, offer.clone()));
            state
                .units
                .get_mut(&unit)
                .expect("it was described")
                .offers
                .push(offer);
        }
        Ok(())
    }

    pub fn transfer(&self, from: u64, to: u64) {
        let mut state = self.state();
        for id in state.tracked.remove(&from).unwrap_or_default() {
            state.units.entry(id).and_modify(|it| it.tracker = to);
            state.tracked.entry(to).or_default().push(id);
        }
    }

    pub fn remove_tracked(&self, tracker: u64) {
        let units = self.state().tracked.remove(&tracker);
        self.remove(units.unwrap_or_default());
    }

    /// Empties one library, or all.
    pub fn clear(&self, library: Option<usize>) {
        let is_meant = |unit: &Unit| library.is_none_or(|it| it == unit.library);
        let units = Vec::from_iter(
            self.state()
                .units
                .iter()
                .filter(|it| is_meant(it.1))
                .map(|it| *it.0),
        );
        self.remove(units);
    }

    /// Code stays in memory for as long as other code refers to it.
    fn remove(&self, units: Vec<UnitId>) {
        let _turn = self.take_turn();
        for id in units.into_iter().rev() {
            let mut state = self.state();
            let Some(unit) = state.units.remove(&id) else {
                continue;
            };
            let names = &mut state.libraries[unit.library].names;
            for offer in &unit.offers {
                if names.get(&offer.name).is_some_and(|it| it.0 == id) {
                    names.remove(&offer.name);
                }
            }
            // Dropping the unit may run the client's code.
            drop(state);
        }
    }

    pub fn loaded_modules(&self) -> Vec<LoadedModule> {
        let loaded = |unit: &Unit| match &unit.stage {
            Stage::Loaded(module) => Some(module.clone()),
            _ => None,
        };
        self.state().units.values().filter_map(loaded).collect()
    }

    /// The unit that defines a name in a library, and what it says of it. Generators get their chance.
    pub fn find(self: &Arc<Self>, library: usize, name: &[u8]) -> Result<Option<(UnitId, Offer)>> {
        let _turn = self.take_turn();
        for tried in 0.. {
            let state = self.state();
            if let Some(found) = state.libraries[library].names.get(name) {
                return Ok(Some(found.clone()));
            }
            let Some(generator) = state.libraries[library].generators.get(tried).cloned() else {
                break;
            };
            drop(state);
            generator(self, library, name)?;
        }
        Ok(None)
    }

    pub fn lookup(self: &Arc<Self>, library: usize, name: &[u8]) -> Result<usize> {
        let _turn = self.take_turn();
        let (unit, _) = self
            .find(library, name)?
            .ok_or_else(|| not_found(&[name]))?;
        self.address_in(unit, name)
    }
}

pub fn not_found(names: &[&[u8]]) -> Error {
    let names = Vec::from_iter(names.iter().map(|it| String::from_utf8_lossy(it)));
    Error::new(format!("Symbols not found: [ {} ]", names.join(", ")))
}
