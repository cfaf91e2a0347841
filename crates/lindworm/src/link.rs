//! Joining modules.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use lindworm_code::Prototype;
use lindworm_frontend::embedding;
use lindworm_ir::link::{LinkOptions, Linker};
use lindworm_ir::public::public_error;
use lindworm_ir::{self as ir, Error, ErrorKind};
use lindworm_target::Target;

use crate::{Function, Module, ModuleBuilder, Result};

/// Linking.
impl Module {
    /// Joins modules into one, by the rules of `llvm-link`. They may refer to each other.
    ///
    /// It is an error if there are none, if they are for different targets, if two define one name
    /// and neither gives way, or if two disagree on a function's numbers, pointers or convention.
    pub fn link<'a>(modules: impl IntoIterator<Item = &'a Self>) -> Result<Self> {
        let modules: Vec<_> = modules.into_iter().collect();
        join(&modules, LinkOptions::default()).map_err(public_error)
    }

    /// Joins to this module what it needs of a runtime, so that the optimizer can inline it.
    ///
    /// What is taken becomes internal. So each module has its own copy of a variable that the
    /// runtime defines; one that modules share should only be declared there. Where both
    /// define a name, this module's definition serves the runtime's code too.
    ///
    /// ```
    /// use lindworm::{Jit, Level, Module, ModuleBuilder, Type};
    ///
    /// let runtime = Module::read("define i64 @next(i64 %n) { %m = add i64 %n, 1  ret i64 %m }")?;
    /// let mut module = ModuleBuilder::new();
    /// let next = runtime.declare_in(&mut module, "next");
    /// let two = module.declare("two", module.function_type(Type::I64, &[]));
    /// let mut f = module.define(two);
    /// let result = f.call(next, &[f.int(Type::I64, 1)]);
    /// f.ret(result);
    /// f.finish()?;
    ///
    /// let program = Module::build(module)?.link_needed(&runtime)?;
    /// let loaded = Jit::with_level(Level::O2).add(&program)?;
    /// assert!(loaded.address("next").is_none());
    /// # Ok::<(), lindworm::Error>(())
    /// ```
    pub fn link_needed(&self, runtime: &Self) -> Result<Self> {
        let options = LinkOptions {
            only_needed: true,
            internalize: true,
            ..LinkOptions::default()
        };
        join(&[self, runtime], options).map_err(public_error)
    }

    /// Declares one of this module's functions in a builder, with its IR type, its convention and
    /// the attributes of its parameters and result. A name that it lacks is a misuse of the builder.
    #[track_caller]
    pub fn declare_in(&self, builder: &mut ModuleBuilder, name: &str) -> Function {
        embedding::declare_like(builder, &self.ir, name)
    }
}

fn join(modules: &[&Module], options: LinkOptions) -> ir::Result<Module> {
    let [first, rest @ ..] = modules else {
        return Err(Error::new("there are no modules to link"));
    };
    check_targets(modules)?;
    check_types(modules)?;
    let (mut linker, mut ties) = (Linker::new(first.ir.clone()), first.ties.clone());
    for module in rest {
        linker.add(&module.ir, options)?;
        ties.join(&module.ties);
    }
    let ir = linker.finish();
    ir::verify::verify(&ir)?;
    let is_built = modules.iter().any(|it| it.is_built);
    Ok(Module {
        ir,
        is_built,
        ties,
        warning: None,
    })
}

fn check_targets(modules: &[&Module]) -> ir::Result<()> {
    let mut triples = modules
        .iter()
        .map(|it| &it.ir.triple)
        .filter(|it| !it.is_empty());
    let Some(first) = triples.next() else {
        return Ok(());
    };
    let target = Target::named(first);
    let differs =
        |other: &&String| *other != first && (target.is_none() || Target::named(other) != target);
    match triples.find(differs) {
        Some(other) => Err(Error::new(format!(
            "a module for {other} cannot be linked to one for {first}"
        ))),
        None => Ok(()),
    }
}

/// Makes the checks that the JIT would make between the modules.
fn check_types(modules: &[&Module]) -> ir::Result<()> {
    // Agreement is not transitive, as `...` agrees with anything, so each different type is kept.
    let mut seen = HashMap::<_, Vec<_>>::new();
    for module in modules {
        let called = LazyCell::new(|| called_as_declared(&module.ir));
        for (global, data) in module.ir.globals.iter() {
            let own = Prototype::of_global(&module.ir, data);
            let says_nothing = data.is_declaration()
                && own.as_ref().is_some_and(Prototype::is_blank)
                && !called.contains(&global);
            if data.linkage.is_local() || data.name().is_empty() || says_nothing {
                continue;
            }
            let types = seen.entry(data.name()).or_default();
            let disagrees = |earlier: &&Option<Prototype>| match (earlier, &own) {
                (Some(earlier), Some(own)) => !earlier.agrees_with(own),
                (&earlier, own) => earlier != own,
            };
            if let Some(earlier) = types.iter().find(disagrees) {
                let name = String::from_utf8_lossy(data.name());
                let [earlier, own] = [earlier, &own].map(described);
                return Err(Error::new(format!(
                    "`{name}` is {earlier} in one module, and {own} in another"
                ))
                .of_kind(ErrorKind::Mismatch));
            }
            if !types.contains(&own) {
                types.push(own);
            }
        }
    }
    Ok(())
}

/// The functions that a module calls directly, by the types that it gives them.
fn called_as_declared(module: &ir::Module) -> HashSet<ir::Global> {
    let mut called = HashSet::new();
    for body in module.globals.iter().filter_map(|(_, data)| data.body()) {
        for call in body.insts().filter(|&it| body.opcode(it).is_call()) {
            let ty = body.call(call).function_type;
            let callee = body.call_parts(call).callee.as_global();
            called.extend(callee.filter(|&it| module.globals[it].value_type == ty));
        }
    }
    called
}

fn described(prototype: &Option<Prototype>) -> String {
    prototype
        .as_ref()
        .map_or("a variable".into(), |it| format!("`{it}`"))
}
