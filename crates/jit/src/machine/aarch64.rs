//! The few AArch64 instructions that the JIT writes itself, and the fields that it fills in.

use lindworm_code::InstructionField;

pub const STUB_SIZE: usize = 16;
pub const ADAPTER_SIZE: usize = 40;

/// `br x16`. Any call may destroy that register.
const JUMP: u32 = 0xd61f_0200;

/// The bits that make the instruction at `at` refer to `address`, unless that is out of its reach.
pub fn field_bits(field: InstructionField, address: i64, at: usize) -> Option<u32> {
    use InstructionField::*;
    let fitting = |number: i64, bits: u32| {
        matches!(number >> (bits - 1), 0 | -1).then_some(number as u32 & ((1 << bits) - 1))
    };
    let offset = |log: u8| {
        (address & ((1 << log) - 1) == 0).then_some((address as u32 & 0xfff) >> log << 10)
    };
    match field {
        Call | Jump => {
            fitting(address.wrapping_sub(at as i64) >> 2, 26).filter(|_| address & 3 == 0)
        }
        Page | EntryPage => {
            let pages = fitting((address >> 12) - (at as i64 >> 12), 21)?;
            Some((pages & 3) << 29 | pages >> 2 << 5)
        }
        Offset => offset(0),
        AccessOffset(log) => offset(log),
        EntryOffset => offset(3),
        _ => None,
    }
}

/// Code for the address `at` that jumps to whatever a nearby pointer holds.
pub fn stub(at: usize, pointer: usize) -> Option<[u8; STUB_SIZE]> {
    let bits = |field| field_bits(field, pointer as i64, at);
    let words = [
        0x9000_0010 | bits(InstructionField::EntryPage)?, // adrp x16, pointer
        0xf940_0210 | bits(InstructionField::EntryOffset)?, // ldr x16, [x16, pointer]
        JUMP,
        0,
    ];
    words.map(u32::to_le_bytes).as_flattened().try_into().ok()
}

/// Code that jumps to `function` with `extra` added after the caller's `given` arguments.
pub fn adapter(function: usize, given: usize, extra: &[usize]) -> [u8; ADAPTER_SIZE] {
    /// The values follow at most three loads and the jump.
    const VALUES: usize = 16;
    let mut adapter = [0; ADAPTER_SIZE];
    let loads = (given..).zip(extra).chain([(16, &function)]);
    for (index, (register, &value)) in loads.enumerate() {
        let (instruction, place) = (4 * index, VALUES + 8 * index);
        let load = 0x5800_0000 | ((place - instruction) / 4) << 5 | register; // ldr register, place
        adapter[instruction..][..4].copy_from_slice(&(load as u32).to_le_bytes());
        adapter[place..][..8].copy_from_slice(&(value as u64).to_le_bytes());
    }
    adapter[4 * (extra.len() + 1)..][..4].copy_from_slice(&JUMP.to_le_bytes());
    adapter
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(bytes: &[u8]) -> Vec<u32> {
        bytes
            .as_chunks()
            .0
            .iter()
            .map(|&word| u32::from_le_bytes(word))
            .collect()
    }

    #[test]
    fn a_call_reaches_128_mib_either_way() {
        let (at, reach) = (1 << 40, 1 << 27);
        let bits = |distance| field_bits(InstructionField::Call, at as i64 + distance, at);
        assert_eq!(
            [bits(reach - 4), bits(-reach)],
            [Some(0x1ff_ffff), Some(0x200_0000)]
        );
        assert_eq!([bits(reach), bits(-reach - 4), bits(2)], [None; 3]);
    }

    #[test]
    fn a_stub_loads_its_pointer_from_another_page() {
        let code = stub(0x7000_0ff0, 0x7000_5008).unwrap();
        assert_eq!(words(&code), [0xb000_0030, 0xf940_0610, JUMP, 0]);
        assert_eq!(stub(0, 1 << 32), None);
    }

    #[test]
    fn an_adapter_loads_the_extra_arguments() {
        let code = words(&adapter(7, 1, &[0, 9]));
        assert_eq!(
            code,
            [
                0x5800_0081,
                0x5800_00a2,
                0x5800_00d0,
                JUMP,
                0,
                0,
                9,
                0,
                7,
                0
            ]
        );
    }
}
