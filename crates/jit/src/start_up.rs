//! The code that runs before a module's functions and after them, and the order in which it does.

use lindworm_code::{Code, Section, SectionKind};

use crate::error::{Fault, shown};

/// The addresses of the code that runs when a module is initialized.
#[derive(Default)]
pub struct StartUp {
    /// Each ifunc's resolver, and the pointer that takes its answer.
    pub resolvers: Vec<(usize, usize)>,
    pub constructors: Vec<usize>,
    /// In the opposite order to that in which they run.
    pub destructors: Vec<usize>,
}

/// A section that lists constructors or destructors.
#[derive(Clone, Copy)]
pub struct List {
    /// Its priority. Having none comes before all.
    pub rank: Option<u32>,
    destroys: bool,
    /// Whether it is in the older form, which lists them the other way round.
    is_reversed: bool,
}

impl List {
    pub fn of(code: &Code, section: &Section) -> Result<Option<List>, Fault> {
        const LAST: u32 = SectionKind::DEFAULT_PRIORITY;
        let name = section.stated_name().map_or(&[][..], |it| code.name(it));
        let older = |stem: &[u8]| match name.strip_prefix(stem)? {
            [] => Some(LAST),
            [b'.', digits @ ..] => LAST.checked_sub(str::from_utf8(digits).ok()?.parse().ok()?),
            _ => None,
        };
        let (rank, destroys, is_reversed) = match section.kind {
            SectionKind::Constructors(priority) => (Some(priority), false, false),
            SectionKind::Destructors(priority) => (Some(priority), true, false),
            _ if name == b".preinit_array" => (None, false, false),
            _ if name.starts_with(b".CRT$XC") || name.starts_with(b"__DATA,__mod_init_func") => {
                (Some(LAST), false, false)
            }
            _ if let Some(priority) = older(b".ctors") => (Some(priority), false, true),
            _ if let Some(priority) = older(b".dtors") => (Some(priority), true, true),
            _ if matches!(name, b".init" | b".fini") && section.size > 0 => {
                return Err(Fault::StartUpCode(shown(name)));
            }
            _ => return Ok(None),
        };
        Ok(Some(List {
            rank,
            destroys,
            is_reversed,
        }))
    }
}

impl StartUp {
    pub fn add(&mut self, list: List, pointers: &[u8]) {
        let pointers = pointers.as_chunks().0.iter();
        let mut functions: Vec<_> = pointers.map(|&it| usize::from_le_bytes(it)).collect();
        // These mark the ends of a list.
        functions.retain(|&address| address != 0 && address != usize::MAX);
        if list.is_reversed {
            functions.reverse();
        }
        match list.destroys {
            true => self.destructors.extend(functions),
            false => self.constructors.extend(functions),
        }
    }

    /// Whether there is any. Destructors count, as they would otherwise never run.
    pub fn is_needed(&self) -> bool {
        !(self.resolvers.is_empty() && self.constructors.is_empty() && self.destructors.is_empty())
    }
}
