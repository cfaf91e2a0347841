//! Decides which definition stands for each name.

use rustc_hash::FxHashMap;

use super::{LinkOptions, conflict};
use crate::{Comdat, Global, GlobalData, Linkage, Module, Result, UnnamedAddr, Visibility};

#[derive(Default)]
pub struct Resolution {
    /// The destination's global for each of the source's that shares its name.
    pub partners: FxHashMap<Global, Global>,
    /// The source's globals that are copied whether or not they are used, in order.
    pub roots: Vec<Global>,
    /// For each of the source's comdats: the destination's, and whether the source's members count.
    comdats: Vec<(Comdat, bool)>,
    /// The source's globals by comdat.
    pub members: FxHashMap<Comdat, Vec<Global>>,
}

impl Resolution {
    pub fn new(
        destination: &Module,
        source: &Module,
        comdats: Vec<(Comdat, bool)>,
        options: LinkOptions,
    ) -> Result<Self> {
        let mut resolution = Self {
            comdats,
            ..Self::default()
        };
        for (global, data) in source.globals.iter() {
            if let Some(comdat) = data.comdat {
                resolution.members.entry(comdat).or_default().push(global);
            }
            let is_shared = |data: &GlobalData| !data.linkage.is_local();
            let found = destination.globals.find(data.name());
            let partner =
                found.filter(|&it| is_shared(data) && is_shared(&destination.globals[it]));
            let has_lost = resolution.has_lost(data);
            let is_root = match partner {
                Some(partner) => {
                    resolution.partners.insert(global, partner);
                    check_compatible(destination, &destination.globals[partner], source, data)?;
                    !has_lost && replaces(destination, partner, source, data, options)?
                }
                None if data.linkage == Linkage::Appending => true,
                None => {
                    let is_optional =
                        options.only_needed || data.linkage.is_discardable() && !options.overrides;
                    !(has_lost || is_optional || data.is_declaration())
                }
            };
            if is_root {
                resolution.roots.push(global);
            }
        }
        Ok(resolution)
    }

    /// Whether a global of the source is in a comdat that the destination has already.
    pub fn has_lost(&self, data: &GlobalData) -> bool {
        data.comdat
            .is_some_and(|comdat| !self.comdats[comdat.index()].1)
    }

    /// The destination's comdat for the copy of one of the source's globals.
    pub fn comdat_for(
        &self,
        source: &Module,
        original: Global,
        copy: &GlobalData,
    ) -> Option<Comdat> {
        let comdat = source.globals[original].comdat;
        let (ours, has_won) = self.comdats[comdat?.index()];
        (has_won && !copy.is_declaration()).then_some(ours)
    }
}

pub fn size_of(module: &Module, data: &GlobalData) -> Option<u64> {
    data.as_variable()?;
    Some(module.types.layout(data.value_type).ok()?.size)
}

fn check_compatible(
    destination: &Module,
    ours: &GlobalData,
    source: &Module,
    theirs: &GlobalData,
) -> Result<()> {
    let appended = |module: &Module, data: &GlobalData| {
        let element = module.types.element(data.value_type, 0);
        element.map(|ty| module.types.display(ty).to_string())
    };
    let appends = [ours, theirs].map(|data| data.linkage == Linkage::Appending);
    let problem = if ours.address_space != theirs.address_space {
        "its address spaces differ"
    } else if appends[0] != appends[1] && !ours.is_declaration() && !theirs.is_declaration() {
        "only one of its definitions is appending"
    } else if appends == [true; 2]
        && let (Some(ours), Some(theirs)) = (appended(destination, ours), appended(source, theirs))
        && ours != theirs
    {
        "its arrays have different types of element"
    } else {
        return Ok(());
    };
    Err(conflict(ours.name(), problem))
}

/// Whether the source's global takes the place of the destination's.
fn replaces(
    destination: &Module,
    partner: Global,
    source: &Module,
    theirs: &GlobalData,
    options: LinkOptions,
) -> Result<bool> {
    let ours = &destination.globals[partner];
    let strength = |data: &GlobalData| match data.linkage {
        _ if data.is_declaration() => 0,
        Linkage::AvailableExternally => 1,
        Linkage::LinkOnce | Linkage::LinkOnceOdr => 2,
        Linkage::Weak | Linkage::WeakOdr => 3,
        Linkage::Common => 4,
        _ => 5,
    };
    Ok(match (strength(ours), strength(theirs)) {
        (_, 0) => false,
        (0, _) => true,
        _ if options.overrides || theirs.linkage == Linkage::Appending => true,
        _ if options.only_needed => false,
        (4, 4) => size_of(source, theirs) > size_of(destination, ours),
        (5, 5) => return Err(conflict(ours.name(), "the symbol is multiply defined")),
        (ours, theirs) => theirs > ours,
    })
}

/// Makes the global that stands for a name keep the promises of another of that name.
pub fn merge_properties(kept: &mut GlobalData, other: &GlobalData) {
    kept.visibility = match (kept.visibility, other.visibility) {
        (Visibility::Default, visibility) | (_, visibility @ Visibility::Hidden) => visibility,
        (visibility, _) => visibility,
    };
    kept.unnamed_addr = match (kept.unnamed_addr, other.unnamed_addr) {
        (Some(UnnamedAddr::Everywhere), weaker) | (_, weaker @ None) => weaker,
        (weaker, _) => weaker,
    };
    if kept.linkage == Linkage::Common && other.linkage == Linkage::Common {
        kept.align = kept
            .align
            .into_iter()
            .chain(other.align)
            .max_by_key(|it| it.bytes());
    }
    if kept.is_declaration() && other.is_declaration() {
        if other.linkage != Linkage::ExternWeak {
            kept.linkage = Linkage::External;
        }
        if let (Some(kept), Some(other)) = (kept.as_variable_mut(), other.as_variable()) {
            kept.constant &= other.constant;
        }
    }
}
