//! The program's data, as a few large regions that grow while code refers to them.

use std::rc::Rc;

use lindworm::{Global, Linkage, ModuleBuilder, Type, Value};
use rustc_hash::FxHashMap;

/// Descriptors, tables and constant values. The runtime finds names and types by their offsets here.
pub const CONSTANTS: usize = 0;
const STRINGS: usize = 1;
/// The objects that the first values of variables point to, and the allocator's pools.
pub const OBJECTS: usize = 2;

/// The runtime's `programTables` come first in the constants.
const TABLES_SIZE: u64 = 96;
/// As many zeros follow them as a lookup in a map may read.
pub const ZEROS: Spot = Spot {
    region: CONSTANTS,
    offset: TABLES_SIZE,
};
pub const ZEROS_SIZE: u64 = 1024;

/// A place in the data.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Spot {
    pub region: usize,
    pub offset: u64,
}

impl Spot {
    pub fn after(self, bytes: u64) -> Self {
        Self {
            offset: self.offset + bytes,
            ..self
        }
    }
}

struct Region {
    global: Global,
    size: u64,
    /// Up to the last that is not zero.
    bytes: Vec<u8>,
    pointers: Vec<(u64, Value)>,
}

pub struct Data {
    regions: Vec<Region>,
    strings: FxHashMap<Rc<[u8]>, Spot>,
    /// The address, layout and size of each variable that holds pointers.
    pub roots: Vec<(Spot, Spot, u64)>,
    /// The pool for each size and mask of pointers.
    pub pools: FxHashMap<(u64, u64), Spot>,
}

impl Data {
    pub fn new(module: &mut ModuleBuilder) -> Self {
        let mut data = Self {
            regions: Vec::new(),
            strings: FxHashMap::default(),
            roots: Vec::new(),
            pools: FxHashMap::default(),
        };
        data.add_region(module, "go.constants", TABLES_SIZE + ZEROS_SIZE);
        data.add_region(module, "go.strings", 1);
        data.add_region(module, "go.objects", 8);
        data
    }

    pub fn add_region(&mut self, module: &mut ModuleBuilder, name: &str, size: u64) -> Spot {
        let global = module.declare_global(name, module.array_type(Type::I8, 0));
        self.regions.push(Region {
            global,
            size,
            bytes: Vec::new(),
            pointers: Vec::new(),
        });
        Spot {
            region: self.regions.len() - 1,
            offset: 0,
        }
    }

    pub fn global(&self, spot: Spot) -> Global {
        self.regions[spot.region].global
    }

    /// Adds zeros to a region.
    pub fn reserve(&mut self, region: usize, size: u64, align: u64) -> Spot {
        let offset = self.regions[region].size.next_multiple_of(align);
        self.regions[region].size = offset + size;
        Spot { region, offset }
    }

    pub fn put(&mut self, spot: Spot, given: &[u8]) {
        let (bytes, start) = (&mut self.regions[spot.region].bytes, spot.offset as usize);
        if given.iter().any(|&it| it != 0) {
            bytes.resize(bytes.len().max(start + given.len()), 0);
            bytes[start..][..given.len()].copy_from_slice(given);
        }
    }

    pub fn put_word(&mut self, spot: Spot, word: u64) {
        self.put(spot, &word.to_le_bytes());
    }

    /// Writes the offset of a constant, as `internal/abi` refers to names, types and code.
    pub fn put_offset(&mut self, spot: Spot, target: Spot) {
        self.put(spot, &(target.offset as u32).to_le_bytes());
    }

    pub fn put_address(&mut self, spot: Spot, address: Value) {
        self.regions[spot.region]
            .pointers
            .push((spot.offset, address));
    }

    pub fn point(&mut self, module: &ModuleBuilder, spot: Spot, target: Spot) {
        self.put_address(spot, self.address(module, target));
    }

    pub fn put_slice(&mut self, module: &ModuleBuilder, spot: Spot, first: Spot, length: u64) {
        self.point(module, spot, first);
        self.put_word(spot.after(8), length);
        self.put_word(spot.after(16), length);
    }

    pub fn constant_bytes(&mut self, bytes: &[u8]) -> Spot {
        let spot = self.reserve(CONSTANTS, bytes.len() as u64, 1);
        self.put(spot, bytes);
        spot
    }

    pub fn string(&mut self, bytes: &Rc<[u8]>) -> Spot {
        self.strings.get(bytes).copied().unwrap_or_else(|| {
            let spot = self.reserve(STRINGS, bytes.len() as u64, 1);
            self.put(spot, bytes);
            *self.strings.entry(bytes.clone()).or_insert(spot)
        })
    }

    pub fn address(&self, module: &ModuleBuilder, spot: Spot) -> Value {
        match spot.offset {
            0 => self.global(spot).into(),
            offset => module.constant_offset(self.global(spot), offset as i64),
        }
    }

    pub fn managed(&self, module: &ModuleBuilder, spot: Spot) -> Value {
        module.constant_cast(self.address(module, spot), Type::MANAGED)
    }

    pub fn finish(&mut self, module: &mut ModuleBuilder) {
        for (index, region) in self.regions.iter_mut().enumerate() {
            let contents = region.contents(module);
            module.set_initializer(region.global, contents);
            module.set_linkage(region.global, Linkage::Internal);
            module.set_global_align(region.global, 8);
            if index < OBJECTS {
                module.set_constant(region.global);
            }
        }
    }
}

impl Region {
    /// Runs of bytes, with the pointers between them.
    fn contents(&mut self, module: &ModuleBuilder) -> Value {
        let (mut types, mut values, mut done) = (Vec::new(), Vec::new(), 0);
        let array = |size: usize| module.array_type(Type::I8, size as u64);
        self.pointers.sort_unstable_by_key(|it| it.0);
        let pointers = self
            .pointers
            .iter()
            .map(|&(offset, address)| (offset as usize, Some(address)));
        // One byte more keeps an empty variable apart from the next.
        for (offset, address) in pointers.chain([(self.size.max(1) as usize, None)]) {
            let written = self
                .bytes
                .get(done..offset.min(self.bytes.len()))
                .unwrap_or_default();
            let zeros = offset - done - written.len();
            let runs = [
                (!written.is_empty()).then(|| (array(written.len()), module.bytes(written))),
                (zeros > 0).then(|| (array(zeros), module.zero(array(zeros)))),
                address.map(|it| (Type::PTR, it)),
            ];
            for (ty, value) in runs.into_iter().flatten() {
                types.push(ty);
                values.push(value);
            }
            done = offset + 8;
        }
        match values[..] {
            [only] => only,
            _ => module.aggregate(module.packed_struct_type(&types), &values),
        }
    }
}
