//! The processor that a compilation is asked for.

use lindworm_ir::{AttributeSet, Module};

/// What the code may assume about the processor, beyond what each function's attributes say.
#[derive(Clone, Debug, Default)]
pub struct Processor {
    /// Such as `x86-64-v3`, for functions that name none.
    pub name: String,
    /// Such as `+avx2,-fma`. They come after a function's own.
    pub features: String,
    /// Whether the code may also use every instruction that this machine has. That never changes
    /// how arguments are passed.
    pub is_host: bool,
    /// Whether that holds only for functions that name no processor.
    pub spares_named: bool,
}

impl Processor {
    /// Names the processor. `native` is this machine's.
    pub fn set_name(&mut self, name: &str) {
        self.is_host = name == "native";
        self.name = if self.is_host {
            String::new()
        } else {
            name.to_owned()
        };
    }

    /// Whether a function for the processor of this name, or of none, may use all that this machine has.
    pub fn uses_host(&self, name: &[u8]) -> bool {
        self.is_host && (name.is_empty() || !self.spares_named)
    }

    /// What code for it needs of a machine, by the names of [`host::features`](crate::host::features).
    pub fn needed_features(&self) -> Vec<&'static str> {
        let lists = [&[], self.features.as_bytes()];
        let features = crate::x86::Features::parse(self.name.as_bytes(), lists, self.is_host);
        features.names().collect()
    }

    /// The processor of a function with these attributes, and the lists that change its features.
    pub fn of_function<'a>(
        &'a self,
        module: &'a Module,
        attributes: AttributeSet,
    ) -> (&'a [u8], [&'a [u8]; 2]) {
        let string = |key| module.attributes.string(attributes, key);
        let lists = [
            string("target-features").unwrap_or_default(),
            self.features.as_bytes(),
        ];
        (string("target-cpu").unwrap_or(self.name.as_bytes()), lists)
    }
}
