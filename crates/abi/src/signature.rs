//! A function's type, as its source states it.

use crate::CType;

/// The result and parameters of a C function.
#[derive(Clone, Debug)]
pub struct CSignature {
    result: CType,
    parameters: Vec<CType>,
    /// If it is variadic, how many parameters stand before the `...`.
    named: Option<usize>,
    has_chain: bool,
}

impl CSignature {
    /// `result (parameters)`
    pub fn new(result: CType, parameters: &[CType]) -> Self {
        Self {
            result,
            parameters: parameters.to_vec(),
            named: None,
            has_chain: false,
        }
    }

    /// The same with `...`, through which one call passes arguments of the `extra` types.
    /// A declaration has none.
    #[must_use]
    pub fn variadic(mut self, extra: &[CType]) -> Self {
        self.named.get_or_insert(self.parameters.len());
        self.parameters.extend_from_slice(extra);
        self
    }

    /// Makes the first parameter, a pointer, a static chain: it travels as `nest`, in a register
    /// that C does not use for arguments. A callee that does not declare it ignores it.
    #[must_use]
    pub fn with_static_chain(mut self) -> Self {
        self.has_chain = true;
        self
    }

    /// The type of the result.
    pub fn result(&self) -> &CType {
        &self.result
    }

    /// The types of the parameters, then those of any extra arguments.
    pub fn parameters(&self) -> &[CType] {
        &self.parameters
    }

    /// If it is variadic, how many parameters stand before the `...`.
    pub fn named_count(&self) -> Option<usize> {
        self.named
    }

    /// Whether the first parameter is a static chain.
    pub fn has_static_chain(&self) -> bool {
        self.has_chain
    }
}
