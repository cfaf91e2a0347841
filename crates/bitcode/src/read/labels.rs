//! Block addresses.
//!
//! A `blockaddress` names a function and a block's number. It becomes a label, which the
//! function's body must bind whenever it is decoded. A body knows the labels that it and the module
//! level use. If other bodies use some too, it says so, and then all bodies are searched, once.

use std::sync::{Mutex, OnceLock, PoisonError};

use lindworm_ir::{Block, Body, Global, Label, Module, Result, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::tables::{Tables, Values, unknown};
use crate::codes::{block, constant, inst};
use crate::damaged;
use crate::stream::{Entry, Record};

type ByFunction = FxHashMap<Global, Vec<(Label, Block)>>;

/// What a search of all bodies finds.
#[derive(Default)]
struct Search {
    /// The labels that one body uses and another binds.
    shared: ByFunction,
    /// The functions that say that they have such labels.
    owners: FxHashSet<Global>,
}

#[derive(Default)]
pub struct Labels {
    all: Mutex<FxHashMap<(Global, Block), Label>>,
    module_level: ByFunction,
    search: OnceLock<Result<Search>>,
}

impl Labels {
    /// The label of the block with this number in a function.
    pub fn get(&self, module: &Module, function: Global, number: u64) -> Result<(Label, Block)> {
        let data = &module.globals[function];
        let exists = (1..=Value::MAX_INDEX.into()).contains(&number);
        if !exists || data.as_function().is_none() || data.is_declaration() {
            return Err(unknown("block"));
        }
        let block = Block::from_index(number as usize);
        let mut all = self.all.lock().unwrap_or_else(PoisonError::into_inner);
        let label = all.entry((function, block));
        Ok((*label.or_insert_with(|| module.new_label()), block))
    }

    /// Notes the labels that the module level uses.
    pub fn add_module_level(&mut self, used: impl Iterator<Item = (Global, (Label, Block))>) {
        for (function, label) in used {
            self.module_level.entry(function).or_default().push(label);
        }
    }
}

/// What a body has said about labels.
pub struct LabelUses<'a> {
    /// The labels in its constants, each with its function.
    pub used: &'a [(Global, (Label, Block))],
    /// Whether other bodies take the addresses of its blocks.
    pub is_shared: bool,
}

/// Binds all of a function's labels in its body.
pub fn bind(
    module: &Module,
    tables: &Tables<'_>,
    values: &Values,
    function: Global,
    uses: LabelUses<'_>,
    body: &mut Body,
) -> Result<()> {
    let labels = &tables.labels;
    let searched = || {
        let search = labels.search.get_or_init(|| search(module, tables, values));
        search.as_ref().map_err(Clone::clone)
    };
    // Before LLVM 15 a body did not say whether it was shared.
    let is_unstated = tables.typed_pointers.are_used();
    for &(owner, label) in uses.used {
        if owner == function {
            body.labels.push(label);
        } else if !is_unstated && !searched()?.owners.contains(&owner) {
            return Err(damaged("a function does not list the users of its blocks"));
        }
    }
    if uses.is_shared || is_unstated {
        let shared = searched()?.shared.get(&function);
        body.labels.extend(shared.into_iter().flatten());
    }
    let module_level = labels.module_level.get(&function);
    body.labels.extend(module_level.into_iter().flatten());
    body.labels.sort_unstable_by_key(|&(_, block)| block);
    body.labels.dedup();
    Ok(())
}

#[cold]
fn search(module: &Module, tables: &Tables<'_>, values: &Values) -> Result<Search> {
    let (mut found, mut record) = (Search::default(), Record::default());
    for (index, span) in tables.bodies.iter().enumerate() {
        let (user, Some(span)) = (Global::from_index(index), *span) else {
            continue;
        };
        let mut body = tables.open(span);
        loop {
            let mut constants = match body.next(&mut record)? {
                Entry::End => break,
                Entry::Block(span) if span.id == block::CONSTANTS => tables.open(span),
                Entry::Record(inst::BLOCK_ADDRESS_USERS) => {
                    found.owners.insert(user);
                    continue;
                }
                _ => continue,
            };
            while let Some(code) = constants.next_record(&mut record)? {
                if let (constant::BLOCK_ADDRESS, &[_, owner, number]) = (code, record.numbers())
                    && let Some(owner) = values.constant(owner)?.as_global()
                    && owner != user
                {
                    let label = tables.labels.get(module, owner, number)?;
                    found.shared.entry(owner).or_default().push(label);
                }
            }
        }
    }
    Ok(found)
}
