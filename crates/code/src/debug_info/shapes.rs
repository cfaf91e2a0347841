//! What entries have in common: a tag, and the names and forms of their attributes.
//!
//! Each shape is a shorter one with one more attribute, so an entry finds its next shape by one
//! lookup, and its abbreviation by none.

use gimli::{DwAt, DwForm, DwTag};
use rustc_hash::FxHashMap;

use super::sections::Sections;
use crate::dwarf::push_unsigned;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Shape(u32);

struct Data {
    tag: DwTag,
    /// The last attribute, and the shape without it.
    last: Option<(DwAt, DwForm, Shape)>,
    /// Its abbreviation without children, and with them; zero until it has one.
    codes: [u32; 2],
}

#[derive(Default)]
pub(super) struct Shapes {
    list: Vec<Data>,
    bare: FxHashMap<u16, Shape>,
    /// By a shape, a name and a form; none if the shape has that name.
    longer: FxHashMap<u64, Option<Shape>>,
}

fn push(list: &mut Vec<Data>, tag: DwTag, last: Option<(DwAt, DwForm, Shape)>) -> Shape {
    list.push(Data {
        tag,
        last,
        codes: [0; 2],
    });
    Shape(list.len() as u32 - 1)
}

impl Shapes {
    /// The shape without attributes.
    #[inline]
    pub fn of_tag(&mut self, tag: DwTag) -> Shape {
        *self
            .bare
            .entry(tag.0)
            .or_insert_with(|| push(&mut self.list, tag, None))
    }

    /// The shape with one more attribute, unless it has one of that name.
    #[inline]
    pub fn with(&mut self, shape: Shape, name: DwAt, form: DwForm) -> Option<Shape> {
        let key = u64::from(shape.0) << 32 | u64::from(name.0) << 16 | u64::from(form.0);
        match self.longer.get(&key) {
            Some(&known) => known,
            None => self.add(key, shape, name, form),
        }
    }

    #[cold]
    fn add(&mut self, key: u64, shape: Shape, name: DwAt, form: DwForm) -> Option<Shape> {
        let tag = self.list[shape.0 as usize].tag;
        let longer =
            (!self.has(shape, name)).then(|| push(&mut self.list, tag, Some((name, form, shape))));
        self.longer.insert(key, longer);
        longer
    }

    /// The last one comes first.
    fn attributes(&self, shape: Shape) -> impl Iterator<Item = (DwAt, DwForm)> {
        let last = |shape: Shape| self.list[shape.0 as usize].last;
        std::iter::successors(last(shape), move |it| last(it.2)).map(|(name, form, _)| (name, form))
    }

    pub fn has(&self, shape: Shape, name: DwAt) -> bool {
        self.attributes(shape).any(|it| it.0 == name)
    }

    /// The code of an abbreviation, which is written when it is first asked for.
    #[inline]
    pub fn code(&mut self, shape: Shape, has_children: bool, sections: &mut Sections) -> u32 {
        let (index, which) = (shape.0 as usize, usize::from(has_children));
        if self.list[index].codes[which] == 0 {
            self.list[index].codes[which] =
                sections.add_abbreviation(&self.encode(shape, has_children));
        }
        self.list[index].codes[which]
    }

    #[cold]
    fn encode(&self, shape: Shape, has_children: bool) -> Vec<u8> {
        let mut bytes = Vec::new();
        push_unsigned(&mut bytes, self.list[shape.0 as usize].tag.0.into());
        bytes.push(has_children.into());
        for (name, form) in self.attributes(shape) {
            push_unsigned(&mut bytes, name.0.into());
            bytes.push(form.0 as u8);
        }
        bytes
    }
}
