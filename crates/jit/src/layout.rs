//! Places a module's sections in its blocks of memory.

use crate::memory::Request;
use crate::unwinder;
use lindworm_code::{Code, Section, SectionKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Block {
    /// Instructions and whatever else is never written.
    Code,
    /// Variables.
    Data,
    /// What each thread has a copy of.
    Thread,
}

#[derive(Clone, Copy)]
pub struct Spot {
    pub block: Block,
    pub offset: usize,
}

pub struct Layout {
    pub code: Request,
    pub data: Request,
    pub thread: Request,
    pub sections: Vec<Spot>,
    /// Where the first values of the thread-locals lie in the code block.
    pub thread_image: usize,
    pub thread_image_size: usize,
}

/// A section's name, if `__start_NAME` and `__stop_NAME` can refer to it.
pub fn set_name<'a>(code: &'a Code, section: &Section) -> Option<&'a [u8]> {
    Some(code.name(section.stated_name()?)).filter(|name| !name.starts_with(b"."))
}

impl Layout {
    pub fn new(code: &Code) -> Layout {
        let sections = code.sections();
        let unplaced = Spot {
            block: Block::Code,
            offset: 0,
        };
        let mut layout = Layout {
            code: Request::EMPTY,
            data: Request::EMPTY,
            thread: Request::EMPTY,
            sections: vec![unplaced; sections.len()],
            thread_image: 0,
            thread_image_size: 0,
        };
        // Zeros go last, where a huge array puts nothing else out of reach. Sections of
        // one set go together.
        let is_loaded = |&index: &usize| sections[index].kind != SectionKind::Debug;
        let mut order: Vec<usize> = (0..sections.len()).filter(is_loaded).collect();
        order.sort_by_key(|&index| {
            let section = &sections[index];
            (section.kind.is_zeros(), set_name(code, section))
        });
        for index in order {
            layout.sections[index] = layout.place(code, &sections[index]);
        }
        layout.thread_image = layout.code.place(layout.thread_image_size as u64, 1);
        layout
    }

    fn place(&mut self, code: &Code, section: &Section) -> Spot {
        let (block, request) = match section.kind {
            SectionKind::Data | SectionKind::Zeros => (Block::Data, &mut self.data),
            // Constants and variables may be members of one set.
            SectionKind::ReadOnly | SectionKind::Relocated if set_name(code, section).is_some() => {
                (Block::Data, &mut self.data)
            }
            kind if kind.is_thread_local() => (Block::Thread, &mut self.thread),
            _ => (Block::Code, &mut self.code),
        };
        let offset = request.place(section.size, section.alignment);
        match section.kind {
            SectionKind::Unwind => _ = request.place(unwinder::TERMINATOR_SIZE, 1),
            SectionKind::ThreadData => self.thread_image_size = request.size,
            _ => {}
        }
        Spot { block, offset }
    }
}
