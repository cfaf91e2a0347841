//! The machine code by which a lazy stub finds its function at the first call.
//!
//! A stub puts the address of its [`LazyCall`] in a scratch register and jumps to the address that
//! this starts with. At first that is [`enter`], which saves every argument around the search.

use std::arch::naked_asm;

use crate::engine::lazy::LazyCall;

/// The bytes of a stub.
pub fn stub(call: &LazyCall) -> Vec<u8> {
    let address = std::ptr::from_ref(call).expose_provenance().to_le_bytes();
    if cfg!(target_arch = "aarch64") {
        // ldr x17, address; ldar x16, [x17]; br x16; nop
        let words: [u32; 4] = [0x5800_0091, 0xc8df_fe30, 0xd61f_0200, 0xd503_201f];
        words
            .into_iter()
            .flat_map(u32::to_le_bytes)
            .chain(address)
            .collect()
    } else {
        // movabs $address, %r11; jmp *(%r11)
        [&[0x49, 0xbb][..], &address, &[0x41, 0xff, 0x23]].concat()
    }
}

pub fn entry() -> usize {
    (enter as *const ()).expose_provenance()
}

extern "C" fn search(call: &LazyCall) -> usize {
    super::guard("a lazy stub", || call.resolve())
}

/// `xsave` keeps the upper halves of vectors too. Its area has the size that `cpuid` gives.
#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
unsafe extern "C" fn enter() {
    naked_asm!(
        "push rbp",
        "mov rbp, rsp",
        ".irp register, rbx, rax, rdi, rsi, rdx, rcx, r8, r9, r10",
        "push \\register",
        ".endr",
        "mov eax, 1",
        "cpuid",
        "bt ecx, 27",
        "jnc 2f",
        "mov eax, 13",
        "xor ecx, ecx",
        "cpuid",
        "sub rsp, rbx",
        "and rsp, -64",
        ".irp offset, 512, 520, 528, 536, 544, 552, 560, 568",
        "mov qword ptr [rsp + \\offset], 0",
        ".endr",
        "mov eax, {vectors}",
        "xor edx, edx",
        "xsave64 [rsp]",
        "mov rdi, r11",
        "call {search}",
        "mov r11, rax",
        "mov eax, {vectors}",
        "xor edx, edx",
        "xrstor64 [rsp]",
        "jmp 3f",
        "2:",
        "sub rsp, 512",
        "and rsp, -64",
        "fxsave64 [rsp]",
        "mov rdi, r11",
        "call {search}",
        "mov r11, rax",
        "fxrstor64 [rsp]",
        "3:",
        "lea rsp, [rbp - 72]",
        ".irp register, r10, r9, r8, rcx, rdx, rsi, rdi, rax, rbx, rbp",
        "pop \\register",
        ".endr",
        "jmp r11",
        vectors = const 0b1110_0110,
        search = sym search,
    )
}

#[cfg(target_arch = "aarch64")]
#[unsafe(naked)]
unsafe extern "C" fn enter() {
    naked_asm!(
        "stp x29, x30, [sp, #-224]!",
        "mov x29, sp",
        "stp x0, x1, [sp, #16]",
        "stp x2, x3, [sp, #32]",
        "stp x4, x5, [sp, #48]",
        "stp x6, x7, [sp, #64]",
        "stp x8, x15, [sp, #80]",
        "stp q0, q1, [sp, #96]",
        "stp q2, q3, [sp, #128]",
        "stp q4, q5, [sp, #160]",
        "stp q6, q7, [sp, #192]",
        "mov x0, x17",
        "bl {search}",
        "mov x16, x0",
        "ldp x0, x1, [sp, #16]",
        "ldp x2, x3, [sp, #32]",
        "ldp x4, x5, [sp, #48]",
        "ldp x6, x7, [sp, #64]",
        "ldp x8, x15, [sp, #80]",
        "ldp q0, q1, [sp, #96]",
        "ldp q2, q3, [sp, #128]",
        "ldp q4, q5, [sp, #160]",
        "ldp q6, q7, [sp, #192]",
        "ldp x29, x30, [sp], #224",
        "br x16",
        search = sym search,
    )
}

/// No JIT can be made on any other host, so nothing calls this.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
unsafe extern "C" fn enter() {}
