//! The few x86-64 instructions that the JIT writes itself.

pub const STUB_SIZE: usize = 8;
pub const ADAPTER_SIZE: usize = 32;

/// Code for the address `at` that jumps to whatever a nearby pointer holds.
pub fn stub(at: usize, pointer: usize) -> Option<[u8; STUB_SIZE]> {
    let distance = i32::try_from(pointer.wrapping_sub(at + 6) as isize).ok()?;
    let mut stub = [0xff, 0x25, 0, 0, 0, 0, 0xcc, 0xcc];
    stub[2..6].copy_from_slice(&distance.to_le_bytes());
    Some(stub)
}

/// Code that jumps to `function` with `extra` added after the caller's `given` arguments.
pub fn adapter(function: usize, given: usize, extra: &[usize]) -> [u8; ADAPTER_SIZE] {
    const RAX: u8 = 0;
    let is_windows = lindworm_target::Target::host().is_some_and(|it| it.system.is_windows());
    let arguments: [u8; 4] = if is_windows {
        [1, 2, 8, 9]
    } else {
        [7, 6, 2, 1]
    };
    let registers = arguments[given..].iter().zip(extra);
    let mut adapter = [0xcc; ADAPTER_SIZE];
    let mut rest = &mut adapter[..];
    for (register, value) in registers.chain([(&RAX, &function)]) {
        // movabs register, value
        rest[..2].copy_from_slice(&[0x48 | register >> 3, 0xb8 | register & 7]);
        rest[2..10].copy_from_slice(&(*value as u64).to_le_bytes());
        rest = &mut rest[10..];
    }
    // jmp rax
    rest[..2].copy_from_slice(&[0xff, 0xe0]);
    adapter
}
