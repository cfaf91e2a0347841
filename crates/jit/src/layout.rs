//! Places a module's sections in its blocks of memory.

use crate::memory::{Blocks, CODE, CONSTANTS, DATA, Request};

use lindworm_code::{Code, Section, SectionKind};
use lindworm_ir::Sort;

/// The zero word that ends the unwind records.
const TERMINATOR_SIZE: u64 = 4;

#[derive(Clone, Copy)]
pub struct Spot {
    /// For a thread-local section, these two give the place of its first values.
    pub block: usize,
    pub offset: usize,
}

pub struct Layout {
    pub blocks: Blocks<Request>,
    /// What each thread has a copy of.
    pub thread: Request,
    pub sections: Vec<Spot>,
    /// Where the first values of the thread-locals lie among the constants.
    pub thread_image: usize,
    pub thread_image_size: usize,
}

/// A section's name, if `__start_NAME` and `__stop_NAME` can refer to it.
pub fn set_name<'a>(code: &'a Code, section: &Section) -> Option<&'a [u8]> {
    Some(code.name(section.stated_name()?)).filter(|name| !name.starts_with(b"."))
}

fn block_for(section: &Section) -> usize {
    match section.kind {
        SectionKind::Text => CODE,
        SectionKind::Data | SectionKind::Zeros => DATA,
        _ => CONSTANTS,
    }
}

impl Layout {
    pub fn new(code: &Code) -> Layout {
        let sections = code.sections();
        let unplaced = Spot {
            block: CONSTANTS,
            offset: 0,
        };
        let mut layout = Layout {
            blocks: [Request::EMPTY; 3],
            thread: Request::EMPTY,
            sections: vec![unplaced; sections.len()],
            thread_image: 0,
            thread_image_size: 0,
        };
        // Zeros go last, where a huge array puts nothing else out of reach. Sections of
        // one set go together.
        let is_loaded = |&index: &usize| sections[index].kind != SectionKind::Debug;
        let mut order: Vec<usize> = (0..sections.len()).filter(is_loaded).collect();
        let key = |&index: &usize| {
            (
                sections[index].kind.is_zeros(),
                set_name(code, &sections[index]),
            )
        };
        order.order_by_key(key);
        for members in order.chunk_by(|a, b| key(a).1.is_some() && key(a) == key(b)) {
            // As a linker does, a set's constants get the rights of its other members.
            let blocks = members.iter().map(|&index| block_for(&sections[index]));
            let shared = blocks.filter(|&block| block != CONSTANTS).max();
            for &index in members {
                let block = match block_for(&sections[index]) {
                    CONSTANTS => shared.unwrap_or(CONSTANTS),
                    own => own,
                };
                layout.sections[index] = layout.place(&sections[index], block);
            }
        }
        layout.thread_image = layout.blocks[CONSTANTS].place(layout.thread_image_size as u64, 1);
        for (spot, section) in layout.sections.iter_mut().zip(sections) {
            if section.kind.is_thread_local() {
                (spot.block, spot.offset) = (CONSTANTS, layout.thread_image + spot.offset);
            }
        }
        layout
    }

    fn place(&mut self, section: &Section, block: usize) -> Spot {
        let request = match section.kind.is_thread_local() {
            true => &mut self.thread,
            false => &mut self.blocks[block],
        };
        let offset = request.place(section.size, section.alignment);
        match section.kind {
            SectionKind::Unwind => _ = request.place(TERMINATOR_SIZE, 1),
            SectionKind::ThreadData => self.thread_image_size = request.size,
            _ => {}
        }
        Spot { block, offset }
    }
}
