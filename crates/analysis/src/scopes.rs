//! Alias scopes: `!alias.scope` and `!noalias`.

use lindworm_ir::{Metadata, Module};

/// The lists that an access has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Scopes {
    /// The scopes that it is in.
    pub own: Option<Metadata>,
    /// Those whose accesses it stays clear of.
    pub avoided: Option<Metadata>,
}

impl Scopes {
    /// Whether two accesses share no byte that either writes.
    #[inline]
    pub fn are_apart(self, other: Self, module: &Module) -> bool {
        let avoids = |first: Self, second: Self| {
            first
                .avoided
                .zip(second.own)
                .is_some_and(|it| covers(module, it.0, it.1))
        };
        avoids(self, other) || avoids(other, self)
    }
}

/// Whether, in some domain, one list has all the scopes of another. Long lists are not read.
fn covers(module: &Module, avoided: Metadata, own: Metadata) -> bool {
    const MAX_SCOPES: usize = 16;
    let store = &module.metadata;
    let (avoided, own) = (store.operands(avoided), store.operands(own));
    let domain = |scope: &Option<Metadata>| *store.operands((*scope)?).get(1)?;
    avoided.len().max(own.len()) <= MAX_SCOPES
        && own.iter().any(|scope| {
            own.iter()
                .all(|other| domain(other) != domain(scope) || avoided.contains(other))
        })
}
