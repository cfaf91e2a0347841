//! What a function's attributes and its module's flags ask of the generated code.
//!
//! The driver has refused what is not read here and would matter. `docs/support.md` has the lists.

use lindworm_code::{flag_number, flag_text, is_flag_set};
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::{AttributeSet, Error, Module, Result, Text};

use crate::{Abi, PAGE_BYTES, STACK_ALIGN};

/// The most no-operations before or after a patchable entry, as in clang.
const MOST_PATCHED: u64 = u16::MAX as u64;

/// Which functions sign their return address.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Signing {
    /// None.
    #[default]
    Never,
    /// Those that store it.
    IfStored,
    /// All.
    Always,
}

/// Which functions keep a frame pointer, whether or not they need one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum FramePointers {
    #[default]
    None,
    NonLeaf,
    All,
}

/// When a function must have a stack protector.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Protector {
    #[default]
    Never,
    WithAllocas,
    Always,
}

/// No-operations that tools may overwrite.
#[derive(Clone, Copy, Debug)]
pub struct Patch {
    /// How many lie before the entry point.
    pub before: u32,
    /// How many follow it.
    pub after: u32,
    /// The section that lists them.
    pub list: Text,
}

/// A function that a profiler has others call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Hook {
    pub name: Text,
    /// With two, it gets the calling function and its return address; with one, only the latter.
    pub argument_count: u8,
}

/// What one set of attributes asks for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Requests {
    /// Whether indirect jumps may land only on marked instructions.
    pub marks_targets: bool,
    /// Whether the entry point is marked so.
    pub marks_entry: bool,
    /// Whether the return address is signed, on a target that can.
    pub signing: Signing,
    /// Whether that uses the second key.
    pub has_second_key: bool,
    /// Set if the entry is patchable.
    pub patch: Option<Patch>,
    /// Whether a jump of two bytes must fit over the first instruction.
    pub is_redirectable: bool,
    /// Whether `__fentry__` is called ahead of the prologue.
    pub calls_fentry: bool,
    /// Whether vector registers are used only for the IR's own floats and vectors.
    pub avoids_vectors: bool,
    /// Whether the rounding mode and the exceptions of floating point count.
    pub(crate) is_strict: bool,
    /// The functions to call on entry, in order.
    pub(crate) entry_hooks: [Option<Hook>; 2],
    /// Those to call before a return.
    pub(crate) exit_hooks: [Option<Hook>; 2],
    pub(crate) is_naked: bool,
    pub(crate) probes: bool,
    pub(crate) probe_interval: u32,
    /// Whether the caller may have left the stack aligned only to a word.
    pub(crate) realigns: bool,
    pub(crate) stack_align: u32,
    pub(crate) frame_pointers: FramePointers,
    pub(crate) protector: Protector,
    /// An array of this many bytes lies nearer to the canary than a shorter one.
    pub(crate) large_array_bytes: u64,
    pub(crate) avoids_jump_tables: bool,
    pub(crate) avoids_tail_calls: bool,
    /// A larger frame gets a warning.
    pub(crate) quiet_frame_bytes: Option<u64>,
}

/// A function's attributes, in their module.
#[derive(Clone, Copy)]
pub struct Stated<'a>(pub(crate) &'a Module, pub(crate) AttributeSet);

impl<'a> Stated<'a> {
    /// Whether it has an attribute with a keyword.
    pub fn has(self, kind: AttributeKind) -> bool {
        self.0.attributes.has(self.1, kind)
    }

    /// The value of a string attribute.
    pub fn text(self, key: &str) -> Option<&'a [u8]> {
        self.0.attributes.string(self.1, key)
    }

    /// Whether it has a string attribute with any value but `false`.
    pub fn is_on(self, key: &str) -> bool {
        self.text(key).is_some_and(|value| value != b"false")
    }

    /// The value of a string attribute, if it is a number.
    pub fn number(self, key: &str) -> Option<u64> {
        str::from_utf8(self.text(key)?).ok()?.parse().ok()
    }

    fn name(self, key: &str) -> Option<Text> {
        let name = self.text(key).filter(|name| !name.is_empty())?;
        Some(self.0.intern_text(name))
    }

    fn hook(self, key: &str) -> Result<Option<Hook>> {
        let Some(name) = self.name(key) else {
            return Ok(None);
        };
        let text = self.0.text(name);
        let argument_count = match text.strip_prefix(b"\x01").unwrap_or(text) {
            b"__cyg_profile_func_enter" | b"__cyg_profile_func_exit" => 2,
            b"mcount" | b"_mcount" | b"__mcount" | b".mcount" => 1,
            b"__cyg_profile_func_enter_bare" => 0,
            other => {
                let name = String::from_utf8_lossy(other);
                return Err(Error::unsupported(format!(
                    "the instrumentation function `{name}`"
                )));
            }
        };
        Ok(Some(Hook {
            name,
            argument_count,
        }))
    }

    /// The value of a module flag, if it is a number.
    pub fn flag(self, key: &str) -> Option<u64> {
        flag_number(self.0, key)?.try_into().ok()
    }

    /// Whether the module has a flag with any value but zero.
    pub fn is_flag_set(self, key: &str) -> bool {
        is_flag_set(self.0, key)
    }

    fn patch(self) -> Result<Option<Patch>> {
        let keys = ["patchable-function-prefix", "patchable-function-entry"];
        let [before, after] = keys.map(|key| self.number(key).unwrap_or(0));
        if before.max(after) > MOST_PATCHED {
            return Err(Error::new(
                "the patchable entry is past the limit of 65,535 instructions",
            ));
        }
        let usual = || self.0.intern_text(b"__patchable_function_entries");
        Ok((before + after > 0).then(|| Patch {
            before: before as u32,
            after: after as u32,
            list: self
                .name("patchable-function-entry-section")
                .unwrap_or_else(usual),
        }))
    }
}

impl Requests {
    pub(crate) fn read<T: Abi>(module: &Module, set: AttributeSet) -> Result<Self> {
        use AttributeKind::*;
        let stated = Stated(module, set);
        let own_align = module.attributes.int(set, AlignStack);
        let module_align = stated
            .flag("override-stack-alignment")
            .filter(|&bytes| bytes != 0);
        let stack_align = own_align.max(module_align).unwrap_or(0);
        if stack_align > PAGE_BYTES.into() || stack_align & stack_align.wrapping_sub(1) != 0 {
            return Err(Error::unsupported(format!(
                "a stack alignment of {stack_align}, which is no power of two up to {PAGE_BYTES}"
            )));
        }
        let distrusts_caller = stated.is_on("stackrealign")
            || own_align.is_some()
            || module_align.is_some_and(|bytes| bytes < STACK_ALIGN.into());
        let probe_bytes = stated
            .number("stack-probe-size")
            .or_else(|| stated.flag("stack-probe-size"));
        let probe_bytes = probe_bytes.map_or(PAGE_BYTES, |bytes| {
            bytes.clamp(STACK_ALIGN.into(), PAGE_BYTES.into()) as u32
        });
        let exit_hooks = [
            stated.hook("instrument-function-exit")?,
            stated.hook("instrument-function-exit-inlined")?,
        ];
        let mut requests = Self {
            patch: stated.patch()?,
            avoids_vectors: stated.has(NoImplicitFloat),
            is_strict: stated.has(StrictFp),
            entry_hooks: [
                stated.hook("instrument-function-entry-inlined")?,
                stated.hook("instrument-function-entry")?,
            ],
            exit_hooks,
            probes: stated.text("probe-stack").is_some()
                || flag_text(module, "probe-stack").is_some(),
            probe_interval: probe_bytes / STACK_ALIGN * STACK_ALIGN,
            realigns: distrusts_caller && !T::CHECKS_STACK_ALIGNMENT,
            stack_align: stack_align as u32,
            frame_pointers: match stated.text("frame-pointer") {
                Some(b"all") => FramePointers::All,
                Some(b"non-leaf" | b"non-leaf-no-reserve" | b"reserved") => FramePointers::NonLeaf,
                _ => FramePointers::None,
            },
            protector: if stated.has(StackProtectReq) {
                Protector::Always
            } else if stated.has(StackProtect) || stated.has(StackProtectStrong) {
                Protector::WithAllocas
            } else {
                Protector::Never
            },
            large_array_bytes: stated.number("stack-protector-buffer-size").unwrap_or(8),
            avoids_jump_tables: stated.text("no-jump-tables") == Some(b"true"),
            avoids_tail_calls: stated.text("disable-tail-calls") == Some(b"true")
                || exit_hooks != [None; 2],
            quiet_frame_bytes: stated.number("warn-stack-size"),
            ..Self::default()
        };
        T::read_requests(&mut requests, stated)?;
        if stated.has(Naked) {
            // Its assembly is all that it does.
            let Self {
                marks_targets,
                marks_entry,
                patch,
                ..
            } = requests;
            requests = Self {
                marks_targets,
                marks_entry,
                patch,
                is_naked: true,
                ..Self::default()
            };
        }
        Ok(requests)
    }
}
