//! Decides which module's comdat stands for each name.

use rustc_hash::{FxHashMap, FxHashSet};

use super::conflict;
use super::resolve::size_of;
use super::transfer::make_declaration;
use crate::{Comdat, ComdatSelection, Constant, ConstantKind, Global, GlobalData, Module, Result};

/// The destination's comdats.
#[derive(Default)]
pub struct Index {
    by_name: FxHashMap<Box<[u8]>, Comdat>,
    /// The globals that have been in each. Some may have left.
    members: FxHashMap<Comdat, Vec<Global>>,
}

impl Index {
    pub fn new(module: &Module) -> Self {
        let mut index = Self::default();
        for (position, data) in module.comdats.iter().enumerate() {
            index
                .by_name
                .insert(data.name[..].into(), Comdat::from_index(position));
        }
        for (global, data) in module.globals.iter() {
            index.note(global, data);
        }
        index
    }

    /// Notes a global that goes into the destination.
    pub fn note(&mut self, global: Global, data: &GlobalData) {
        if let Some(comdat) = data.comdat {
            self.members.entry(comdat).or_default().push(global);
        }
    }

    /// For each of the source's comdats: the destination's, and whether the source's members count.
    pub fn choose(
        &mut self,
        destination: &mut Module,
        source: &Module,
    ) -> Result<Vec<(Comdat, bool)>> {
        use ComdatSelection::{Any, ExactMatch, Largest, NoDeduplicate, SameSize};
        let (mut chosen, mut replaced) = (Vec::new(), Vec::new());
        for theirs in &source.comdats {
            let ours = *self
                .by_name
                .entry(theirs.name[..].into())
                .or_insert_with(|| {
                    destination.comdats.push(theirs.clone());
                    Comdat::from_index(destination.comdats.len() - 1)
                });
            let members = self.members.entry(ours).or_default();
            members.retain(|&it| destination.globals[it].comdat == Some(ours));
            let modules = [&*destination, source];
            let sizes = || modules.map(|module| size_of(module, key(module, &theirs.name)?));
            let (selection, wins) = match (
                destination.comdats[ours.index()].selection,
                theirs.selection,
            ) {
                (_, stated) if members.is_empty() => (stated, true),
                (Any, Any) => (Any, false),
                (NoDeduplicate, NoDeduplicate) => (NoDeduplicate, true),
                (Any | Largest, Any | Largest) => (Largest, sizes()[1] > sizes()[0]),
                (SameSize, SameSize) if sizes()[0] == sizes()[1] => (SameSize, false),
                (ExactMatch, ExactMatch) if have_same_contents(modules, &theirs.name) => {
                    (ExactMatch, false)
                }
                _ => return Err(conflict(&theirs.name, "its comdats do not agree")),
            };
            destination.comdats[ours.index()].selection = selection;
            if wins && selection != NoDeduplicate {
                replaced.append(members);
            }
            chosen.push((ours, wins));
        }
        for global in replaced {
            let data = &mut destination.globals[global];
            data.comdat = None;
            if !data.linkage.is_local() {
                make_declaration(data);
            }
        }
        Ok(chosen)
    }
}

/// The global that a comdat is named after.
fn key<'a>(module: &'a Module, name: &[u8]) -> Option<&'a GlobalData> {
    Some(&module.globals[module.globals.find(name)?])
}

/// Whether two modules give the variable of a name the same first value.
fn have_same_contents(modules: [&Module; 2], name: &[u8]) -> bool {
    let [Some(ours), Some(theirs)] =
        modules.map(|module| key(module, name)?.as_variable()?.initializer)
    else {
        return false;
    };
    let (mut pending, mut seen) = (vec![[ours, theirs]], FxHashSet::default());
    while let Some(pair) = pending.pop() {
        if seen.insert(pair) {
            match parts_if_alike(modules, pair) {
                Some([ours, theirs]) if ours.len() == theirs.len() => {
                    pending.extend(ours.iter().zip(theirs).map(|(&a, &b)| [a, b]));
                }
                _ => return false,
            }
        }
    }
    true
}

/// The parts of two constants, if the two differ in nothing else.
fn parts_if_alike([ours, theirs]: [&Module; 2], [a, b]: [Constant; 2]) -> Option<[&[Constant]; 2]> {
    use ConstantKind::*;
    let is_same_type =
        |a, b| ours.types.display(a).to_string() == theirs.types.display(b).to_string();
    is_same_type(ours.constant_type(a), theirs.constant_type(b)).then_some(())?;
    let is_alike = match (ours.constant(a), theirs.constant(b)) {
        (Aggregate(a), Aggregate(b)) | (PtrAuth(a), PtrAuth(b)) => return Some([a, b]),
        (Expression(a), Expression(b)) => {
            let is_alike = (a.opcode, a.flags, a.in_range) == (b.opcode, b.flags, b.in_range)
                && is_same_type(a.source_type, b.source_type);
            return is_alike.then_some([&a.operands, &b.operands]);
        }
        (Splat(a), Splat(b)) => return parts_if_alike([ours, theirs], [a, b]),
        (Global(a), Global(b))
        | (DsoLocalEquivalent(a), DsoLocalEquivalent(b))
        | (NoCfi(a), NoCfi(b)) => {
            let (a, b) = (&ours.globals[a], &theirs.globals[b]);
            a.name() == b.name() && !a.linkage.is_local() && !b.linkage.is_local()
        }
        (Int(a), Int(b)) | (Float(a), Float(b)) => a == b,
        (WideInt(a), WideInt(b)) => a == b,
        (Data(a), Data(b)) => a == b,
        (Zero, Zero) | (Undef, Undef) | (Poison, Poison) => true,
        _ => false,
    };
    is_alike.then_some([&[], &[]])
}
