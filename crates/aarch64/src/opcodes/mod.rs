//! Instructions with every field zero, under the names that the Arm manual gives them.

macro_rules! opcodes {
    ($($name:ident = $bits:literal,)*) => {
        $(pub const $name: u32 = $bits;)*

        /// For the test that has a disassembler name each.
        #[cfg(test)]
        pub const ALL: &[(&str, u32)] = &[$((stringify!($name), $bits)),*];
    };
}

pub mod neon;

opcodes! {
    // Integers, for 32 bits. `Size::of` gives the other size.
    ADD_IMMEDIATE = 0x1100_0000,
    SUB_IMMEDIATE = 0x5100_0000,
    MOVN = 0x1280_0000,
    MOVZ = 0x5280_0000,
    MOVK = 0x7280_0000,
    SBFM = 0x1300_0000,
    UBFM = 0x5300_0000,
    EXTR = 0x1380_0000,
    SHIFT_VARIABLE = 0x1ac0_2000,
    UDIV = 0x1ac0_0800,
    SDIV = 0x1ac0_0c00,
    MADD = 0x1b00_0000,
    MSUB = 0x1b00_8000,
    RBIT = 0x5ac0_0000,
    REV = 0x5ac0_0800,
    CLZ = 0x5ac0_1000,
    ADC = 0x1a00_0000,
    SBC = 0x5a00_0000,
    ADCS = 0x3a00_0000,
    SBCS = 0x7a00_0000,
    CSEL = 0x1a80_0000,
    CSINC = 0x1a80_0400,
    CSINV = 0x5a80_0000,
    CCMP = 0x7a40_0000,

    // Integers of 64 bits.
    REV_X = 0xdac0_0c00,
    SMULH = 0x9b40_7c00,
    UMULH = 0x9bc0_7c00,

    // Jumps and addresses.
    B = 0x1400_0000,
    BL = 0x9400_0000,
    B_IF = 0x5400_0000,
    CBZ = 0x3400_0000,
    TBZ = 0x3600_0000,
    BR = 0xd61f_0000,
    BLR = 0xd63f_0000,
    RET = 0xd65f_03c0,
    ADR = 0x1000_0000,
    ADRP = 0x9000_0000,

    // Memory. The size goes in the top two bits, unless the name has it.
    LDR_LITERAL_VECTOR = 0x1c00_0000,
    LDAR = 0x08df_fc00,
    STLR = 0x089f_fc00,
    LDAXR = 0x085f_fc00,
    STLXR = 0x0800_fc00,
    LDP_X = 0xa940_0000,
    LDAXP_X = 0xc87f_8000,
    STLXP_X = 0xc820_8000,
    PRFM = 0xf980_0000,

    // The system.
    DMB = 0xd503_3bbf,
    DMB_LOADS = 0xd503_39bf,
    BRK = 0xd420_0000,
    NOP = 0xd503_201f,
    BTI_CALLS = 0xd503_245f,
    BTI_JUMPS = 0xd503_249f,
    PACIASP = 0xd503_233f,
    PACIBSP = 0xd503_237f,
    AUTIASP = 0xd503_23bf,
    AUTIBSP = 0xd503_23ff,
    XPACLRI = 0xd503_20ff,
    MRS_THREAD = 0xd53b_d040,

    MRS_COUNTER = 0xd53b_e040,

    // Scalar floats, for `float`. Bit 22 makes them `double`.
    FMUL = 0x1e20_0800,
    FDIV = 0x1e20_1800,
    FADD = 0x1e20_2800,
    FSUB = 0x1e20_3800,
    FMAX = 0x1e20_4800,
    FMIN = 0x1e20_5800,
    FMAXNM = 0x1e20_6800,
    FMINNM = 0x1e20_7800,
    FMADD = 0x1f00_0000,
    FABS = 0x1e20_c000,
    FNEG = 0x1e21_4000,
    FSQRT = 0x1e21_c000,
    FCVT = 0x1e22_4000,
    FRINTN = 0x1e24_4000,
    FRINTP = 0x1e24_c000,
    FRINTM = 0x1e25_4000,
    FRINTZ = 0x1e25_c000,
    FRINTA = 0x1e26_4000,
    FRINTX = 0x1e27_4000,
    FRINTI = 0x1e27_c000,
    FCMP = 0x1e20_2000,
    FCCMP = 0x1e20_0400,
    FCSEL = 0x1e20_0c00,
    FMOV_IMMEDIATE = 0x1e20_1000,
    SCVTF = 0x1e22_0000,
    UCVTF = 0x1e23_0000,
    FCVTZS = 0x1e38_0000,
    FCVTZU = 0x1e39_0000,

    // Moves of 64 bits between the banks.
    FMOV_TO_VECTOR = 0x9e67_0000,
    FMOV_FROM_VECTOR = 0x9e66_0000,
}

/// An opcode on floats for this precision, given the one for `float`.
pub const fn precise(opcode: u32, is_double: bool) -> u32 {
    opcode | (is_double as u32) << 22
}

/// `mov xzr, #0x6367`. By it, `lindworm-gc-runtime` knows a managed frame without its map.
pub const AFTER_SAFEPOINT: u32 = 0xd28c_6cff;
