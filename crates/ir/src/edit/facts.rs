//! The table that says what becomes of an instruction's metadata when a pass changes the instruction.
//!
//! A fact holds only where it was stated. Every pass that copies, moves, merges or retypes an
//! instruction says so with a [`Change`], and a kind that the table does not know is dropped.

use smallvec::SmallVec;

use super::Editor;
use crate::{Inst, MetadataKind};

/// What has happened to an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// It is a copy, in this function or in a caller, that runs whenever the original would have.
    Copied,
    /// It may run where it did not.
    Speculated,
    /// It stays where it is, and now gives the value of this later one too.
    StandsFor(Inst),
    /// It runs in place of this one on another path too.
    Joined(Inst),
    /// It does the same, but its result has another type.
    Retyped,
    /// It touches other memory, or only a part of what it did.
    Readdressed,
}

/// What a kind of metadata speaks of.
#[derive(Clone, Copy)]
enum Subject {
    /// The result, which is poison or less precise otherwise.
    Value,
    /// The result, whenever the instruction runs. Anything else is undefined behaviour.
    Outcome,
    /// The memory, whenever the instruction runs. Anything else is undefined behaviour.
    Memory,
    /// One instance of the code, against others that name the same node.
    Instance,
    /// How to compile it.
    Hint,
}

/// When a fact outlasts a change.
#[derive(PartialEq, Eq)]
enum Survival {
    Always,
    /// If the other instruction states the same.
    IfShared(Inst),
    Never,
}

fn subject(kind: MetadataKind) -> Option<Subject> {
    use MetadataKind as Kind;
    Some(match kind {
        Kind::RANGE | Kind::NONNULL | Kind::ALIGN | Kind::FPMATH => Subject::Value,
        Kind::NOUNDEF | Kind::DEREFERENCEABLE | Kind::DEREFERENCEABLE_OR_NULL => Subject::Outcome,
        Kind::TBAA
        | Kind::TBAA_STRUCT
        | Kind::INVARIANT_LOAD
        | Kind::INVARIANT_GROUP
        | Kind::NOALIAS_ADDRSPACE => Subject::Memory,
        Kind::ALIAS_SCOPE
        | Kind::NOALIAS
        | Kind::ACCESS_GROUP
        | Kind::PARALLEL_LOOP_ACCESS
        | Kind::ASSIGN_ID => Subject::Instance,
        Kind::PROF
        | Kind::LOOP
        | Kind::NONTEMPORAL
        | Kind::UNPREDICTABLE
        | Kind::MAKE_IMPLICIT
        | Kind::ANNOTATION
        | Kind::NOSANITIZE
        | Kind::PCSECTIONS
        | Kind::MMRA => Subject::Hint,
        _ => return None,
    })
}

fn survival(kind: MetadataKind, change: Change) -> Survival {
    use {Change::*, Subject::*};
    let Some(subject) = subject(kind) else {
        return Survival::Never;
    };
    match (change, subject) {
        (Joined(other), _) | (StandsFor(other), Value) => Survival::IfShared(other),
        (StandsFor(_), _)
        | (Copied, Value | Outcome | Memory | Hint)
        | (Speculated, Value)
        | (Retyped, Memory | Instance | Hint)
        | (Readdressed, Hint) => Survival::Always,
        _ => Survival::Never,
    }
}

pub(super) fn survives_copying(kind: MetadataKind) -> bool {
    survival(kind, Change::Copied) == Survival::Always
}

impl Editor<'_> {
    /// Leaves an instruction only the flags and metadata that hold after a change.
    ///
    /// Flags make poison and nothing worse, so they matter only when two instructions become one.
    #[inline]
    pub fn keep_facts(&mut self, inst: Inst, change: Change) {
        if let Change::StandsFor(other) | Change::Joined(other) = change {
            self.set_flags(inst, self.flags(inst) & self.flags(other));
        }
        if self.attachments(inst).next().is_some() {
            self.keep_metadata(inst, change);
        }
    }

    fn keep_metadata(&mut self, inst: Inst, change: Change) {
        // With `!noundef`, a false promise about the value stops the program before the other runs.
        let is_checked = matches!(change, Change::StandsFor(_))
            && self.attachment(inst, MetadataKind::NOUNDEF).is_some();
        let is_lost = |&(kind, node): &(MetadataKind, _)| match survival(kind, change) {
            Survival::Always => false,
            Survival::IfShared(other) => !is_checked && self.attachment(other, kind) != Some(node),
            Survival::Never => true,
        };
        let lost = self.attachments(inst).filter(is_lost).map(|it| it.0);
        let lost: SmallVec<[MetadataKind; 4]> = lost.collect();
        self.retain_attachments(inst, |kind| !lost.contains(&kind));
    }
}
