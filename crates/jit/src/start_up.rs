//! The code that runs before a module's functions and after them, and the order in which it does.

use crate::error::{Fault, shown};
use crate::module::Image;
use crate::system;
use lindworm_code::{Code, Section, SectionKind};
use rustc_hash::FxHashSet;
use std::ffi::{c_char, c_int};
use std::sync::atomic::Ordering;
use std::{mem, ptr};

/// The type of `main`. The C library passes constructors the same arguments.
pub type Entry =
    unsafe extern "C-unwind" fn(c_int, *const *mut c_char, *const *mut c_char) -> c_int;

/// The addresses of the code that runs when a module is initialized.
#[derive(Default)]
pub struct StartUp {
    /// Each ifunc's resolver, and the pointer that takes its answer.
    pub resolvers: Vec<(usize, usize)>,
    constructors: Vec<usize>,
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

impl Image {
    /// Whether all the start-up code has run that this module's functions may depend on.
    pub fn check_readiness(&self) -> bool {
        let has_run =
            |image: &&Image| !image.start_up.is_needed() || image.initialized.is_completed();
        let unchecked = self.not_known_to_be_ready();
        let is_ready = unchecked.iter().all(has_run);
        for image in unchecked.iter().filter(|_| is_ready) {
            image.is_ready.store(true, Ordering::Release);
        }
        is_ready
    }

    /// Those among this module and all that it uses, each after its own dependencies.
    fn not_known_to_be_ready(&self) -> Vec<&Image> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        let mut pending = vec![(self, false)];
        while let Some((image, is_finished)) = pending.pop() {
            if is_finished {
                found.push(image);
            } else if !image.is_ready.load(Ordering::Acquire) && seen.insert(ptr::from_ref(image)) {
                pending.push((image, true));
                pending.extend(image.dependencies.iter().rev().map(|it| (&**it, false)));
            }
        }
        found
    }

    /// Starts the modules that this one waits for, and then itself.
    ///
    /// # Safety
    ///
    /// The start-up code must be sound, and the arguments must last as long as the modules.
    pub unsafe fn initialize(&self, count: c_int, vector: *const *mut c_char) {
        for image in self.not_known_to_be_ready() {
            // SAFETY: The caller vouches for them all.
            unsafe { image.initialize_alone(count, vector) };
            image.is_ready.store(true, Ordering::Release);
        }
    }

    /// # Safety
    ///
    /// As for [`Image::initialize`].
    unsafe fn initialize_alone(&self, count: c_int, vector: *const *mut c_char) {
        // SAFETY: The caller vouches for the code. Each pointer is in the module's own data.
        self.initialized.call_once(|| unsafe {
            for &(resolver, pointer) in &self.start_up.resolvers {
                *(pointer as *mut usize) = resolve(resolver);
            }
            // Registered first, so they run after the handlers that the program registers.
            if let Some(handle) = &self.handle {
                for &destructor in &self.start_up.destructors {
                    handle.at_exit(destructor);
                }
            }
            for &constructor in &self.start_up.constructors {
                mem::transmute::<usize, Entry>(constructor)(count, vector, system::environment());
            }
        });
    }
}

/// Calls an ifunc's resolver with the arguments of AArch64's ABI. One for x86-64 takes none.
///
/// # Safety
///
/// The address must be that of a sound resolver.
unsafe fn resolve(resolver: usize) -> usize {
    /// `_IFUNC_ARG_HWCAP`: the second argument is there.
    const HAS_RECORD: u64 = 1 << 62;
    let [first, second] = system::capabilities();
    // SAFETY: The caller vouches for the resolver.
    unsafe {
        let record = [size_of::<[u64; 3]>() as u64, first, second];
        let resolver =
            mem::transmute::<usize, unsafe extern "C" fn(u64, &[u64; 3]) -> usize>(resolver);
        resolver(first | HAS_RECORD, &record)
    }
}
