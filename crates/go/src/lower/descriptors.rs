//! Constant data: strings, boxed constants, and the descriptors of types.

use std::rc::Rc;

use lindworm::{Linkage, ModuleBuilder, Type, Value};

use super::Unit;
use crate::runtime::types::kind;
use crate::types::{Kind, Ty};

/// The words of a descriptor before its methods. The runtime's `Type` has the fields.
pub const HEADER_WORDS: u64 = 13;

fn structure(module: &ModuleBuilder, fields: &[(Type, Value)]) -> (Type, Value) {
    let (types, values): (Vec<_>, Vec<_>) = fields.iter().copied().unzip();
    let ty = module.struct_type(&types);
    (ty, module.aggregate(ty, &values))
}

fn word(module: &ModuleBuilder, value: u64) -> (Type, Value) {
    (Type::I64, module.int(Type::I64, value as i64))
}

impl Unit<'_> {
    /// The address of a string's bytes, as a managed pointer.
    pub fn string(&mut self, module: &mut ModuleBuilder, bytes: &[u8]) -> Value {
        if bytes.is_empty() {
            return module.zero(Type::MANAGED);
        }
        if let Some(&address) = self.strings.get(bytes) {
            return address;
        }
        let global = self.constant(module, "go.string", module.bytes(bytes));
        *self
            .strings
            .entry(Rc::from(bytes))
            .or_insert(module.constant_cast(global, Type::MANAGED))
    }

    /// A constant object with these fields, as a managed pointer.
    pub fn object(&mut self, module: &mut ModuleBuilder, fields: &[(Type, Value)]) -> Value {
        let key = Vec::from_iter(fields.iter().map(|it| it.1));
        if let Some(&address) = self.objects.get(&key) {
            return address;
        }
        let global = self.constant(module, "go.object", structure(module, fields).1);
        *self
            .objects
            .entry(key)
            .or_insert(module.constant_cast(global, Type::MANAGED))
    }

    /// At least this many bytes of zeros that are never written, as a managed pointer.
    pub fn zeros(&mut self, module: &mut ModuleBuilder, size: u64) -> Value {
        let words = size.div_ceil(8).max(8).next_power_of_two();
        if let Some(&address) = self.zeros.get(&words) {
            return address;
        }
        let global = self.constant(
            module,
            "go.zeros",
            module.zero(module.array_type(Type::I64, words)),
        );
        *self
            .zeros
            .entry(words)
            .or_insert(module.constant_cast(global, Type::MANAGED))
    }

    fn method_count(&self, ty: Ty) -> u64 {
        let last = self
            .program
            .method_tables
            .get(&ty)
            .and_then(|table| table.last());
        last.map_or(0, |last| last.0 as u64 + 1)
    }

    /// The address of a type's descriptor, which is also its identity.
    pub fn descriptor(&mut self, module: &mut ModuleBuilder, ty: Ty) -> Value {
        if let Some(&global) = self.descriptors.get(&ty) {
            return global.into();
        }
        let (int, pointer) = (Type::I64, Type::MANAGED);
        let header: [Type; HEADER_WORDS as usize] = [
            int, int, pointer, int, pointer, pointer, int, pointer, int, int, int, int, int,
        ];
        let methods = module.array_type(Type::PTR, self.method_count(ty));
        let shape = module.struct_type(&[module.struct_type(&header), methods]);
        let global = module.declare_global(
            &self.symbol(module, &format!("go.type.{}", self.types.name(ty))),
            shape,
        );
        self.descriptors.insert(ty, global);
        self.undescribed.push(ty);
        global.into()
    }

    fn link(&mut self, module: &mut ModuleBuilder, ty: Option<Ty>) -> (Type, Value) {
        let address = ty.map(|ty| self.descriptor(module, ty));
        (
            Type::MANAGED,
            address.map_or(module.zero(Type::MANAGED), |it| {
                module.constant_cast(it, Type::MANAGED)
            }),
        )
    }

    fn text(&mut self, module: &mut ModuleBuilder, text: &str) -> [(Type, Value); 2] {
        [
            (Type::MANAGED, self.string(module, text.as_bytes())),
            word(module, text.len() as u64),
        ]
    }

    pub fn fill_descriptor(&mut self, module: &mut ModuleBuilder, ty: Ty) {
        let (shape, mut members) = (self.shape(ty), Vec::new());
        let (mut length, mut value_offset, mut layout) = (0, 0, 0);
        let (kind, element, key) = match self.types.kind(ty) {
            Kind::Basic(basic) => (*basic as usize, None, None),
            Kind::Pointer(target) => (kind::POINTER, Some(*target), None),
            Kind::Slice(element) => (kind::SLICE, Some(*element), None),
            Kind::Array(element, count) => {
                length = *count;
                (kind::ARRAY, Some(*element), None)
            }
            Kind::Map(key, element) => {
                let entry = self.map_entry(ty);
                (length, value_offset, layout) =
                    (entry.size, entry.value_offset, self.entry_layout(ty));
                (kind::MAP, Some(*element), Some(*key))
            }
            Kind::Struct(fields) => {
                members.extend(
                    fields
                        .iter()
                        .enumerate()
                        .map(|(index, it)| (&it.name, Some(it.ty), shape.offset(index))),
                );
                (kind::STRUCT, None, None)
            }
            Kind::Interface(methods) => {
                members.extend(
                    methods
                        .iter()
                        .map(|it| (&it.name, None, self.program.selectors[it] as u64)),
                );
                (kind::INTERFACE, None, None)
            }
            _ => (kind::FUNCTION, None, None),
        };
        let mut fields = Vec::new();
        for &(name, ty, place) in &members {
            fields.extend(self.text(module, &name.text));
            fields.extend([
                self.link(module, ty),
                word(module, place),
                word(module, name.package.is_none().into()),
            ]);
        }
        let mut header = vec![word(module, kind as u64), word(module, shape.size)];
        header.extend(self.text(module, &self.types.name(ty)));
        header.extend([
            self.link(module, element),
            self.link(module, key),
            word(module, length),
        ]);
        header.push((
            Type::MANAGED,
            if fields.is_empty() {
                module.zero(Type::MANAGED)
            } else {
                self.object(module, &fields)
            },
        ));
        let count = members.len() as u64;
        header.extend(
            [
                count,
                count,
                value_offset,
                layout.into(),
                self.method_count(ty),
            ]
            .map(|it| word(module, it)),
        );

        let mut methods = vec![module.zero(Type::PTR); self.method_count(ty) as usize];
        for &(selector, function) in self.program.method_tables.get(&ty).into_iter().flatten() {
            methods[selector] = self.function(module, function).into();
        }
        let table = module.array_type(Type::PTR, methods.len() as u64);
        let (_, contents) = structure(
            module,
            &[
                structure(module, &header),
                (table, module.aggregate(table, &methods)),
            ],
        );
        let global = self.descriptors[&ty];
        module.set_initializer(global, contents);
        module.set_linkage(global, Linkage::Private);
        module.set_constant(global);
    }
}
