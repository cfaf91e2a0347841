//! The type table.

use lindworm_ir::verify::{check_compound_type, check_nesting};
use lindworm_ir::{Result, TargetType, Type, Types, VectorType};
use rustc_hash::{FxHashMap, FxHashSet};

use super::legacy::TypedPointers;
use super::tables::{check_name, int_type, pointer_type, unknown};
use crate::codes::{SIMPLE_TYPES, ty};
use crate::stream::{Block, Fields, Record};
use crate::{damaged, invalid};

struct TypeReader<'a> {
    types: &'a mut Types,
    table: Vec<Type>,
    /// The structs that have been used ahead of their records.
    awaited: FxHashMap<u64, Type>,
    /// The name for the next struct or target type.
    name: Vec<u8>,
    names_taken: FxHashSet<Vec<u8>>,
    parts: Vec<Type>,
}

/// Reads the types, by number.
pub fn read_types(
    types: &mut Types,
    mut block: Block<'_>,
    record: &mut Record,
) -> Result<(Vec<Type>, TypedPointers)> {
    let mut typed_pointers = TypedPointers::default();
    let mut reader = TypeReader {
        types,
        table: Vec::new(),
        awaited: FxHashMap::default(),
        name: Vec::new(),
        names_taken: FxHashSet::default(),
        parts: Vec::new(),
    };
    while let Some(code) = block.next_record(record)? {
        match code {
            ty::COUNT => {}
            ty::NAME => reader.name = record.fields().bytes().collect(),
            _ => {
                let ty = reader.read_type(code, record.fields())?;
                typed_pointers.note(reader.table.len(), code, record.numbers());
                reader.table.push(ty);
            }
        }
    }
    if !reader.awaited.is_empty() {
        return Err(unknown("type"));
    }
    let table = reader.table;
    check_nesting(types, &table).map_err(|(_, error)| invalid(&error))?;
    for &ty in &table {
        check_compound_type(types, ty).map_err(|error| invalid(&error))?;
    }
    Ok((table, typed_pointers))
}

impl TypeReader<'_> {
    /// The type with this number. Only a named struct may come later.
    fn part(&mut self, number: u64) -> Type {
        let await_it = || self.types.identified_struct(b"");
        match self.table.get(number as usize) {
            Some(&ty) => ty,
            None => *self.awaited.entry(number).or_insert_with(await_it),
        }
    }

    fn read_parts(&mut self, fields: Fields<'_>) {
        self.parts.clear();
        for &number in fields.0 {
            let part = self.part(number);
            self.parts.push(part);
        }
    }

    fn named_struct(&mut self) -> Result<Type> {
        let name = std::mem::take(&mut self.name);
        check_name(&name)?;
        let ty = match self.awaited.remove(&(self.table.len() as u64)) {
            Some(ty) => {
                self.types.rename_struct(ty, &name);
                ty
            }
            None => self.types.identified_struct(&name),
        };
        if !name.is_empty() && !self.names_taken.insert(name) {
            return Err(damaged("two structs have one name"));
        }
        Ok(ty)
    }

    fn read_type(&mut self, code: u32, mut fields: Fields<'_>) -> Result<Type> {
        Ok(match code {
            ty::INTEGER => int_type(fields.next()?)?,
            ty::POINTER => pointer_type(fields.next()?)?,
            ty::TYPED_POINTER => {
                fields.next()?;
                pointer_type(fields.or_zero())?
            }
            ty::MMX => self.types.vector(Type::I64, 1),
            ty::ARRAY => {
                let (length, element) = (fields.next()?, self.part(fields.next()?));
                self.types.array(element, length)
            }
            ty::VECTOR => {
                let vector = VectorType {
                    lanes: u32::try_from(fields.next()?).map_err(|_| unknown("vector length"))?,
                    element: self.part(fields.next()?),
                    scalable: fields.or_zero() != 0,
                };
                if vector.element.is_vector() {
                    return Err(damaged("a vector holds vectors"));
                }
                self.types.vector_of(vector)
            }
            ty::FUNCTION => {
                let (variadic, result) = (fields.next()? != 0, self.part(fields.next()?));
                self.read_parts(fields);
                self.types.function(result, &self.parts, variadic)
            }
            ty::LITERAL_STRUCT => {
                let packed = fields.next()? != 0;
                self.read_parts(fields);
                self.types.literal_struct(&self.parts, packed)
            }
            ty::NAMED_STRUCT => {
                let packed = fields.next()? != 0;
                self.read_parts(fields);
                let ty = self.named_struct()?;
                self.types.set_fields(ty, &self.parts, packed);
                ty
            }
            ty::OPAQUE => self.named_struct()?,
            ty::TARGET => {
                self.read_parts(fields.counted()?);
                self.types.target(&TargetType {
                    name: std::mem::take(&mut self.name).into(),
                    types: self.parts[..].into(),
                    integers: fields.0.iter().map(|&number| number as u32).collect(),
                })
            }
            _ => {
                let simple = SIMPLE_TYPES.iter().find(|simple| simple.0 == code);
                simple.ok_or_else(|| unknown("kind of type"))?.1
            }
        })
    }
}
