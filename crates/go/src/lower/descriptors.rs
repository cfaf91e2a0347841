//! The descriptors of types, as the library's `internal/abi` lays them out.

use lindworm::ModuleBuilder;
use rustc_hash::FxHashMap;

use super::data::{CONSTANTS, Spot};
use super::{Unit, Work};
use crate::source::{PackageId, UNSAFE};
use crate::types::{Basic, Field, Interface, Kind, Name, Selector, Signature, Ty, is_exported};

/// The size of an `abi.Type`, and where its later fields are.
const COMMON_SIZE: u64 = 48;
const HASH: u64 = 16;
const FLAGS: u64 = 20;
const EQUAL: u64 = 24;
const POINTER_MASK: u64 = 32;
const NAME: u64 = 40;
const POINTER_TO_THIS: u64 = 44;
const UNCOMMON_SIZE: u64 = 16;

const IS_UNCOMMON: u8 = 1;
const IS_NAMED: u8 = 1 << 2;
const IS_PLAIN: u8 = 1 << 3;
const HAS_MASK_ON_DEMAND: u8 = 1 << 4;
const IS_DIRECT: u8 = 1 << 5;

/// The mask of a type with pointers beyond this is left to the runtime.
const MAX_MASKED: u64 = 2048 * 64;
/// A larger key or element of a map is kept behind a pointer.
pub const MAX_IN_SLOT: u64 = 128;

#[derive(Default)]
pub struct Descriptors {
    /// In the order of their making.
    pub all: Vec<(Ty, Spot)>,
    spots: FxHashMap<Ty, Spot>,
    /// Of those that are still to be filled.
    method_sets: FxHashMap<Ty, Vec<Selector>>,
    light_layouts: FxHashMap<Ty, Spot>,
    /// Names and masks.
    bytes: FxHashMap<Vec<u8>, Spot>,
}

/// A kind's number in `reflect`, and the size of the fields that only it has.
fn number_and_size(kind: &Kind) -> (u8, u64) {
    match kind {
        Kind::Array(..) => (17, 24),
        Kind::Channel(..) => (18, 16),
        Kind::Function(_) => (19, 8),
        Kind::Interface(_) => (20, 32),
        Kind::Map(..) => (21, 64),
        Kind::Pointer(_) => (22, 8),
        Kind::Slice(_) => (23, 8),
        Kind::Basic(Basic::String) => (24, 0),
        Kind::Struct(_) => (25, 32),
        Kind::Basic(Basic::UnsafePointer) => (26, 0),
        Kind::Basic(basic) => (*basic as u8 + 1, 0),
        _ => unreachable!("no value has such a type"),
    }
}

fn push_counted(bytes: &mut Vec<u8>, text: &[u8]) {
    let mut count = text.len();
    while count >= 0x80 {
        bytes.push(count as u8 | 0x80);
        count >>= 7;
    }
    bytes.push(count as u8);
    bytes.extend(text);
}

impl Unit<'_> {
    /// Where a type's descriptor is, which is also its identity.
    pub fn descriptor(&mut self, ty: Ty) -> Spot {
        if let Some(&spot) = self.descriptors.spots.get(&ty) {
            return spot;
        }
        let kind = self.types.kind(ty);
        let methods = if self.types.is_interface(ty) {
            Vec::new()
        } else {
            self.program.checker.method_set(ty)
        };
        let mut size = COMMON_SIZE + number_and_size(kind).1;
        if self.types.has_name(ty) || !methods.is_empty() {
            size += UNCOMMON_SIZE;
            self.descriptors.method_sets.insert(ty, methods);
        }
        if let Kind::Function(signature) = kind {
            size += 8 * (signature.parameters.len() + signature.results.len()) as u64;
        }
        let spot = self.data.reserve(CONSTANTS, size, 8);
        self.descriptors.all.push((ty, spot));
        self.pending.push(Work::Descriptor(ty));
        *self.descriptors.spots.entry(ty).or_insert(spot)
    }

    /// As much of a descriptor as allocation and the collector read.
    pub fn light_layout(&mut self, module: &ModuleBuilder, ty: Ty) -> Spot {
        let ty = self.types.underlying(ty);
        self.descriptors
            .light_layouts
            .get(&ty)
            .copied()
            .unwrap_or_else(|| {
                let spot = self.data.reserve(CONSTANTS, POINTER_MASK + 8, 8);
                self.put_layout(module, spot, ty, true);
                *self.descriptors.light_layouts.entry(ty).or_insert(spot)
            })
    }

    fn put_layout(&mut self, module: &ModuleBuilder, spot: Spot, ty: Ty, has_mask: bool) {
        let layout = self.types.layout(ty);
        self.data.put_word(spot, layout.size);
        self.data.put_word(spot.after(8), layout.pointer_bytes);
        if has_mask && layout.pointer_count > 0 {
            // `reflect` reads whole words of it.
            let mut mask = vec![0; 8 * layout.pointer_bytes.div_ceil(8 * 64) as usize];
            self.types.for_each_pointer(ty, 0, &mut |offset| {
                mask[offset as usize / 64] |= 1 << (offset / 8 % 8)
            });
            let mask = self.interned(mask);
            self.data.point(module, spot.after(POINTER_MASK), mask);
        }
    }

    fn interned(&mut self, bytes: Vec<u8>) -> Spot {
        *self
            .descriptors
            .bytes
            .entry(bytes)
            .or_insert_with_key(|bytes| self.data.constant_bytes(bytes))
    }

    /// An `abi.Name` that is only a text.
    pub fn text(&mut self, text: &str) -> Spot {
        let mut bytes = vec![0];
        push_counted(&mut bytes, text.as_bytes());
        self.interned(bytes)
    }

    /// It counts as exported if the type's name is, or that of the type that it points to.
    fn type_name(&mut self, ty: Ty) -> Spot {
        let types = self.types;
        let named = match *types.kind(ty) {
            Kind::Pointer(element) if !types.has_name(ty) => element,
            _ => ty,
        };
        let definition = types.definition(named);
        let mut bytes = vec![definition.is_some_and(|it| is_exported(it.name)).into()];
        push_counted(&mut bytes, types.name(ty).as_bytes());
        self.interned(bytes)
    }

    fn package_path(&mut self, package: PackageId) -> Spot {
        self.text(&self.sources.packages[package].path)
    }

    /// A hidden method's name says whose it is, unless that is implied by its type.
    pub fn method_name(&mut self, name: Name, implied: Option<PackageId>) -> Spot {
        let has_path = name.is_hidden && Some(name.package) != implied;
        let mut bytes = vec![u8::from(!name.is_hidden) | u8::from(has_path) << 2];
        push_counted(&mut bytes, name.text.as_bytes());
        if has_path {
            bytes.extend((self.package_path(name.package).offset as u32).to_le_bytes());
        }
        self.interned(bytes)
    }

    fn field_name(&mut self, field: &Field) -> Spot {
        let has_tag = !field.tag.is_empty();
        let mut bytes = vec![
            u8::from(!field.name.is_hidden)
                | u8::from(has_tag) << 1
                | u8::from(field.is_embedded) << 3,
        ];
        push_counted(&mut bytes, field.name.text.as_bytes());
        if has_tag {
            push_counted(&mut bytes, &field.tag);
        }
        self.interned(bytes)
    }

    fn link(&mut self, module: &ModuleBuilder, spot: Spot, ty: Ty) {
        let target = self.descriptor(ty);
        self.data.point(module, spot, target);
    }

    pub fn fill_descriptor(&mut self, module: &mut ModuleBuilder, ty: Ty) {
        let (types, spot, methods) = (
            self.types,
            self.descriptors.spots[&ty],
            self.descriptors.method_sets.remove(&ty),
        );
        let (kind, layout, own) = (types.kind(ty), types.layout(ty), spot.after(COMMON_SIZE));
        let (has_mask, (number, own_size)) =
            (layout.pointer_bytes <= MAX_MASKED, number_and_size(kind));
        self.put_layout(module, spot, ty, has_mask);
        let flags = [
            (IS_UNCOMMON, methods.is_some()),
            (IS_NAMED, types.has_name(ty)),
            (IS_PLAIN, layout.is_plain),
            (HAS_MASK_ON_DEMAND, !has_mask),
            (IS_DIRECT, types.is_pointer_shaped(ty)),
        ];
        let flags = flags.into_iter().filter(|it| it.1).map(|it| it.0).sum();
        self.data.put(
            spot.after(HASH),
            &(ty.number() + 1).wrapping_mul(0x9e37_79b9).to_le_bytes(),
        );
        self.data.put(
            spot.after(FLAGS),
            &[flags, layout.align as u8, layout.align as u8, number],
        );
        if !layout.is_incomparable {
            self.put_algorithm(
                module,
                spot.after(EQUAL),
                ["equalWords", "equalStringsAt", "equalByContext"],
                ty,
            );
        }
        let name = self.type_name(ty);
        self.data.put_offset(spot.after(NAME), name);
        let end = own.after(own_size + if methods.is_some() { UNCOMMON_SIZE } else { 0 });
        match *kind {
            Kind::Pointer(element) | Kind::Slice(element) => self.link(module, own, element),
            Kind::Channel(direction, element) => {
                self.link(module, own, element);
                self.data.put_word(own.after(8), direction as u64);
            }
            Kind::Array(element, length) => {
                self.link(module, own, element);
                self.link(module, own.after(8), types.slice(element));
                self.data.put_word(own.after(16), length);
            }
            Kind::Map(key, element) => self.fill_map(module, own, key, element),
            Kind::Function(ref signature) => self.fill_function(module, [own, end], signature),
            Kind::Struct(ref fields) => self.fill_struct(module, own, fields, &layout.offsets),
            Kind::Interface(ref interface) => self.fill_interface_type(module, own, interface),
            _ => {}
        }
        methods
            .into_iter()
            .for_each(|it| self.fill_uncommon(own.after(own_size), ty, it));
        // `reflect` can make a pointer type, but not its methods.
        let may_have_methods = types.definition(ty).is_some() || matches!(kind, Kind::Struct(_));
        if may_have_methods
            && !self
                .program
                .checker
                .method_set(types.pointer(ty))
                .is_empty()
        {
            self.descriptor(types.pointer(ty));
        }
    }

    /// Points to one of the runtime's functions for a word, for a string, or for the type in its closure.
    fn put_algorithm(
        &mut self,
        module: &mut ModuleBuilder,
        spot: Spot,
        names: [&'static str; 3],
        ty: Ty,
    ) {
        let (layout, is_string) = (self.types.layout(ty), self.types.is(ty, Basic::is_string));
        let closure = if is_string || (layout.is_plain && layout.size == 8 && layout.align == 8) {
            let code = self.runtime_code(module, names[usize::from(is_string)]);
            self.function_value(code)
        } else {
            let (closure, code) = (
                self.data.reserve(CONSTANTS, 16, 8),
                self.runtime_code(module, names[2]),
            );
            self.data.put_address(closure, code.function.into());
            self.link(module, closure.after(8), ty);
            closure
        };
        self.data.point(module, spot, closure);
    }

    fn fill_map(&mut self, module: &mut ModuleBuilder, own: Spot, key: Ty, element: Ty) {
        let types = self.types;
        let structure = |members: [Ty; 2]| {
            let field = |(ty, text)| Field {
                name: Name::new(text, 0),
                ty,
                is_embedded: false,
                tag: Vec::new(),
            };
            types.intern(Kind::Struct(
                members
                    .into_iter()
                    .zip(["First", "Second"])
                    .map(field)
                    .collect(),
            ))
        };
        let is_indirect = |ty| types.size(ty) > MAX_IN_SLOT;
        let slot = structure([key, element].map(|it| {
            if is_indirect(it) {
                types.pointer(it)
            } else {
                it
            }
        }));
        let group = structure([Ty::UINT64, types.array(slot, 8)]);
        self.link(module, own, key);
        self.link(module, own.after(8), element);
        let layout = self.light_layout(module, group);
        self.data.point(module, own.after(16), layout);
        self.put_algorithm(
            module,
            own.after(24),
            ["hashWord", "hashString", "hashByContext"],
            key,
        );
        let flags = [
            !types.layout(key).is_plain,
            types.layout(key).holds_interface,
            is_indirect(key),
            is_indirect(element),
        ];
        let flags = flags
            .into_iter()
            .rev()
            .fold(0, |bits, flag| bits << 1 | u64::from(flag));
        for (index, word) in (4..).zip([
            types.size(group),
            types.size(slot),
            types.offset_of(slot, 1),
            flags,
        ]) {
            self.data.put_word(own.after(8 * index), word);
        }
    }

    fn fill_function(
        &mut self,
        module: &ModuleBuilder,
        [own, list]: [Spot; 2],
        signature: &Signature,
    ) {
        let result_count = signature.results.len() as u64 | u64::from(signature.is_variadic) << 15;
        self.data
            .put_word(own, result_count << 16 | signature.parameters.len() as u64);
        for (index, &ty) in (0..).zip(signature.parameters.iter().chain(&signature.results)) {
            self.link(module, list.after(8 * index), ty);
        }
    }

    fn fill_struct(
        &mut self,
        module: &ModuleBuilder,
        own: Spot,
        fields: &[Field],
        offsets: &[u64],
    ) {
        if let Some(hidden) = fields.iter().find(|it| it.name.is_hidden) {
            let path = self.package_path(hidden.name.package);
            self.data.point(module, own, path);
        }
        let first = self.data.reserve(CONSTANTS, 24 * fields.len() as u64, 8);
        self.data
            .put_slice(module, own.after(8), first, fields.len() as u64);
        for ((index, field), &offset) in (0..).zip(fields).zip(offsets) {
            let (entry, name) = (first.after(24 * index), self.field_name(field));
            self.data.point(module, entry, name);
            self.link(module, entry.after(8), field.ty);
            self.data.put_word(entry.after(16), offset);
        }
    }

    fn fill_interface_type(&mut self, module: &ModuleBuilder, own: Spot, interface: &Interface) {
        let first = self
            .data
            .reserve(CONSTANTS, 8 * interface.methods.len() as u64, 4);
        self.data
            .put_slice(module, own.after(8), first, interface.methods.len() as u64);
        for (index, &method) in (0..).zip(&interface.methods) {
            let (name, ty) = (
                self.method_name(method.name, None),
                self.descriptor(method.ty),
            );
            self.data.put_offset(first.after(8 * index), name);
            self.data.put_offset(first.after(8 * index + 4), ty);
            self.methods.asked.insert(method);
        }
    }

    fn fill_uncommon(&mut self, spot: Spot, ty: Ty, methods: Vec<Selector>) {
        let base = self
            .types
            .pointee(ty)
            .filter(|_| !self.types.has_name(ty))
            .unwrap_or(ty);
        let package = self.types.definition(base).and_then(|it| it.package);
        if let Some(package) = package.or((ty == Ty::UNSAFE_POINTER).then_some(UNSAFE)) {
            let path = self.package_path(package);
            self.data.put_offset(spot, path);
        }
        let (count, exported_count) = (
            methods.len() as u64,
            methods.iter().filter(|it| !it.name.is_hidden).count() as u64,
        );
        let first = self.add_methods(ty, methods, package);
        self.data.put_word(
            spot.after(4),
            (first.offset - spot.offset) << 32 | exported_count << 16 | count,
        );
    }

    /// Lets `reflect` go from each type to its pointer type, if the program has that.
    pub fn link_pointer_types(&mut self) {
        for &(ty, spot) in &self.descriptors.all {
            if let Kind::Pointer(target) = self.types.own_kind(ty)
                && let Some(target) = self.descriptors.spots.get(target)
            {
                self.data.put_offset(target.after(POINTER_TO_THIS), spot);
            }
        }
    }
}
