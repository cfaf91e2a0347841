//! Attributes of functions, results and parameters.

/// An interned set of attributes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AttributeSet(u32);

/// The interned attribute sets of a function or call: its own, its result's and its parameters'.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AttributeList(u32);

/// A module's attribute sets and lists.
#[derive(Clone, Default)]
pub struct Attributes {}
