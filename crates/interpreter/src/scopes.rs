//! Checks `!alias.scope` and `!noalias` among the accesses of one call of a function.

use lindworm_analysis::scopes::Scopes;
use lindworm_ir::{Body, Inst, MetadataKind, Module};
use rustc_hash::FxHashMap;

use crate::{Outcome, undefined};

/// For each byte, the scopes of the accesses to it, and whether each wrote.
#[derive(Default)]
pub struct ScopedAccesses(FxHashMap<u64, Vec<(Scopes, bool)>>);

impl ScopedAccesses {
    pub fn note(
        &mut self,
        module: &Module,
        (body, inst): (&Body, Inst),
        bytes: std::ops::Range<u64>,
        writes: bool,
    ) -> Outcome<()> {
        let [own, avoided] = [MetadataKind::ALIAS_SCOPE, MetadataKind::NOALIAS]
            .map(|kind| body.attachment(inst, kind));
        let scopes = Scopes { own, avoided };
        for address in bytes.take_while(|_| scopes != Scopes::default()) {
            let earlier = self.0.entry(address).or_default();
            if earlier
                .iter()
                .any(|&(other, wrote)| (writes || wrote) && scopes.are_apart(other, module))
            {
                return undefined("two accesses meet although their alias scopes keep them apart");
            }
            if !earlier.contains(&(scopes, writes)) {
                earlier.push((scopes, writes));
            }
        }
        Ok(())
    }
}
