//! Type-based alias analysis, on the struct-path tags that clang writes.
//!
//! A tag names the outermost type, the type accessed and its offset there. A type's node lists its
//! members and their offsets; a scalar's one member is the type that it can be accessed as.

use lindworm_ir::{Metadata, Module, Type};

/// Paths are a few types long. The limit only guards against cycles.
const MAX_STEPS: usize = 64;

#[derive(Clone, Copy)]
struct Tag {
    outer: Metadata,
    accessed: Metadata,
    offset: u64,
}

fn number(module: &Module, id: Option<Metadata>) -> Option<u64> {
    let constant = module.metadata.constant(id?)?;
    match constant.as_small() {
        Some((Type::I64, number @ 0..)) => Some(number as u64),
        _ => module.as_unsigned(constant)?.try_into().ok(),
    }
}

impl Tag {
    /// Tags in the other formats, whose types do not start with a name, are not read.
    fn read(module: &Module, tag: Metadata) -> Option<Self> {
        let &[Some(outer), Some(accessed), offset, ..] = module.metadata.operands(tag) else {
            return None;
        };
        module
            .metadata
            .string((*module.metadata.operands(outer).first()?)?)?;
        Some(Self {
            outer,
            accessed,
            offset: number(module, offset)?,
        })
    }

    /// If this access passes through the other's outermost type, whether the two then overlap.
    fn reaches(self, module: &Module, other: Self) -> Option<bool> {
        let steps = std::iter::successors(Some((self.outer, self.offset)), |&(ty, at)| {
            member(module, ty, at)
        });
        let (ty, offset) = steps.take(MAX_STEPS).find(|&(ty, _)| ty == other.outer)?;
        Some(offset == other.offset || ty == self.accessed || other.outer == other.accessed)
    }

    fn root(self, module: &Module) -> Option<Metadata> {
        let parents =
            std::iter::successors(Some(self.accessed), |&ty| Some(member(module, ty, 0)?.0));
        parents.take(MAX_STEPS).last()
    }
}

/// The member of a type that holds an offset, and the offset within it.
fn member(module: &Module, ty: Metadata, offset: u64) -> Option<(Metadata, u64)> {
    // Members lie in the order of their offsets. A lone one may leave its offset out.
    let (members, lone) = module.metadata.operands(ty).get(1..)?.as_chunks::<2>();
    let start_of = |member: &[Option<Metadata>; 2]| number(module, member[1]);
    let count = members.partition_point(|it| start_of(it).is_some_and(|start| start <= offset));
    match members[..count].last() {
        Some(member) => Some((member[0]?, offset.checked_sub(start_of(member)?)?)),
        None => Some(((*lone.first()?)?, offset)),
    }
}

/// Whether accesses with two tags may touch the same bytes.
pub fn may_alias(module: &Module, first: Metadata, second: Metadata) -> bool {
    let (Some(first), Some(second)) = (Tag::read(module, first), Tag::read(module, second)) else {
        return true;
    };
    let overlap = first
        .reaches(module, second)
        .or_else(|| second.reaches(module, first));
    overlap.unwrap_or_else(|| first.root(module) != second.root(module))
}
