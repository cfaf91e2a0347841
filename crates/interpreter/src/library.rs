//! The functions of the C library that are built in, and the intrinsics that touch memory.

use std::ffi::{CString, c_char, c_int};

use lindworm_ir::{Intrinsic, Type};

use crate::exceptions::type_number;
use crate::memory::{Byte, Kind};
use crate::{Datum, Interpreter, Outcome, Stop, number, undefined, unsupported};

unsafe extern "C" {
    fn snprintf(buffer: *mut c_char, size: usize, format: *const c_char, ...) -> c_int;
}

/// The most that one conversion of `printf` can give.
const MAX_CONVERSION: usize = 4096;

impl Interpreter<'_> {
    /// The result of an intrinsic that has an effect or none, if it is such a one.
    pub(crate) fn effect(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[Datum],
    ) -> Outcome<Option<Datum>> {
        use Intrinsic::*;
        let number = |index| number(arguments, index);
        match intrinsic {
            MemCpy | MemCpyInline | MemMove | MemSet | MemSetInline if number(2)? == 0 => {}
            MemCpy | MemCpyInline if (1..number(2)?).contains(&number(0)?.abs_diff(number(1)?)) => {
                return undefined("the two sides of a memcpy overlap");
            }
            MemCpy | MemCpyInline | MemMove => {
                self.memory.copy(number(0)?, number(1)?, number(2)?)?;
                self.memory.loans.access(&arguments[1], number(2)?, false)?;
                self.memory.loans.access(&arguments[0], number(2)?, true)?;
            }
            MemSet | MemSetInline => {
                self.memory
                    .bytes_mut(number(0)?, number(2)?)?
                    .fill(Byte::of(&arguments[1], 0));
                self.memory.loans.access(&arguments[0], number(2)?, true)?;
            }
            LifetimeStart | LifetimeEnd => {
                if let Some(slot) = arguments[0].known() {
                    self.memory
                        .set_alive(slot as u64, intrinsic == LifetimeStart);
                }
            }
            VaStart => self.start_list(number(0)?)?,
            VaCopy => self.copy_list(number(0)?, number(1)?)?,
            EhTypeIdFor => return Ok(Some(type_number(number(0)?).into())),
            StackSave => return Ok(Some((self.frame().dynamic_slots.len() as u128).into())),
            StackRestore => self.restore_stack(number(0)? as usize),
            SideEffect => self.memory.changes += 1,

            Assume if number(0)? == 0 => return undefined("an assumption is false"),
            NoAliasScopeDecl => self.frame().scoped = Default::default(),
            Assume | DoNothing | Prefetch | VaEnd => {}
            IsConstant => return Ok(Some(0_u128.into())),
            ThreadLocalAddress | LaunderInvariantGroup | StripInvariantGroup => {
                return Ok(Some(arguments[0].clone()));
            }
            Trap | UbsanTrap => return Err(Stop::Exit(128 + 4)),
            _ => return Ok(None),
        }
        Ok(Some(Datum::VOID))
    }

    pub(crate) fn call_library(&mut self, name: &[u8], arguments: &[Datum]) -> Outcome<u64> {
        let number = |index| number(arguments, index);
        Ok(match name {
            b"printf" => {
                let text = self.format(arguments)?;
                self.print(&text)?
            }
            b"puts" => {
                let text = self.string(number(0)?)?;
                self.print(&[&text[..], b"\n"].concat())?
            }
            b"putchar" => self.print(&[number(0)? as u8]).and(number(0))?,
            b"malloc" => self.memory.allocate(number(0)?, Kind::Heap)?,
            b"calloc" => {
                let address = self
                    .memory
                    .allocate(number(0)?.saturating_mul(number(1)?), Kind::Heap)?;
                self.memory
                    .object(address)
                    .expect("it was made")
                    .bytes
                    .fill(Byte::known(0));
                address
            }
            b"realloc" => {
                let (old, address) = (
                    self.free(number(0)?)?,
                    self.memory.allocate(number(1)?, Kind::Heap)?,
                );
                let new = &mut self.memory.object(address).expect("it was made").bytes;
                new.iter_mut()
                    .zip(old)
                    .for_each(|(byte, kept)| *byte = kept);
                address
            }
            b"free" => self.free(number(0)?).map(|_| 0)?,
            b"memcpy" => self.effect(Intrinsic::MemCpy, arguments).and(number(0))?,
            b"memmove" => self.effect(Intrinsic::MemMove, arguments).and(number(0))?,
            b"memset" => self.effect(Intrinsic::MemSet, arguments).and(number(0))?,
            b"strlen" => self.string(number(0)?)?.len() as u64,
            b"strcmp" => self.string(number(0)?)?.cmp(&self.string(number(1)?)?) as u64,
            b"memcmp" | b"bcmp" => self
                .text(number(0)?, number(2)?)?
                .cmp(&self.text(number(1)?, number(2)?)?) as u64,
            b"exit" => return Err(Stop::Exit(number(0)? as i32)),
            b"abort" => return Err(Stop::Exit(128 + 6)),
            _ => {
                return unsupported(format!(
                    "a call of the external function `{}`",
                    String::from_utf8_lossy(name)
                ));
            }
        })
    }

    fn free(&mut self, address: u64) -> Outcome<Vec<Byte>> {
        match self.memory.release(address) {
            Some(object) if object.kind == Kind::Heap => Ok(object.bytes),
            None if address == 0 => Ok(Vec::new()),
            _ => undefined("freeing what is no live allocation"),
        }
    }

    fn print(&mut self, text: &[u8]) -> Outcome<u64> {
        self.memory.changes += 1;
        match self.output.write_all(text) {
            Ok(()) => Ok(text.len() as u64),
            Err(error) => unsupported(format!("output that fails with \"{error}\"")),
        }
    }

    fn byte(&mut self, address: u64) -> Outcome<u8> {
        Ok(self
            .memory
            .load(self.module, address, Type::I8)?
            .definite("a byte of text")? as u8)
    }

    fn text(&mut self, address: u64, length: u64) -> Outcome<Vec<u8>> {
        (0..length)
            .map(|index| self.byte(address.wrapping_add(index)))
            .collect()
    }

    fn string(&mut self, address: u64) -> Outcome<Vec<u8>> {
        (address..)
            .map(|at| self.byte(at))
            .take_while(|byte| *byte != Ok(0))
            .collect()
    }

    /// What `printf` prints. The host's C library makes each conversion.
    fn format(&mut self, arguments: &[Datum]) -> Outcome<Vec<u8>> {
        let (format, mut text, mut next) = (self.string(number(arguments, 0)?)?, Vec::new(), 0);
        let mut rest = &format[..];
        while let Some(start) = rest.iter().position(|&byte| byte == b'%') {
            let modifiers = rest[start + 1..]
                .iter()
                .take_while(|byte| b"0123456789#-+ .hlzjt".contains(byte))
                .count();
            let Some(conversion) = rest.get(start..start + modifiers + 2) else {
                return undefined("a format ends inside a conversion");
            };
            text.extend(&rest[..start]);
            rest = &rest[start + conversion.len()..];
            match conversion {
                b"%%" => text.push(b'%'),
                _ => {
                    next += 1;
                    text.extend(self.convert(conversion, number(arguments, next)?)?);
                }
            }
        }
        Ok([&text[..], rest].concat())
    }

    fn convert(&mut self, conversion: &[u8], argument: u64) -> Outcome<Vec<u8>> {
        let refuse = || {
            unsupported(format!(
                "the conversion `{}`",
                String::from_utf8_lossy(conversion)
            ))
        };
        let c_string = |text: Vec<u8>| CString::new(text).expect("it ended before its zero");
        let (format, mut buffer) = (c_string(conversion.to_vec()), vec![0_u8; MAX_CONVERSION]);
        let (to, format) = (buffer.as_mut_ptr().cast(), format.as_ptr());
        let is_wide = conversion.iter().any(|byte| b"lzjt".contains(byte));
        let string = match conversion {
            b"%s" => return self.string(argument),
            [.., b's'] => c_string(self.string(argument)?),
            _ => CString::default(),
        };
        // SAFETY: The format is one conversion without `*`, `$` or `n`. Each arm passes the type
        // that its letter reads, and `snprintf` writes no more than the buffer's size.
        let length = unsafe {
            match conversion[conversion.len() - 1] {
                b's' if !is_wide => snprintf(to, MAX_CONVERSION, format, string.as_ptr()),
                b'e' | b'f' | b'g' | b'a'
                    if conversion
                        .iter()
                        .filter(|byte| byte.is_ascii_alphabetic())
                        .count()
                        <= 1 + usize::from(conversion.contains(&b'l')) =>
                {
                    snprintf(to, MAX_CONVERSION, format, f64::from_bits(argument))
                }
                b'd' | b'i' | b'u' | b'x' | b'X' | b'o' | b'c' | b'p' => {
                    snprintf(to, MAX_CONVERSION, format, argument)
                }
                _ => return refuse(),
            }
        };
        match usize::try_from(length) {
            Ok(length @ ..MAX_CONVERSION) => Ok(buffer[..length].to_vec()),
            Ok(_) => unsupported(format!(
                "a conversion past the limit of {} bytes",
                MAX_CONVERSION - 1
            )),
            Err(_) => refuse(),
        }
    }
}
