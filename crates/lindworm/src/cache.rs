//! Keeping the JIT's code in files.
//!
//! A cached object is an ELF object, which tools can read, and after it: the code in the JIT's own
//! form, the length of the ELF part, a hash of the version and processor, [`MARK`], and a hash of
//! everything before.

use lindworm_code::Code;
use lindworm_ir::AttributeSet;
use lindworm_ir::public::public_error;
use lindworm_target::{Compilation, Processor, Target, host};

use crate::{Compiled, Error, Jit, LoadedModule, Options, Result};

const MARK: u64 = u64::from_le_bytes(*b"lindworm");

/// 64-bit FNV-1a, which is the same for every build of the program.
fn hash(bytes: &[u8]) -> u64 {
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, step)
}

/// Stands for this version, this system and the instructions that this processor has.
fn origin() -> u64 {
    let compilation = Compilation {
        family: Target::host().map(|it| it.architecture.family()),
        processor: Processor {
            is_host: true,
            ..Processor::default()
        },
    };
    let machine = compilation.machine(&Default::default(), AttributeSet::EMPTY);
    hash(format!("{} {} {machine:?}", env!("CARGO_PKG_VERSION"), host::TRIPLE).as_bytes())
}

impl Options {
    /// Letters and digits for the key of a cache. They change with lindworm's version, with this
    /// machine's instructions, and with each option that changes code. The module is not in them.
    pub fn fingerprint(&self) -> String {
        let (target, rest) = (&self.target, &self.rest);
        let choices = (
            origin(),
            target,
            rest.level,
            &rest.processor,
            rest.function_sections,
        );
        format!("{:016x}", hash(format!("{choices:?}").as_bytes()))
    }
}

impl Compiled {
    /// The code as an object for [`Jit::add_object`]. It must hold no address in this process.
    pub fn to_object(&self) -> Result<Vec<u8>> {
        self.ties.check_none().map_err(public_error)?;
        let mut bytes = lindworm_elf::write(self.code.clone()).map_err(public_error)?;
        let start = bytes.len() as u64;
        self.code.clone().save(&mut bytes);
        bytes.extend([start, origin(), MARK].map(u64::to_le_bytes).as_flattened());
        bytes.extend(hash(&bytes).to_le_bytes());
        Ok(bytes)
    }
}

impl Jit {
    /// Links what [`Compiled::to_object`] wrote, as [`add`](Self::add) would link its module.
    ///
    /// Any other object is an error, and so is one that is damaged, that another version wrote,
    /// or that comes from a processor with other instructions.
    ///
    /// ```
    /// use lindworm::{Jit, Level, Module, Options};
    ///
    /// let (jit, module) = (Jit::new(), Module::read("define i32 @one() { ret i32 1 }")?);
    /// let object = jit.compile(&module, &Options::new().level(Level::O2))?.to_object()?;
    /// let loaded = unsafe { jit.add_object(&object) }?;
    /// assert_eq!(unsafe { loaded.routine::<unsafe extern "C" fn() -> i32>("one")?() }, 1);
    /// # Ok::<(), lindworm::Error>(())
    /// ```
    ///
    /// # Safety
    ///
    /// The checks find accidents, not forgeries, and the whole process comes to trust the object's
    /// unwind tables. Nobody may have altered it on purpose.
    pub unsafe fn add_object(&self, object: &[u8]) -> Result<LoadedModule> {
        self.linker.load(read(object).map_err(Error::new)?)
    }
}

fn read(object: &[u8]) -> Result<Code, &'static str> {
    const FOREIGN: &str = "this is not a whole object from `Compiled::to_object`";
    const DAMAGED: &str = "the object is damaged";
    let (body, trailer) = object.split_last_chunk::<32>().ok_or(FOREIGN)?;
    let field = |index: usize| u64::from_le_bytes(trailer.as_chunks().0[index]);
    let [start, made_by, mark, checksum] = std::array::from_fn(field);
    if mark != MARK {
        return Err(FOREIGN);
    }
    if checksum != hash(&object[..object.len() - size_of_val(&checksum)]) {
        return Err(DAMAGED);
    }
    let target = Target::host().filter(|_| made_by == origin());
    let target = target
        .ok_or("the object is from another version of lindworm, or another kind of processor")?;
    let saved = body.get(start as usize..);
    saved
        .and_then(|it| Code::restore(target, it))
        .ok_or(DAMAGED)
}

#[cfg(all(test, feature = "formats"))]
mod tests {
    use super::*;

    fn compiled() -> Compiled {
        let text = include_str!("../../../examples/hello.ll");
        Jit::new()
            .compile(&crate::Module::read(text).unwrap(), &Options::new())
            .unwrap()
    }

    #[test]
    fn sections_and_symbols_come_back_as_they_were() {
        let mut compiled = compiled();
        let restored = read(&compiled.to_object().unwrap()).unwrap();
        compiled.code.encode_frames();
        assert_eq!(restored.sections(), compiled.code.sections());
        assert_eq!(restored.symbols(), compiled.code.symbols());
    }

    #[test]
    fn a_sound_object_from_elsewhere_is_refused() {
        let mut object = compiled().to_object().unwrap();
        let end = object.len() - 8;
        object[end - 16] ^= 1;
        object.truncate(end);
        object.extend(hash(&object).to_le_bytes());
        assert!(read(&object).unwrap_err().contains("another version"));
    }
}
