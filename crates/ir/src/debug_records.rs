//! Debug records: where source variables live, stated between instructions.
//!
//! The values that they name are weak uses. They keep nothing alive and never change the code.

use crate::metadata::{Field, Node};
use crate::{Global, Inst, Metadata, Module, Value, keywords};

keywords! {
    /// What a debug record says.
    DebugRecordKind {
        Value = "dbg_value",
        Declare = "dbg_declare",
        DeclareValue = "dbg_declare_value",
        Assign = "dbg_assign",
        Label = "dbg_label",
    }
}

/// The value or address in a debug record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DebugOperand {
    /// A local value or a constant. Any other metadata, such as `!{}`, is a metadata value.
    One(Value),
    /// `!DIArgList(...)`
    List(Box<[Value]>),
}

impl DebugOperand {
    /// The values that it names.
    pub fn values(&self) -> &[Value] {
        match self {
            Self::One(value) => std::slice::from_ref(value),
            Self::List(values) => values,
        }
    }

    /// The values that it names, to change.
    pub fn values_mut(&mut self) -> &mut [Value] {
        match self {
            Self::One(value) => std::slice::from_mut(value),
            Self::List(values) => values,
        }
    }
}

/// The operands that only `#dbg_assign` has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DebugAssignment {
    /// The `DIAssignID` that links it to a store.
    pub id: Metadata,
    /// The address stored to.
    pub address: Value,
    /// The `DIExpression` applied to that address.
    pub address_expression: Metadata,
}

/// One debug record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DebugRecord {
    /// The instruction that it stands before.
    pub before: Inst,
    /// What it says.
    pub kind: DebugRecordKind,
    /// The value or address; an empty list for a label.
    pub operand: DebugOperand,
    /// The `DILocalVariable`, or the `DILabel`.
    pub variable: Metadata,
    /// The `DIExpression`; `None` for a label.
    pub expression: Option<Metadata>,
    /// The `DILocation`.
    pub location: Metadata,
    /// The rest of a `#dbg_assign`.
    pub assignment: Option<DebugAssignment>,
}

impl DebugRecord {
    /// Every value that it names, to change.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let address = self.assignment.as_mut().map(|rest| &mut rest.address);
        self.operand.values_mut().iter_mut().chain(address)
    }
}

impl Module {
    /// The location for new code that belongs to no line, if a function has debug information.
    /// There, a call that may be inlined must have a location.
    pub fn line_zero(&self, function: Global) -> Option<Metadata> {
        let scope = self.globals[function].subprogram()?;
        Some(self.metadata.add(Node::location(0, 0, scope, None)))
    }

    /// The size of a `DILocalVariable`'s type, past typedefs and qualifiers.
    pub fn variable_bits(&self, variable: Metadata) -> Option<u64> {
        let store = &self.metadata;
        let first = store.node(store.node(variable)?.get(Field::Type)?);
        let types = std::iter::successors(first, |ty| store.node(ty.get(Field::BaseType)?));
        let mut sizes = types
            .take(16)
            .filter_map(|ty| self.as_unsigned(store.constant(ty.get(Field::Size)?)?));
        sizes.find(|&bits| bits > 0).map(|bits| bits as u64)
    }
}
