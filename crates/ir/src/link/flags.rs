//! Merges `!llvm.module.flags`, as each flag's behavior says.

use rustc_hash::{FxHashMap, FxHashSet};

use super::conflict;
use crate::metadata::Node;
use crate::metadata::behavior::*;
use crate::{Metadata, Module, Result, spelling};

#[derive(Clone, Copy)]
struct Flag {
    node: Metadata,
    behavior: u128,
    key: Metadata,
    value: Option<Metadata>,
}

fn number(module: &Module, operand: Option<Metadata>) -> Option<u128> {
    module.as_unsigned(module.metadata.constant(operand?)?)
}

fn flag(module: &Module, node: Metadata) -> Option<Flag> {
    let &[behavior, Some(key), value] = module.metadata.operands(node) else {
        return None;
    };
    let behavior = number(module, behavior)?;
    Some(Flag {
        node,
        behavior,
        key,
        value,
    })
}

/// `added` are already in the module's store.
pub fn merge(module: &mut Module, added: &[Metadata], warnings: &mut Vec<String>) -> Result<()> {
    let own = module.metadata.named_nodes("llvm.module.flags");
    let (mut merged, mut places) = (Vec::<Flag>::new(), FxHashMap::default());
    for new in own
        .iter()
        .chain(added)
        .filter_map(|&node| flag(module, node))
    {
        let identity = if new.behavior == REQUIRE {
            new.node
        } else {
            new.key
        };
        let place = *places.entry(identity).or_insert(merged.len());
        match merged.get_mut(place) {
            Some(old) => *old = combine(module, *old, new, warnings)?,
            None => merged.push(new),
        }
    }
    for requirement in merged.iter().filter(|it| it.behavior == REQUIRE) {
        let pair = requirement.value.map(|it| module.metadata.operands(it));
        if let Some(&[Some(key), value]) = pair
            && places
                .get(&key)
                .is_none_or(|&place| merged[place].value != value)
        {
            let name = module.metadata.string(key).unwrap_or_default();
            return Err(conflict(name, "the module flag lacks its required value"));
        }
    }
    *module.metadata.named_nodes_mut(b"llvm.module.flags") =
        merged.iter().map(|it| it.node).collect();
    Ok(())
}

fn with_value(module: &Module, model: Flag, value: Option<Metadata>) -> Flag {
    let behavior = module.metadata.operands(model.node)[0];
    let node = module
        .metadata
        .add(Node::tuple([behavior, Some(model.key), value]));
    Flag {
        node,
        value,
        ..model
    }
}

/// The keys of the `Min` flags that one module has and the other lacks, which counts as 0 there. A
/// module that defines nothing has no say.
pub fn unstated_minimums(first: &Module, second: &Module) -> Vec<String> {
    let mut keys = Vec::new();
    for (module, other) in [(first, second), (second, first)] {
        if other.globals.iter().any(|it| !it.1.is_declaration()) {
            let nodes = module.metadata.named_nodes("llvm.module.flags").iter();
            let minimums = nodes
                .filter_map(|&it| flag(module, it))
                .filter(|it| it.behavior == MIN);
            let names =
                minimums.filter_map(|it| str::from_utf8(module.metadata.string(it.key)?).ok());
            keys.extend(
                names
                    .filter(|key| other.metadata.module_flag(key).is_none())
                    .map(String::from),
            );
        }
    }
    keys
}

/// Gives the flags with these keys the value 0.
pub fn clear(module: &mut Module, keys: &[String]) {
    let store = &module.metadata;
    let cleared = |node| {
        let flag = flag(module, node)?;
        keys.iter()
            .find(|key| store.string(flag.key) == Some(key.as_bytes()))?;
        let zero = module.zero(module.constant_type(store.constant(flag.value?)?));
        Some(with_value(module, flag, Some(store.add_constant(zero))).node)
    };
    if !keys.is_empty() {
        let nodes = store.named_nodes("llvm.module.flags").iter();
        let nodes = nodes.map(|&node| cleared(node).unwrap_or(node)).collect();
        *module.metadata.named_nodes_mut(b"llvm.module.flags") = nodes;
    }
}

fn combine(module: &Module, old: Flag, new: Flag, warnings: &mut Vec<String>) -> Result<Flag> {
    let store = &module.metadata;
    let name = store.string(old.key).unwrap_or_default();
    let with_value = |model, value| with_value(module, model, value);
    let is_greater = number(module, new.value) > number(module, old.value);
    let [lesser, greater] = if is_greater { [old, new] } else { [new, old] };
    let behaviors = (old.behavior, new.behavior);
    if (old.behavior == WARNING || new.behavior == WARNING) && old.value != new.value {
        let name = spelling::name(name);
        warnings.push(format!("the module flag `{name}` has conflicting values"));
    }
    Ok(match behaviors {
        (OVERRIDE, OVERRIDE) | (ERROR, ERROR) if old.value != new.value => {
            return Err(conflict(name, "the module flag has conflicting values"));
        }
        (OVERRIDE, _) | (ERROR, ERROR) | (WARNING, WARNING) | (REQUIRE, REQUIRE) => old,
        (_, OVERRIDE) => new,
        (MAX, MAX | WARNING) => with_value(old, greater.value),
        (WARNING, MAX) => with_value(new, greater.value),
        (MIN, MIN | WARNING) => with_value(old, lesser.value),
        (WARNING, MIN) => with_value(new, lesser.value),
        (APPEND, APPEND) | (APPEND_UNIQUE, APPEND_UNIQUE) => {
            let lists = [old.value, new.value].into_iter().flatten();
            let mut seen = FxHashSet::default();
            let items = lists.flat_map(|list| store.operands(list)).copied();
            let items = items.filter(|&item| seen.insert(item) || old.behavior == APPEND);
            with_value(old, Some(store.add(Node::tuple(items))))
        }
        _ => return Err(conflict(name, "the module flag has conflicting behaviors")),
    })
}
