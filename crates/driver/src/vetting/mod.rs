//! Honour or refuse: stops a compilation that would drop something that the module asks for.
//!
//! Everything is compiled through here, by commands and libraries alike. Each distinct list of
//! attributes is judged once, so the cost is a look at each global and each call.

mod bodies;
mod lists;
#[cfg(test)]
mod tests;

use std::fmt::Display;

use lindworm_code::is_flag_set;
use lindworm_ir::attributes::{Attribute, AttributeKind, AttributeKinds};
use lindworm_ir::{
    AttributeList, AttributeSet, Error, ErrorKind, Global, GlobalData, Linkage, Metadata,
    MetadataKind, Module, Result, Sanitizers, gc,
};
use lindworm_target::{Processor, Target};

pub use bodies::BodyCheck;
use lists::{List, RUN_THE_PASSES, remedy};

const ACCEPTED_KINDS: AttributeKinds = lists::HONOURED_KINDS.union(lists::HARMLESS_KINDS);

#[cold]
fn refusal(construct: impl Display, remedy: &str) -> Error {
    Error::new(format!("{construct} is not supported; {remedy}")).of_kind(ErrorKind::Unsupported)
}

/// Refuses a name that a list does, as a `what`.
fn check_name(list: &List, what: &str, name: &[u8]) -> Result<()> {
    remedy(list, name).map_or(Ok(()), |remedy| {
        let name = String::from_utf8_lossy(name);
        Err(refusal(format_args!("the {what} `{name}`"), remedy))
    })
}

/// The indices of the attribute lists, or sets, that have been seen.
#[derive(Default)]
struct Seen(Vec<bool>);

impl Seen {
    #[inline]
    fn contains(&self, index: usize) -> bool {
        self.0.get(index) == Some(&true)
    }

    /// Says whether it is new.
    fn insert(&mut self, index: usize) -> bool {
        self.0.resize(self.0.len().max(index + 1), false);
        !std::mem::replace(&mut self.0[index], true)
    }
}

/// Checks that a target has the processor and the features that are asked for.
pub fn check_processor(target: Target, processor: &Processor) -> Result<()> {
    if !processor.name.is_empty() {
        target.check_processor(&processor.name)?;
    }
    for feature in processor.features.split(',').filter(|it| !it.is_empty()) {
        target.check_feature(feature)?;
    }
    check_features(target, [b"", processor.features.as_bytes()])
}

/// Checks all but the bodies of a module, of whose functions these are to be compiled.
pub fn check_module(
    module: &Module,
    functions: &[Global],
    target: Target,
    processor: &Processor,
) -> Result<()> {
    check_processor(target, processor)?;
    check_flags(module, lists::FLAGS)?;
    if target.system.is_windows() {
        check_flags(module, lists::WINDOWS_FLAGS)?;
    }
    for (_, data) in module.globals.iter() {
        check_global(module, data).map_err(|error| error.in_function(data.name()))?;
    }
    let mut definitions = Definitions {
        module,
        target,
        processor,
        lists: Seen::default(),
        sets: Seen::default(),
        features: b"",
    };
    for &function in functions {
        let name = module.globals[function].name();
        definitions
            .check(function)
            .map_err(|error| error.in_function(name))?;
    }
    let has = |name: &str| module.globals.find(name.as_bytes()).is_some();
    let wants_counters = !module.metadata.named_nodes("llvm.gcov").is_empty();
    if wants_counters
        && !functions.is_empty()
        && !has("__llvm_gcov_writeout")
        && !has("llvm_gcov_init")
    {
        return Err(not_instrumented("--coverage"));
    }
    Ok(())
}

/// Checks, ahead of the optimizer, the attributes that inlining would do away with. That includes
/// hooks which must be in place before it.
pub fn check_optimizable(module: &Module) -> Result<()> {
    let (table, mut seen) = (&module.attributes, Seen::default());
    for function in module.defined_functions() {
        let (data, set) = (
            &module.globals[function],
            table.function(module.function(function).attributes),
        );
        if data.linkage == Linkage::AvailableExternally || !seen.insert(set.index()) {
            continue;
        }
        let early = ["instrument-function-entry", "instrument-function-exit"];
        let checked = match early
            .into_iter()
            .find(|key| table.string(set, key).is_some())
        {
            Some(key) => Err(not_instrumented(key)),
            None => check_definition(module, set)
                .and_then(|()| check_strings(module, lists::CALLS, set)),
        };
        checked.map_err(|error| error.in_function(data.name()))?;
    }
    Ok(())
}

#[cold]
fn not_instrumented(request: &str) -> Error {
    Error::new(format!(
        "`{request}` asks for instrumentation that the module lacks; {RUN_THE_PASSES}"
    ))
    .of_kind(ErrorKind::Unsupported)
}

fn check_flags(module: &Module, list: &List) -> Result<()> {
    let store = &module.metadata;
    for &flag in store.named_nodes("llvm.module.flags") {
        let name = store
            .operands(flag)
            .get(1)
            .and_then(|&name| store.string(name?));
        let name = name
            .and_then(|name| str::from_utf8(name).ok())
            .unwrap_or_default();
        if let Err(error) = check_name(list, "module flag", name.as_bytes())
            && is_flag_set(module, name)
        {
            return Err(error);
        }
    }
    Ok(())
}

/// Refuses a feature that is in force after both lists.
fn check_features(target: Target, stated: [&[u8]; 2]) -> Result<()> {
    let remedy = |feature: &[u8]| {
        let mut groups = target.refused_features().iter();
        groups.find(|(_, names)| names.iter().any(|it| it.as_bytes() == feature))
    };
    let mut features = stated.iter().flat_map(|it| it.split(|&byte| byte == b','));
    while let Some(feature) = features.next() {
        if let Some((remedy, _)) = remedy(feature)
            && !features
                .clone()
                .any(|later| later.get(1..) == feature.get(1..))
        {
            let name = String::from_utf8_lossy(feature);
            return Err(refusal(format_args!("the feature `{name}`"), remedy));
        }
    }
    Ok(())
}

fn check_global(module: &Module, data: &GlobalData) -> Result<()> {
    check_metadata(module, data, &data.metadata)?;
    if data.partition.is_some() {
        return Err(refusal(
            "a `partition`",
            "compile without `-fsymbol-partition`",
        ));
    }
    let Some(variable) = data.as_variable() else {
        return Ok(());
    };
    if variable.sanitizers.contains(Sanitizers::MEMORY_TAG) {
        return check_name(lists::REFUSED_KINDS, "attribute", b"sanitize_memtag");
    }
    Ok(())
}

fn check_metadata(
    module: &Module,
    owner: &GlobalData,
    attached: &[(MetadataKind, Metadata)],
) -> Result<()> {
    for &(kind, _) in attached.iter().filter(|it| it.0 != MetadataKind::DBG) {
        let name = module.metadata.kind_name(kind);
        check_name(lists::METADATA, "metadata", name)?;
        if matches!(kind, MetadataKind::ASSOCIATED | MetadataKind::EXCLUDE)
            && owner.as_function().is_some()
        {
            let name = String::from_utf8_lossy(name);
            return Err(refusal(
                format_args!("`!{name}` on a function"),
                "attach it to a variable",
            ));
        }
    }
    Ok(())
}

/// Refuses a string attribute that a list does, unless its value turns it off.
fn check_strings(module: &Module, list: &List, set: AttributeSet) -> Result<()> {
    module
        .attributes
        .members(set)
        .iter()
        .try_for_each(|attribute| match attribute {
            Attribute::String(key, value)
                if !matches!(&**value, b"false" | b"skip" | b"xray-never") =>
            {
                check_name(list, "attribute", key)
            }
            _ => Ok(()),
        })
}

#[cold]
fn refused_kind(kind: AttributeKind) -> Error {
    let listed = remedy(lists::REFUSED_KINDS, kind.name().as_bytes());
    refusal(
        format_args!("the attribute `{}`", kind.name()),
        listed.unwrap_or("remove it"),
    )
}

/// Checks what a caller and its callee must both know, apart from the string attributes.
fn check_passing(module: &Module, list: AttributeList) -> Result<()> {
    let table = &module.attributes;
    let kinds = table
        .parameter_kinds(list)
        .union(table.kinds(table.result(list)));
    kinds
        .iter()
        .find(|&kind| !ACCEPTED_KINDS.contains(kind))
        .map_or(Ok(()), |kind| Err(refused_kind(kind)))
}

/// Checks the attributes of a function that the module defines, apart from its features.
fn check_definition(module: &Module, set: AttributeSet) -> Result<()> {
    let kinds = module.attributes.kinds(set).iter();
    for kind in kinds.filter(|&kind| !ACCEPTED_KINDS.contains(kind)) {
        check_sanitizer(module, kind)?;
    }
    check_strings(module, lists::DEFINITIONS, set)
}

/// Accepts the attribute only if it is a sanitizer's, and that has done its work.
fn check_sanitizer(module: &Module, kind: AttributeKind) -> Result<()> {
    let Some(&(_, signs)) = lists::SANITIZERS.iter().find(|it| it.0 == kind) else {
        return Err(refused_kind(kind));
    };
    let is_called = |name: &&str| module.globals.find(name.as_bytes()).is_some();
    // Code for a kernel calls no initializer, but has a flag such as `nosanitize_address`.
    let is_flagged = || is_flag_set(module, &format!("no{}", kind.name()));
    if signs.is_empty() || signs.iter().any(is_called) || is_flagged() {
        return Ok(());
    }
    Err(not_instrumented(kind.name()))
}

/// Checks the functions that are compiled, and remembers what has passed.
struct Definitions<'a> {
    module: &'a Module,
    target: Target,
    processor: &'a Processor,
    lists: Seen,
    sets: Seen,
    /// The last list of features. Most modules have only one.
    features: &'a [u8],
}

impl Definitions<'_> {
    fn check(&mut self, function: Global) -> Result<()> {
        let (module, own) = (self.module, self.module.function(function));
        let set = module.attributes.function(own.attributes);
        if let Some(strategy) = own.collector {
            self.check_collector(function, module.text(strategy), set)?;
        }
        if !self.lists.insert(own.attributes.index()) {
            return Ok(());
        }
        check_passing(module, own.attributes)?;
        if !self.sets.insert(set.index()) {
            return Ok(());
        }
        check_strings(module, lists::CALLS, set)?;
        check_definition(module, set)?;
        let features = module
            .attributes
            .string(set, "target-features")
            .unwrap_or_default();
        if std::mem::replace(&mut self.features, features) == features {
            return Ok(());
        }
        check_features(self.target, [features, self.processor.features.as_bytes()])
    }

    fn check_collector(&self, function: Global, strategy: &[u8], set: AttributeSet) -> Result<()> {
        let module = self.module;
        if !gc::is_managed_function(module, function) {
            // Its roots have been put on a list by now.
            if strategy == b"shadow-stack" {
                return Ok(());
            }
            let construct = format!("the `gc` strategy `{}`", String::from_utf8_lossy(strategy));
            return Err(refusal(construct, &format!("use `{}`", gc::STRATEGY)));
        }
        let signs = module
            .attributes
            .string(set, "sign-return-address")
            .is_some_and(|it| it != b"none");
        if signs && self.target.architecture.facts().can_sign_returns {
            let remedy = "a collector must read its return addresses, so leave them unsigned";
            return Err(refusal(
                "`sign-return-address` on a managed function",
                remedy,
            ));
        }
        Ok(())
    }
}
