//! Loads one module: resolves its symbols, writes it, and makes it known.

mod check;
mod resolve;
mod write;

use std::sync::atomic::Ordering;
use std::sync::{Arc, Once, Weak};

use lindworm_code::{Binding, Code, Place};
use lindworm_ir::Sort;
use lindworm_target::Target;
use lindworm_target::host::{Listing, Owner};

use crate::error::{Fault, shown};
use crate::memory::{CODE, Memory};
use crate::module::{Defined, Directory, Image};
use crate::system::{self, DebugObject, Frames, Placed, Writing};
use crate::{LoadedModule, Names, Shared};
use resolve::{Holdings, Meaning};
use write::{Link, Writer};

pub fn load(
    linker: &Arc<Shared>,
    mut code: Code,
    ties: &[Arc<dyn Owner>],
    names: Names,
) -> Result<LoadedModule, Fault> {
    if Target::host() != Some(code.target()) {
        return Err(Fault::WrongArchitecture);
    }
    if let Some(group) = code.choosy_group() {
        return Err(Fault::Selection(
            shown(code.name(group.name)),
            group.selection.keyword(),
        ));
    }
    system::encode_frames(&mut code)?;
    let code = &code;
    let mut holdings = Holdings::default();
    holdings
        .dependencies
        .extend(ties.iter().cloned().map(Image::of));
    let meanings = resolve::resolve(linker, code, &mut holdings)?;
    let is_debugged = linker.tell_debugger.load(Ordering::Relaxed);
    let writing = Writing::start();
    let mut writer = Writer::new(code, &meanings, &linker.pool, is_debugged)?;
    writer.write(&mut holdings)?;
    #[allow(
        clippy::drop_non_drop,
        reason = "only some systems have something to undo"
    )]
    drop(writing);
    if !writer.start_up.destructors.is_empty() {
        holdings.handle.get_or_insert_default();
    }

    if linker.write_perf_map.load(Ordering::Relaxed) {
        let links = writer.links.iter().zip(&meanings);
        let own =
            links.map(|(link, meaning)| matches!(meaning, Meaning::Own).then_some(link.address));
        system::append_to_perf_map(code, own)?;
    }
    let sections = code.sections();
    let addresses = Vec::from_iter((0..sections.len()).map(|index| writer.section_address(index)));
    let stack_maps = code.stack_maps().map(|section| {
        let start = writer.section_address(section.index());
        start..start + sections[section.index()].bytes.len()
    });
    let directory = directory(code, &meanings, &writer.links, names != Names::Unlisted);
    let ranges = writer.draft.ranges();
    let is_ready = !writer.start_up.is_needed()
        && holdings
            .dependencies
            .iter()
            .all(|it| it.is_ready.load(Ordering::Acquire));
    let memory = writer.draft.seal().map_err(Fault::Memory)?;
    let placed = Placed {
        code,
        sections: &addresses,
        base: ranges[CODE].start,
        is_shared: matches!(memory, Memory::Shared(..)),
    };
    // SAFETY: The records are lindworm's, or the assembler's and checked. The layout puts a
    // terminator after them, and the image drops the registration before the memory.
    let frames = unsafe { Frames::register(&placed) };
    let debug_object = is_debugged.then(|| DebugObject::of(&placed)).transpose()?;
    Ok(LoadedModule(Arc::new_cyclic(|image: &Weak<Image>| {
        let owner: Weak<dyn Owner> = image.clone();
        if let Some(handle) = &holdings.handle {
            handle.image.get_or_init(|| image.clone());
        }
        Image {
            linker: Arc::clone(linker),
            names,
            serial: linker.table(names).add_module(image, directory.exports()),
            directory,
            start_up: writer.start_up,
            stack_maps,
            code: ranges[CODE].clone(),
            farewells: Default::default(),
            initialized: Once::new(),
            is_ready: is_ready.into(),
            handle: holdings.handle,
            _debug_object: debug_object,
            _frames: frames,
            _thread_locals: holdings.thread_locals,
            _listing: Listing::new(&ranges, &owner),
            _memory: memory,
            dependencies: holdings.dependencies,
        }
    })))
}

fn directory(code: &Code, meanings: &[Meaning], links: &[Link], exports: bool) -> Directory {
    let mut symbols = Vec::new();
    for (index, symbol) in code.symbols().iter().enumerate() {
        if symbol.place != Place::Undefined && symbol.binding != Binding::Private {
            let start = symbol.name.offset() as usize;
            symbols.push(Defined {
                name: start..start + code.name(symbol.name).len(),
                kind: symbol.kind,
                address: links[index].address,
                size: symbol.size,
                interface: code.interface(index).cloned(),
                is_exported: exports
                    && !symbol.binding.is_local()
                    && matches!(meanings[index], Meaning::Own),
            });
        }
    }
    symbols.order_by_key(|symbol| &code.names()[symbol.name.clone()]);
    Directory {
        names: code.names().into(),
        symbols,
    }
}
