//! How each type lies in memory, in leaves, in a C signature, and before the collector.

use std::ops::Range;
use std::rc::Rc;

use lindworm::{CSignature, CType, Type};

use super::Unit;
use crate::runtime::layout;
use crate::types::{Basic, Kind, Ty};

const MAX_LEAVES: usize = 10;
/// The most bytes that one value may take on the stack.
const MAX_ON_STACK: u64 = 1 << 16;
/// The same if it holds pointers, each of which adds to every stack map.
const MAX_ROOTS_ON_STACK: u64 = 512;

pub struct Shape {
    pub c_type: CType,
    pub size: u64,
    pub has_pointers: bool,
    /// The offset and type of each leaf, if it is flat.
    pub leaves: Option<Vec<(u64, Type)>>,
    /// For each field of a flat struct, its leaves.
    pub field_leaves: Vec<Range<usize>>,
    /// Whether it is passed as a C struct. Otherwise each leaf is an argument.
    pub is_aggregate: bool,
}

impl Shape {
    /// Whether it lives in the heap, and is passed as a pointer to a copy.
    pub fn is_huge(&self) -> bool {
        self.size
            > if self.has_pointers {
                MAX_ROOTS_ON_STACK
            } else {
                MAX_ON_STACK
            }
    }

    pub fn offset(&self, field: usize) -> u64 {
        self.c_type.field(field).expect("the field exists").0
    }

    pub fn leaves(&self) -> &[(u64, Type)] {
        self.leaves.as_deref().unwrap_or_default()
    }

    fn of_scalars(scalars: &[(CType, Type)]) -> Self {
        let c_type = match scalars {
            [only] => only.0.clone(),
            _ => CType::structure(&Vec::from_iter(scalars.iter().map(|it| it.0.clone()))),
        };
        let leaves = (0..)
            .zip(scalars)
            .map(|(index, it)| (index * it.0.size(), it.1));
        Self {
            size: c_type.size(),
            c_type,
            has_pointers: scalars.iter().any(|it| it.1 == Type::MANAGED),
            leaves: Some(leaves.collect()),
            field_leaves: Vec::new(),
            is_aggregate: false,
        }
    }

    fn of_fields(fields: &[Rc<Self>]) -> Self {
        let c_type = CType::structure(&Vec::from_iter(fields.iter().map(|it| it.c_type.clone())));
        let (mut leaves, mut field_leaves) = (Vec::new(), Vec::new());
        for (index, field) in fields.iter().enumerate() {
            let (start, base) = (leaves.len(), c_type.field(index).map_or(0, |it| it.0));
            leaves.extend(
                field
                    .leaves()
                    .iter()
                    .map(|&(offset, ty)| (base + offset, ty)),
            );
            field_leaves.push(start..leaves.len());
        }
        let is_flat = leaves.len() <= MAX_LEAVES && fields.iter().all(|it| it.leaves.is_some());
        Self {
            size: c_type.size(),
            has_pointers: fields.iter().any(|it| it.has_pointers),
            is_aggregate: c_type.size() > 0,
            leaves: is_flat.then_some(leaves),
            c_type,
            field_leaves,
        }
    }
}

const POINTER: (CType, Type) = (CType::MANAGED, Type::MANAGED);
const WORD: (CType, Type) = (CType::I64, Type::I64);
const SINGLE: (CType, Type) = (CType::FLOAT, Type::FLOAT);
const DOUBLE: (CType, Type) = (CType::DOUBLE, Type::DOUBLE);

fn scalars_of(basic: Basic) -> Vec<(CType, Type)> {
    match basic {
        Basic::Bool | Basic::UntypedBool => vec![(CType::BOOL, Type::I1)],
        Basic::Int8 => vec![(CType::I8, Type::I8)],
        Basic::Int16 => vec![(CType::I16, Type::I16)],
        Basic::Int32 => vec![(CType::I32, Type::I32)],
        Basic::Uint8 => vec![(CType::U8, Type::I8)],
        Basic::Uint16 => vec![(CType::U16, Type::I16)],
        Basic::Uint32 => vec![(CType::U32, Type::I32)],
        Basic::Int | Basic::Int64 => vec![WORD],
        Basic::Uint | Basic::Uint64 | Basic::Uintptr => vec![(CType::U64, Type::I64)],
        Basic::Float32 => vec![SINGLE],
        Basic::Float64 => vec![DOUBLE],
        Basic::Complex64 => vec![SINGLE, SINGLE],
        Basic::Complex128 => vec![DOUBLE, DOUBLE],
        Basic::String => vec![POINTER, WORD],
        Basic::RawPointer => vec![POINTER],
        Basic::StackPointer => vec![(CType::PTR, Type::PTR)],
        _ => unreachable!("the checker has given each value a type"),
    }
}

impl Unit<'_> {
    pub fn shape(&mut self, ty: Ty) -> Rc<Shape> {
        if let Some(shape) = self.shapes.get(&ty) {
            return shape.clone();
        }
        let shape = match *self.types.kind(ty) {
            Kind::Basic(basic) => Shape::of_scalars(&scalars_of(basic)),
            Kind::Slice(_) => Shape::of_scalars(&[POINTER, WORD, WORD]),
            Kind::Interface(_) => Shape::of_scalars(&[(CType::PTR, Type::PTR), POINTER]),
            Kind::Struct(_) | Kind::Tuple(_) => Shape::of_fields(&Vec::from_iter(
                self.types.members(ty).into_iter().map(|it| self.shape(it)),
            )),
            Kind::Array(element, length) => {
                let element = self.shape(element);
                let size = element.size.saturating_mul(length);
                Shape {
                    c_type: CType::array(&element.c_type, if size == 0 { 0 } else { length }),
                    size,
                    has_pointers: element.has_pointers && size > 0,
                    leaves: (size == 0).then(Vec::new),
                    field_leaves: Vec::new(),
                    is_aggregate: size > 0,
                }
            }
            _ => Shape::of_scalars(&[POINTER]),
        };
        self.shapes.entry(ty).or_insert(shape.into()).clone()
    }

    /// The C function that a Go function is. A closure takes itself as its static chain.
    pub fn signature(&mut self, is_closure: bool, parameters: &[Ty], result: Ty) -> CSignature {
        let mut list = Vec::from_iter(is_closure.then_some(CType::MANAGED));
        for &ty in parameters {
            let shape = self.shape(ty);
            match shape.leaves().len() {
                _ if shape.is_huge() => list.push(CType::MANAGED),
                count if shape.is_aggregate || count == 1 => list.push(shape.c_type.clone()),
                count => list.extend(
                    (0..count)
                        .filter_map(|it| shape.c_type.field(it))
                        .map(|it| it.1.clone()),
                ),
            }
        }
        let result = match self.shape(result) {
            shape if shape.size == 0 => CType::VOID,
            shape if shape.is_huge() => CType::MANAGED,
            shape => shape.c_type.clone(),
        };
        let signature = CSignature::new(result, &list);
        if is_closure {
            signature.with_static_chain()
        } else {
            signature
        }
    }

    /// Adds the numbers of the words that are pointers, for a value at some offset.
    pub fn pointer_words(&mut self, ty: Ty, offset: u64, words: &mut Vec<u32>) {
        let shape = self.shape(ty);
        match *self.types.kind(ty) {
            _ if !shape.has_pointers => {}
            Kind::Array(element, length) => {
                (0..length).for_each(|index| {
                    self.pointer_words(element, offset + index * (shape.size / length), words)
                });
            }
            Kind::Struct(_) | Kind::Tuple(_) => {
                for (index, member) in self.types.members(ty).into_iter().enumerate() {
                    self.pointer_words(member, offset + shape.offset(index), words);
                }
            }
            Kind::Interface(_) => words.push(offset as u32 / 8 + 1),
            _ => words.push(offset as u32 / 8),
        }
    }

    /// What the collector is told of objects that repeat a pattern of `size` bytes.
    pub fn layout(&mut self, size: u64, pointer_words: &[u32]) -> u32 {
        layout::encode((size / 8) as u32, pointer_words, &mut self.layouts)
    }

    /// The layout of any number of values of a type.
    pub fn layout_of(&mut self, mut ty: Ty) -> u32 {
        while let Kind::Array(element, _) = *self.types.kind(ty) {
            ty = element;
        }
        if let Some(&known) = self.known_layouts.get(&ty) {
            return known;
        }
        let (mut words, size) = (Vec::new(), self.shape(ty).size);
        self.pointer_words(ty, 0, &mut words);
        let layout = self.layout(size, &words);
        *self.known_layouts.entry(ty).or_insert(layout)
    }
}
