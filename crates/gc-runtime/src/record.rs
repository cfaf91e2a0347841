//! Reads version 3 of LLVM's stack maps.

use alloc::vec::Vec;

use crate::Error;

/// Where a value is during a call. Registers have their DWARF numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Location {
    /// It is in this register.
    Register(u16),
    /// It is the sum of a register and an offset.
    Address {
        /// The register.
        register: u16,
        /// The offset.
        offset: i32,
    },
    /// It lies at such an address.
    Slot {
        /// The register.
        register: u16,
        /// The offset.
        offset: i32,
        /// Its size in bytes.
        size: u16,
    },
    /// It is this number.
    Constant(i64),
}

/// What a stack map says about one call.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Record {
    /// The number that the statepoint states.
    pub id: u64,
    /// The address of the function that makes the call.
    pub function: usize,
    /// The size of its frame, unless that varies.
    pub frame_size: Option<u64>,
    /// Where the call returns to.
    pub return_address: usize,
    /// For a statepoint: its calling convention, its flags and a count, then that many
    /// deoptimization values, then pairs of a base and a derived pointer, then any addresses of
    /// stack objects.
    pub locations: Vec<Location>,
}

/// Reads the records of any number of tables that lie one after another, as in the section
/// `.llvm_stackmaps`.
pub fn records(maps: &[u8]) -> Result<Vec<Record>, Error> {
    let (mut reader, mut records) = (Reader(maps), Vec::new());
    while !reader.0.is_empty() {
        reader.table(&mut records)?;
    }
    Ok(records)
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, size: usize) -> Result<Reader<'a>, Error> {
        self.0.split_off(..size).map(Reader).ok_or(Error::Malformed)
    }

    /// A little-endian number of up to eight bytes.
    fn number(&mut self, size: usize) -> Result<u64, Error> {
        let mut bytes = [0; 8];
        bytes[..size].copy_from_slice(self.take(size)?.0);
        Ok(u64::from_le_bytes(bytes))
    }

    fn table(&mut self, records: &mut Vec<Record>) -> Result<(), Error> {
        match self.number(4)? as u8 {
            3 => {}
            version => return Err(Error::Version(version)),
        }
        let (function_count, constant_count) = (self.number(4)?, self.number(4)?);
        let end = records.len() + self.number(4)? as usize;
        let mut functions = self.take(24 * function_count as usize)?;
        let constants = self.take(8 * constant_count as usize)?.0;
        for _ in 0..function_count {
            let function = functions.number(8)? as usize;
            let frame_size = Some(functions.number(8)?).filter(|&size| size != u64::MAX);
            for _ in 0..functions.number(8)? {
                records.push(Record {
                    id: self.number(8)?,
                    function,
                    frame_size,
                    return_address: function.wrapping_add(self.number(4)? as usize),
                    locations: self.locations(constants)?,
                });
            }
        }
        (records.len() == end).then_some(()).ok_or(Error::Malformed)
    }

    /// The rest of a record. No statepoint has live-out registers, so those are skipped.
    fn locations(&mut self, constants: &[u8]) -> Result<Vec<Location>, Error> {
        let count = (self.number(4)? >> 16) as usize;
        let mut listed = self.take((12 * count).next_multiple_of(8))?;
        let live_outs = (self.number(4)? >> 16) as usize;
        self.take((4 + 4 * live_outs).next_multiple_of(8) - 4)?;
        (0..count).map(|_| listed.location(constants)).collect()
    }

    fn location(&mut self, constants: &[u8]) -> Result<Location, Error> {
        let (kind, size) = (self.number(2)? as u8, self.number(2)? as u16);
        let (register, offset) = (self.number(4)? as u16, self.number(4)? as i32);
        Ok(match kind {
            1 => Location::Register(register),
            2 => Location::Address { register, offset },
            3 => Location::Slot {
                register,
                offset,
                size,
            },
            4 => Location::Constant(offset.into()),
            5 => {
                let mut constants = Reader(constants);
                constants.take(8 * offset as u32 as usize)?;
                Location::Constant(constants.number(8)? as i64)
            }
            _ => return Err(Error::Malformed),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One function, one large constant, and one record with two locations and a live-out.
    fn table() -> Vec<u8> {
        let words: [u32; 24] = [
            3,
            1,
            1,
            1,
            0x1000,
            0,
            40,
            0,
            1,
            0,
            0,
            1,
            7,
            0,
            0x20,
            2 << 16,
            5 | 8 << 16,
            0,
            0,
            3 | 16 << 16,
            6,
            -24_i32 as u32,
            1 << 16,
            0,
        ];
        words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    #[test]
    fn tables_follow_each_other() {
        let slot = Location::Slot {
            register: 6,
            offset: -24,
            size: 16,
        };
        let record = Record {
            id: 7,
            function: 0x1000,
            frame_size: Some(40),
            return_address: 0x1020,
            locations: [Location::Constant(1 << 32), slot].into(),
        };
        assert_eq!(
            records(&table().repeat(2)).unwrap(),
            [record.clone(), record]
        );
    }

    #[test]
    fn damage_is_an_error() {
        let whole = table();
        for end in 1..whole.len() {
            assert_eq!(records(&whole[..end]), Err(Error::Malformed));
        }
        let changed = |at: usize, byte| {
            let mut bytes = whole.clone();
            bytes[at] = byte;
            records(&bytes)
        };
        assert_eq!(changed(0, 2), Err(Error::Version(2)));
        for field in [7, 11, 12, 39, 64, 72] {
            assert_eq!(changed(field, 0xff), Err(Error::Malformed));
        }
    }
}
