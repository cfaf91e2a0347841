//! The names that every engine of the process sees.

use std::collections::BTreeMap;
use std::sync::Mutex;

use crate::context::lock;
use crate::ffi::system::Library;

static ADDED: Mutex<BTreeMap<Vec<u8>, usize>> = Mutex::new(BTreeMap::new());

pub fn add(name: &[u8], address: usize) {
    lock(&ADDED).insert(name.to_vec(), address);
}

pub fn find_added(name: &[u8]) -> Option<usize> {
    lock(&ADDED).get(name).copied()
}

pub fn find_in_process(name: &[u8]) -> Option<usize> {
    find_added(name).or_else(|| Library::PROCESS.find(name))
}
