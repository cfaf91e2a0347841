//! Compiles and loads a unit after all that it needs.
//!
//! Our JIT links a module as it loads it. So units that need each other are found first, as strongly
//! connected components (Gabow, 2000), and each component's IR is linked into one module.

use std::borrow::Cow;
use std::sync::Arc;

use lindworm_code::{Binding, Code, Place, SectionKind, SymbolKind};
use lindworm_driver::{Job, Timings};
use lindworm_ir::link::{self, LinkOptions};
use lindworm_ir::{Linkage, Module};
use lindworm_jit::{Linker, LoadedModule};
use rustc_hash::FxHashMap;

use super::session::{Session, not_found};
use super::symbols;
use super::units::{Stage, UnitId};
use crate::context::lock;
use crate::ffi::system;
use crate::prelude::*;

/// A name that a unit uses, with the unit that defines it.
type Need = (Vec<u8>, UnitId);

impl Session {
    /// Gives a unit its IR, which must be valid.
    pub fn supply(&self, unit: UnitId, mut module: Module) -> Result<()> {
        // A lookup may yet want what the module itself does not use.
        for global in Vec::from_iter(module.globals.ids()) {
            let linkage = &mut module.globals[global].linkage;
            *linkage = match *linkage {
                Linkage::LinkOnce => Linkage::Weak,
                Linkage::LinkOnceOdr => Linkage::WeakOdr,
                other => other,
            };
        }
        let host = self.options.target.expect("a session has a target");
        if lindworm_driver::target_of(&module)? != host {
            return Err(Error::new(format!(
                "the module is for {}, not {host}",
                module.triple
            )));
        }
        host.adopt(&mut module)?;
        let code = self.compile(&module)?;
        self.replace_stage(unit, Stage::Compiled(Box::new((code, Some(module)))));
        Ok(())
    }

    pub fn supply_object(&self, unit: UnitId, code: Code) {
        self.replace_stage(unit, Stage::Compiled(Box::new((code, None))));
    }

    fn compile(&self, module: &Module) -> Result<Code> {
        Job::new(
            Cow::Borrowed(module),
            self.options.clone(),
            &Timings::default(),
        )?
        .compile()
    }

    /// The address of one of a unit's names, which may be local to it.
    pub fn address_in(self: &Arc<Self>, unit: UnitId, name: &[u8]) -> Result<usize> {
        let _turn = self.take_turn();
        if let Some(address) = self.known_address(unit, name) {
            return Ok(address);
        }
        let unit = self.settle(unit, name)?;
        self.load_with_needs(unit)?;
        self.known_address(unit, name)
            .ok_or_else(|| not_found(&[name]))
    }

    pub fn load_unit(self: &Arc<Self>, unit: UnitId) -> Result<()> {
        let _turn = self.take_turn();
        self.load_with_needs(self.settle(unit, b"")?)
    }

    fn known_address(&self, unit: UnitId, name: &[u8]) -> Option<usize> {
        match &self.state().units.get(&unit)?.stage {
            Stage::Addresses(addresses) => addresses.get(name).copied(),
            Stage::Stubs(stubs) => stubs.address(name),
            Stage::Loaded(module) => module.address(name).map(|it| it.expose_provenance()),
            _ => None,
        }
    }

    /// Has a unit's promise kept. Gives the unit that has the name then, as it may be handed on.
    fn settle(self: &Arc<Self>, mut unit: UnitId, name: &[u8]) -> Result<UnitId> {
        loop {
            match self.replace_stage(unit, Stage::Busy) {
                Stage::Promised(promise) => {
                    let library = self.describe(unit).0;
                    let had_name = self.state().libraries[library]
                        .names
                        .get(name)
                        .is_some_and(|it| it.0 == unit);
                    if let Err(error) = promise.keep(self, unit, name) {
                        self.replace_stage(unit, Stage::Failed(error));
                    }
                    let state = self.state();
                    unit = state.libraries[library]
                        .names
                        .get(name)
                        .filter(|_| had_name)
                        .map_or(unit, |it| it.0);
                }
                stage => {
                    let outcome = match &stage {
                        Stage::Failed(error) => Err(error.clone()),
                        Stage::Busy => Err(Error::new(format!(
                            "`{}` is wanted before its definition is finished",
                            name.escape_ascii()
                        ))),
                        _ => Ok(unit),
                    };
                    self.replace_stage(unit, stage);
                    return outcome;
                }
            }
        }
    }

    /// What a unit that waits to be loaded takes from others. Those are settled.
    fn needs(self: &Arc<Self>, unit: UnitId) -> Result<Option<Vec<Need>>> {
        let state = self.state();
        let Some((library, Stage::Compiled(compiled))) =
            state.units.get(&unit).map(|it| (it.library, &it.stage))
        else {
            return Ok(None);
        };
        let is_open = |it: &&lindworm_code::Symbol| {
            it.binding == Binding::Weak || !matches!(it.place, Place::Section { .. })
        };
        let symbols = compiled.0.symbols().iter().filter(is_open);
        let names = Vec::from_iter(symbols.map(|it| compiled.0.name(it.name).to_vec()));
        drop(state);
        let mut needs = Vec::new();
        for name in names {
            if let Some((other, _)) = self.find(library, &name)?.filter(|it| it.0 != unit) {
                let other = self.settle(other, &name)?;
                needs.push((name, other));
            }
        }
        Ok(Some(needs))
    }

    fn load_with_needs(self: &Arc<Self>, root: UnitId) -> Result<()> {
        // The units that are entered and not yet loaded, and where each component may start among them.
        let (mut open, mut starts) = (Vec::<(UnitId, Vec<Need>)>::new(), Vec::new());
        let mut positions = FxHashMap::default();
        let (mut path, mut next) = (Vec::<(usize, usize)>::new(), Some(root));
        loop {
            match next
                .take()
                .map(|unit| (unit, positions.get(&unit).copied()))
            {
                Some((_, Some(position))) => {
                    starts.truncate(starts.partition_point(|&it| it <= position))
                }
                Some((unit, None)) => {
                    if let Some(needs) = self.needs(unit)? {
                        positions.insert(unit, open.len());
                        starts.push(open.len());
                        path.push((open.len(), 0));
                        open.push((unit, needs));
                    }
                }
                None => {}
            }
            let Some((position, visited)) = path.pop() else {
                return Ok(());
            };
            if let Some(need) = open[position].1.get(visited) {
                next = Some(need.1);
                path.push((position, visited + 1));
            } else if starts.pop_if(|it| *it == position).is_some() {
                let component = open.split_off(position);
                component.iter().for_each(|it| _ = positions.remove(&it.0));
                self.load_component(&component)?;
            }
        }
    }

    fn load_component(&self, component: &[(UnitId, Vec<Need>)]) -> Result<()> {
        // A callback's own lookup may have loaded it meanwhile.
        let is_waiting = |unit| {
            matches!(
                self.state().units.get(&unit).map(|it| &it.stage),
                Some(Stage::Compiled(_))
            )
        };
        if !component.iter().all(|it| is_waiting(it.0)) {
            return Ok(());
        }
        let library = self.describe(component[0].0).0;
        let parts =
            Vec::from_iter(component.iter().map(
                |it| match self.replace_stage(it.0, Stage::Busy) {
                    Stage::Compiled(compiled) => *compiled,
                    _ => unreachable!("it was waiting"),
                },
            ));
        let needs = component.iter().flat_map(|it| &it.1);
        let outcome = self
            .join(parts)
            .and_then(|code| self.load(code, library, needs));
        for (unit, _) in component {
            self.replace_stage(
                *unit,
                outcome.clone().map_or_else(Stage::Failed, Stage::Loaded),
            );
        }
        outcome.map(drop)
    }

    fn join(&self, mut parts: Vec<(Code, Option<Module>)>) -> Result<Code> {
        if parts.len() == 1 {
            return Ok(parts.remove(0).0);
        }
        let modules: Option<Vec<_>> = parts.into_iter().map(|it| it.1).collect();
        let refusal =
            || Error::unsupported("an object file that needs a module or object that needs it");
        let mut modules = modules.ok_or_else(refusal)?.into_iter();
        let mut linker = link::Linker::new(modules.next().expect("a component has a unit"));
        for module in modules {
            linker.add(&module, LinkOptions::default())?;
        }
        let joined = linker.finish();
        lindworm_ir::verify::verify(&joined)?;
        self.compile(&joined)
    }

    fn load<'a>(
        &self,
        mut code: Code,
        library: usize,
        needs: impl Iterator<Item = &'a Need>,
    ) -> Result<LoadedModule> {
        let settings = lock(&self.settings).clone();
        if let Some(transform) = &settings.object_transform {
            code = lindworm_elf::cache::read_any(&transform(lindworm_elf::write(code)?)?)?;
        }
        let manager = settings.memory.map(|make| make());
        let linker = manager
            .clone()
            .map_or_else(Linker::with_common_memory, |it| Linker::with_allocator(it));
        linker.set_debugger_support(settings.tells_debugger);
        linker.set_perf_map(settings.writes_perf_map);
        let sees_process = self.state().libraries[library].sees_process;
        linker.set_process_symbols(sees_process);
        for symbol in code
            .symbols()
            .iter()
            .filter(|it| sees_process && it.place == Place::Undefined)
        {
            let name = code.name(symbol.name);
            symbols::find_added(name)
                .inspect(|&it| linker.define(name, std::ptr::with_exposed_provenance(it)));
        }
        let thread_locals = code
            .symbols()
            .iter()
            .filter(|it| it.kind == SymbolKind::ThreadLocal);
        let thread_locals = Vec::from_iter(thread_locals.map(|it| code.name(it.name)));
        for (name, unit) in needs {
            self.bind(&linker, name, *unit, thread_locals.contains(&&name[..]))?;
        }
        let has_resolvers = check_resolvers(&code)?;
        let module = linker.load(code).map_err(|error| match error.kind() {
            lindworm_ir::ErrorKind::UndefinedSymbols(names) => {
                not_found(&Vec::from_iter(names.iter().map(String::as_bytes)))
            }
            _ => Error::new(error.message()),
        })?;
        manager.map_or(Ok(()), |it| it.finalize(&module))?;
        if has_resolvers {
            system::run_constructors(&module);
        }
        Ok(module)
    }

    fn bind(
        &self,
        linker: &Linker,
        name: &[u8],
        unit: UnitId,
        is_thread_local: bool,
    ) -> Result<()> {
        match self.state().units.get(&unit).map(|it| &it.stage) {
            // It is in the same component.
            Some(Stage::Busy) => return Ok(()),
            Some(Stage::Loaded(module)) if is_thread_local => {
                linker.import_thread_local(module, name);
                return Ok(());
            }
            _ => {}
        }
        // It must not fall through to the process's function of that name.
        let address = self
            .known_address(unit, name)
            .ok_or_else(|| not_found(&[name]))?;
        linker.define(name, std::ptr::with_exposed_provenance(address));
        Ok(())
    }
}

/// Whether some code has ifuncs. Their resolvers run at once, which constructors must not.
fn check_resolvers(code: &Code) -> Result<bool> {
    let has_resolvers = code
        .symbols()
        .iter()
        .any(|it| it.kind == SymbolKind::IndirectFunction);
    if has_resolvers
        && code
            .sections()
            .iter()
            .any(|it| matches!(it.kind, SectionKind::Constructors(_)))
    {
        return Err(Error::unsupported(
            "in an engine, a module with both ifuncs and constructors",
        ));
    }
    Ok(has_resolvers)
}
