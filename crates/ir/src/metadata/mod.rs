//! Metadata.

/// A metadata node, string or constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Metadata(u32);

impl Metadata {
    /// The id with this index, which is below 2^29.
    #[inline]
    pub fn from_index(index: u32) -> Self {
        Self(index)
    }

    /// The position in the module's metadata.
    #[inline]
    pub fn index(self) -> u32 {
        self.0
    }
}

/// The name under which metadata is attached, such as `!tbaa`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MetadataKind(u32);

/// A module's metadata.
#[derive(Clone, Default)]
pub struct MetadataStore {}
