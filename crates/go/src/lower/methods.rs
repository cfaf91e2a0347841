//! The methods in descriptors and `ITab`s. One gets its code only once some call may arrive there.

use lindworm::{ModuleBuilder, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Unit;
use super::data::{CONSTANTS, Spot};
use crate::source::PackageId;
use crate::tree::Routine;
use crate::types::{Selector, Ty};

/// Where an `abi.ITab` has its type, and its code.
const TABLE_TYPE: u64 = 8;
pub const FIRST_METHOD: u64 = 24;
/// The size of an `abi.Method`, whose fields are four offsets.
const METHOD_SIZE: u64 = 16;

/// A field that may come to refer to a method.
#[derive(Clone, Copy)]
enum Hole {
    /// The offset of its type.
    Type,
    /// The offsets of its code for an interface's data word, and for a receiver of its own type.
    CodeForWord,
    CodeForValue,
    /// The address of the first of those.
    Address,
}

#[derive(Default)]
pub struct Methods {
    /// The selectors that code calls, and those of the interfaces that have descriptors.
    pub called: FxHashSet<Selector>,
    pub asked: FxHashSet<Selector>,
    holes: Vec<(Hole, Spot, Ty, Selector)>,
    /// For a type, and an interface's underlying one.
    tables: FxHashMap<(Ty, Ty), Spot>,
}

impl Unit<'_> {
    /// What an interface that holds some type starts with.
    pub fn first_word(&mut self, module: &ModuleBuilder, ty: Ty, interface: Ty) -> Spot {
        let (descriptor, key) = (self.descriptor(ty), (ty, self.types.underlying(interface)));
        let methods = &self.types.interface(interface).expect("it is one").methods;
        if methods.is_empty() {
            return descriptor;
        }
        *self.methods.tables.entry(key).or_insert_with(|| {
            let table = self
                .data
                .reserve(CONSTANTS, FIRST_METHOD + 8 * methods.len() as u64, 8);
            self.data.point(module, table.after(TABLE_TYPE), descriptor);
            let holes = (0..)
                .zip(methods)
                .map(|(index, &it)| (Hole::Address, table.after(FIRST_METHOD + 8 * index), ty, it));
            self.methods.holes.extend(holes);
            table
        })
    }

    /// Lists a type's methods, so far only by name.
    pub fn add_methods(
        &mut self,
        ty: Ty,
        methods: Vec<Selector>,
        package: Option<PackageId>,
    ) -> Spot {
        let first = self
            .data
            .reserve(CONSTANTS, METHOD_SIZE * methods.len() as u64, 4);
        for (index, method) in (0..).zip(methods) {
            let (entry, name) = (
                first.after(METHOD_SIZE * index),
                self.method_name(method.name, package),
            );
            self.data.put_offset(entry, name);
            let holes = (1..).zip([Hole::Type, Hole::CodeForWord, Hole::CodeForValue]);
            self.methods
                .holes
                .extend(holes.map(|(index, hole)| (hole, entry.after(4 * index), ty, method)));
        }
        first
    }

    /// Fills the holes that the program has come to need.
    pub fn settle_methods(&mut self, module: &mut ModuleBuilder) {
        let (called, asked, reflects) = (
            &self.methods.called,
            &self.methods.asked,
            self.reflection.finds_methods,
        );
        let is_needed = |&mut (hole, _, _, selector): &mut (Hole, Spot, Ty, Selector)| {
            (reflects && !selector.name.is_hidden)
                || match hole {
                    Hole::Type => asked.contains(&selector),
                    Hole::CodeForWord | Hole::Address => called.contains(&selector),
                    Hole::CodeForValue => false,
                }
        };
        for (hole, spot, ty, selector) in
            Vec::from_iter(self.methods.holes.extract_if(.., is_needed))
        {
            let is_boxed = !matches!(hole, Hole::CodeForValue) && !self.types.is_pointer_shaped(ty);
            let routine = Routine::Method(
                if is_boxed { self.types.pointer(ty) } else { ty },
                selector.name,
            );
            let target = match hole {
                Hole::Type => self.descriptor(selector.ty),
                Hole::Address => {
                    let code = self.code_of(module, &routine);
                    let address: Value = self.take(code).into();
                    self.data.put_address(spot, address);
                    continue;
                }
                _ => {
                    let code = self.code_of(module, &routine);
                    self.function_value(code)
                }
            };
            self.data.put_offset(spot, target);
        }
    }
}
