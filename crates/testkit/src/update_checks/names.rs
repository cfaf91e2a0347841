//! The variables of checks: what each stands for, and which names are taken.

use rustc_hash::{FxHashMap, FxHashSet};

/// Variables by what they stand for, such as `%x`, `!7` or `#0`.
#[derive(Default)]
pub struct Names {
    by_key: FxHashMap<String, String>,
    taken: FxHashSet<String>,
}

impl Names {
    pub fn insert(&mut self, key: String, name: String) {
        self.taken.insert(name.clone());
        self.by_key.insert(key, name);
    }

    /// Takes over the variables that outlive a function.
    pub fn adopt_globals(&mut self, other: Self) {
        for (key, name) in other.by_key {
            if !key.starts_with('%') {
                self.insert(key, name);
            }
        }
    }
}

/// The variables that some lines define, on top of those that earlier checks have.
pub struct Scope<'a> {
    pub earlier: Vec<&'a Names>,
    pub own: Names,
}

impl Scope<'_> {
    fn tables(&self) -> impl Iterator<Item = &Names> {
        std::iter::once(&self.own).chain(self.earlier.iter().copied())
    }

    pub fn get(&self, key: &str) -> Option<&String> {
        self.tables().find_map(|names| names.by_key.get(key))
    }

    pub fn is_taken(&self, name: &str) -> bool {
        self.tables().any(|names| names.taken.contains(name))
    }

    pub fn is_own(&self, key: &str) -> bool {
        self.own.by_key.contains_key(key)
    }

    pub fn keys(&self) -> impl Iterator<Item = &String> {
        self.tables().flat_map(|names| names.by_key.keys())
    }
}
