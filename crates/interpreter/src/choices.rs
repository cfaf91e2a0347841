//! Finds a case of a `switch`, an entry of a `phi` or a label, in constant time however many there are.

use lindworm_ir::{Global, Inst, Value};
use rustc_hash::FxHashMap;

/// A list no longer than this is searched from its start.
const SHORT: usize = 16;

#[derive(Default)]
pub struct Choices(FxHashMap<(Global, Inst), FxHashMap<u128, Value>>);

impl Choices {
    /// The value under a key, among the entries of one instruction.
    pub fn find(
        &mut self,
        place: (Global, Inst),
        mut entries: impl ExactSizeIterator<Item = (u128, Value)>,
        key: u128,
    ) -> Option<Value> {
        if entries.len() <= SHORT {
            return entries.find(|entry| entry.0 == key).map(|entry| entry.1);
        }
        let table = self.0.entry(place).or_insert_with(|| entries.collect());
        table.get(&key).copied()
    }
}
