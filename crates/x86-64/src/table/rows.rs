//! The rows: name, [operands](Operands), [encoding](super::op::Encoding), [effect](super::Does), what is
//! [read from memory](super::Reads), and the [feature](Needs).
//!
//! A name is the mnemonic, up to any underscore. `_INTO` writes where the plain one reads. A row for
//! words is that of 32 bits, and one for vectors that of 128, unless it says otherwise.

#![allow(
    clippy::mistyped_literal_suffixes,
    reason = "underscores part the bytes"
)]

use lindworm_target::x86::Extensions;

use super::op::{legacy, sse, vex};
use super::{Alu::*, Does::*, Needs, Op, Operands, Reads::*, Row};

macro_rules! needs {
    (BASE) => {
        Needs::Nothing
    };
    (NAMED) => {
        Needs::Naming
    };
    ($extension:ident) => {
        Needs::Extension(Extensions::$extension)
    };
}

macro_rules! table {
    ($($name:ident $operands:ident $encoding:expr, $does:expr, $reads:expr, $needs:ident;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Position { $($name),* }

        $(pub const $name: Op = Op::new(Position::$name as u16, Operands::$operands, $encoding);)*

        pub(super) static ROWS: &[Row] = &[$(Row {
            name: stringify!($name),
            does: $does,
            reads: $reads,
            needs: needs!($needs),
        }),*];

        #[cfg(test)]
        pub(crate) const ALL: &[(Op, Operands)] = &[$(($name, Operands::$operands)),*];
    };
}

table! {
    // Moves of words
    MOV        RM legacy(0x8b),               Loads,     Sized,    BASE;
    MOV_INTO   MR legacy(0x89),               Acts,      Kept,     BASE;
    MOV_NUMBER M  legacy(0xc7).digit(0),      Computes,  Kept,     BASE;
    MOV_WHOLE  O  legacy(0xb8),               Computes,  Kept,     BASE;
    MOVZX_BYTE RM legacy(0x0f_b6).on_bytes(), Loads,     Bytes(1), BASE;
    MOVZX_WORD RM legacy(0x0f_b7),            Loads,     Bytes(2), BASE;
    MOVSX_BYTE RM legacy(0x0f_be).wide(),     Computes,  Bytes(1), BASE;
    MOVSX_WORD RM legacy(0x0f_bf).wide(),     Computes,  Bytes(2), BASE;
    MOVSXD     RM legacy(0x63).wide(),        Computes,  Bytes(4), BASE;
    LEA        RM legacy(0x8d),               Addresses, Kept,     BASE;
    CMOVO      RM legacy(0x0f_40).wide(),     Computes,  Kept,     BASE;
    SETO       M  legacy(0x0f_90).on_bytes(), Computes,  Kept,     BASE;
    PUSH       O  legacy(0x50),               Acts,      Kept,     BASE;
    POP        O  legacy(0x58),               Acts,      Kept,     BASE;

    // Arithmetic on words
    ADD         RM legacy(0x03),          Arithmetic(Add), Sized, BASE;
    ADD_INTO    MR legacy(0x01),          Arithmetic(Add), Kept,  BASE;
    ADD_NUMBER  M  legacy(0x81).digit(0), Arithmetic(Add), Kept,  BASE;
    ADD_BYTE    M  legacy(0x83).digit(0), Arithmetic(Add), Kept,  BASE;
    OR          RM legacy(0x0b),          Arithmetic(Or),  Sized, BASE;
    OR_INTO     MR legacy(0x09),          Arithmetic(Or),  Kept,  BASE;
    OR_NUMBER   M  legacy(0x81).digit(1), Arithmetic(Or),  Kept,  BASE;
    OR_BYTE     M  legacy(0x83).digit(1), Arithmetic(Or),  Kept,  BASE;
    ADC         RM legacy(0x13),          Arithmetic(Adc), Sized, BASE;
    ADC_INTO    MR legacy(0x11),          Arithmetic(Adc), Kept,  BASE;
    ADC_NUMBER  M  legacy(0x81).digit(2), Arithmetic(Adc), Kept,  BASE;
    ADC_BYTE    M  legacy(0x83).digit(2), Arithmetic(Adc), Kept,  BASE;
    SBB         RM legacy(0x1b),          Arithmetic(Sbb), Sized, BASE;
    SBB_INTO    MR legacy(0x19),          Arithmetic(Sbb), Kept,  BASE;
    SBB_NUMBER  M  legacy(0x81).digit(3), Arithmetic(Sbb), Kept,  BASE;
    SBB_BYTE    M  legacy(0x83).digit(3), Arithmetic(Sbb), Kept,  BASE;
    AND         RM legacy(0x23),          Arithmetic(And), Sized, BASE;
    AND_INTO    MR legacy(0x21),          Arithmetic(And), Kept,  BASE;
    AND_NUMBER  M  legacy(0x81).digit(4), Arithmetic(And), Kept,  BASE;
    AND_BYTE    M  legacy(0x83).digit(4), Arithmetic(And), Kept,  BASE;
    SUB         RM legacy(0x2b),          Arithmetic(Sub), Sized, BASE;
    SUB_INTO    MR legacy(0x29),          Arithmetic(Sub), Kept,  BASE;
    SUB_NUMBER  M  legacy(0x81).digit(5), Arithmetic(Sub), Kept,  BASE;
    SUB_BYTE    M  legacy(0x83).digit(5), Arithmetic(Sub), Kept,  BASE;
    XOR         RM legacy(0x33),          Arithmetic(Xor), Sized, BASE;
    XOR_INTO    MR legacy(0x31),          Arithmetic(Xor), Kept,  BASE;
    XOR_NUMBER  M  legacy(0x81).digit(6), Arithmetic(Xor), Kept,  BASE;
    XOR_BYTE    M  legacy(0x83).digit(6), Arithmetic(Xor), Kept,  BASE;
    CMP         RM legacy(0x3b),          Arithmetic(Cmp), Sized, BASE;
    CMP_INTO    MR legacy(0x39),          Arithmetic(Cmp), Kept,  BASE;
    CMP_NUMBER  M  legacy(0x81).digit(7), Arithmetic(Cmp), Kept,  BASE;
    CMP_BYTE    M  legacy(0x83).digit(7), Arithmetic(Cmp), Kept,  BASE;
    TEST        RM legacy(0x85),          Computes,        Sized, BASE;
    TEST_NUMBER M  legacy(0xf7).digit(0), Computes,        Kept,  BASE;
    IMUL        RM legacy(0x0f_af),       Commutes,        Sized, BASE;
    IMUL_NUMBER RM legacy(0x69),          Computes,        Kept,  BASE;
    MUL         M  legacy(0xf7).digit(4), Computes,        Kept,  BASE;
    IMUL_PAIR   M  legacy(0xf7).digit(5), Computes,        Kept,  BASE;
    DIV         M  legacy(0xf7).digit(6), Computes,        Kept,  BASE;
    IDIV        M  legacy(0xf7).digit(7), Computes,        Kept,  BASE;
    CDQ         ZO legacy(0x99),          Computes,        Kept,  BASE;
    CQO         ZO legacy(0x99).wide(),   Computes,        Kept,  BASE;

    // Bits of words
    ROL_NUMBER M   legacy(0xc1).digit(0), Computes, Kept, BASE;
    ROL_CL     M   legacy(0xd3).digit(0), Computes, Kept, BASE;
    ROR_NUMBER M   legacy(0xc1).digit(1), Computes, Kept, BASE;
    ROR_CL     M   legacy(0xd3).digit(1), Computes, Kept, BASE;
    SHL_NUMBER M   legacy(0xc1).digit(4), Computes, Kept, BASE;
    SHL_CL     M   legacy(0xd3).digit(4), Computes, Kept, BASE;
    SHR_NUMBER M   legacy(0xc1).digit(5), Computes, Kept, BASE;
    SHR_CL     M   legacy(0xd3).digit(5), Computes, Kept, BASE;
    SAR_NUMBER M   legacy(0xc1).digit(7), Computes, Kept, BASE;
    SAR_CL     M   legacy(0xd3).digit(7), Computes, Kept, BASE;
    SHLX       RMV vex(0x66_0f_38_f7),    Computes, Kept, BMI2;
    SHRX       RMV vex(0xf2_0f_38_f7),    Computes, Kept, BMI2;
    SARX       RMV vex(0xf3_0f_38_f7),    Computes, Kept, BMI2;
    BEXTR      RMV vex(0x0f_38_f7),       Computes, Kept, BMI1;
    BZHI       RMV vex(0x0f_38_f5),       Computes, Kept, BMI2;
    PDEP       RVM vex(0xf2_0f_38_f5),    Computes, Kept, BMI2;
    PEXT       RVM vex(0xf3_0f_38_f5),    Computes, Kept, BMI2;
    BSWAP      O   legacy(0x0f_c8),       Computes, Kept, BASE;
    BSF        RM  legacy(0x0f_bc),       Computes, Kept, BASE;
    BSR        RM  legacy(0x0f_bd),       Computes, Kept, BASE;
    TZCNT      RM  legacy(0xf3_0f_bc),    Computes, Kept, BMI1;
    LZCNT      RM  legacy(0xf3_0f_bd),    Computes, Kept, LZCNT;
    POPCNT     RM  legacy(0xf3_0f_b8),    Computes, Kept, POPCNT;
    CRC32      RM  legacy(0xf2_0f_38_f1), Computes, Kept, SSE4_2;

    // Atomics, caches and the processor's state
    XCHG        MR legacy(0x87),                             Acts, Kept, BASE;
    XADD        MR legacy(0x0f_c1).locked(),                 Acts, Kept, BASE;
    CMPXCHG     MR legacy(0x0f_b1).locked(),                 Acts, Kept, BASE;
    CMPXCHG16B  M  legacy(0x0f_c7).digit(1).wide().locked(), Acts, Kept, BASE;
    LFENCE      ZO legacy(0x0f_ae).then(0xe8),               Acts, Kept, BASE;
    MFENCE      ZO legacy(0x0f_ae).then(0xf0),               Acts, Kept, BASE;
    SFENCE      ZO legacy(0x0f_ae).then(0xf8),               Acts, Kept, BASE;
    PREFETCHNTA M  legacy(0x0f_18).digit(0),                 Acts, Kept, BASE;
    PREFETCHT0  M  legacy(0x0f_18).digit(1),                 Acts, Kept, BASE;
    PREFETCHT1  M  legacy(0x0f_18).digit(2),                 Acts, Kept, BASE;
    PREFETCHT2  M  legacy(0x0f_18).digit(3),                 Acts, Kept, BASE;
    LDMXCSR     M  legacy(0x0f_ae).digit(2),                 Acts, Kept, BASE;
    STMXCSR     M  legacy(0x0f_ae).digit(3),                 Acts, Kept, BASE;
    CLFLUSH     M  legacy(0x0f_ae).digit(7),                 Acts, Kept, BASE;
    RDRAND      M  legacy(0x0f_c7).digit(6),                 Acts, Kept, NAMED;
    RDSEED      M  legacy(0x0f_c7).digit(7),                 Acts, Kept, NAMED;
    RDTSC       ZO legacy(0x0f_31),                          Acts, Kept, BASE;
    RDTSCP      ZO legacy(0x0f_01).then(0xf9),               Acts, Kept, NAMED;
    XGETBV      ZO legacy(0x0f_01).then(0xd0),               Acts, Kept, NAMED;
    PAUSE       ZO legacy(0xf3_90),                          Acts, Kept, BASE;
    VZEROUPPER  ZO vex(0x0f_77),                             Acts, Kept, AVX;
    VZEROALL    ZO vex(0x0f_77).long(),                      Acts, Kept, AVX;

    // Control
    PUSH_PLACE M legacy(0xff).digit(6),       Acts, Kept, BASE;
    POP_PLACE  M legacy(0x8f).digit(0),       Acts, Kept, BASE;
    CALL    M  legacy(0xff).digit(2),         Acts, Kept, BASE;
    JMP     M  legacy(0xff).digit(4),         Acts, Kept, BASE;
    LEAVE   ZO legacy(0xc9),                  Acts, Kept, BASE;
    RET     ZO legacy(0xc3),                  Acts, Kept, BASE;
    INT3    ZO legacy(0xcc),                  Acts, Kept, BASE;
    UD2     ZO legacy(0x0f_0b),               Acts, Kept, BASE;
    ENDBR64 ZO legacy(0xf3_0f_1e).then(0xfa), Acts, Kept, BASE;

    // The x87
    FLD_SINGLE    M  legacy(0xd9).digit(0),   Acts, Kept, BASE;
    FLD_DOUBLE    M  legacy(0xdd).digit(0),   Acts, Kept, BASE;
    FLD_EXTENDED  M  legacy(0xdb).digit(5),   Acts, Kept, BASE;
    FILD          M  legacy(0xdf).digit(5),   Acts, Kept, BASE;
    FSTP_SINGLE   M  legacy(0xd9).digit(3),   Acts, Kept, BASE;
    FSTP_DOUBLE   M  legacy(0xdd).digit(3),   Acts, Kept, BASE;
    FSTP_EXTENDED M  legacy(0xdb).digit(7),   Acts, Kept, BASE;
    FISTP         M  legacy(0xdf).digit(7),   Acts, Kept, BASE;
    FLDENV        M  legacy(0xd9).digit(4),   Acts, Kept, BASE;
    FNSTENV       M  legacy(0xd9).digit(6),   Acts, Kept, BASE;
    FLDCW         M  legacy(0xd9).digit(5),   Acts, Kept, BASE;
    FNSTCW        M  legacy(0xd9).digit(7),   Acts, Kept, BASE;
    FADDP         ZO legacy(0xde).then(0xc1), Acts, Kept, BASE;
    FMULP         ZO legacy(0xde).then(0xc9), Acts, Kept, BASE;
    FSUBP         ZO legacy(0xde).then(0xe9), Acts, Kept, BASE;
    FDIVP         ZO legacy(0xde).then(0xf9), Acts, Kept, BASE;
    FUCOMIP       ZO legacy(0xdf).then(0xe9), Acts, Kept, BASE;
    FSTP_TOP      ZO legacy(0xdd).then(0xd8), Acts, Kept, BASE;

    // Moves of vectors
    MOVAPS          RM  sse(0x0f_28),              Computes, Kept,        BASE;
    MOVUPS          RM  sse(0x0f_10),              Loads,    Fraction(1), BASE;
    MOVUPS_INTO     MR  sse(0x0f_11),              Acts,     Kept,        BASE;
    MOVSS           RM  sse(0xf3_0f_10),           Loads,    Bytes(4),    BASE;
    MOVSS_INTO      MR  sse(0xf3_0f_11),           Acts,     Kept,        BASE;
    MOVSD           RM  sse(0xf2_0f_10),           Loads,    Bytes(8),    BASE;
    MOVSD_INTO      MR  sse(0xf2_0f_11),           Acts,     Kept,        BASE;
    MOVQ            RM  sse(0x66_0f_6e).wide(),    Computes, Kept,        BASE;
    MOVQ_INTO       MR  sse(0x66_0f_7e).wide(),    Computes, Kept,        BASE;
    MOVMSKPS        RM  sse(0x0f_50),              Computes, Kept,        BASE;
    MOVMSKPD        RM  sse(0x66_0f_50),           Computes, Kept,        BASE;
    PMOVMSKB        RM  sse(0x66_0f_d7),           Computes, Kept,        BASE;
    MASKMOVDQU      RM  sse(0x66_0f_f7),           Acts,     Kept,        BASE;
    VMASKMOVPS      RVM vex(0x66_0f_38_2c),        Computes, Kept,        AVX;
    VMASKMOVPS_INTO MVR vex(0x66_0f_38_2e),        Acts,     Kept,        AVX;
    VMASKMOVPD      RVM vex(0x66_0f_38_2d),        Computes, Kept,        AVX;
    VMASKMOVPD_INTO MVR vex(0x66_0f_38_2f),        Acts,     Kept,        AVX;
    VPMASKMOVD      RVM vex(0x66_0f_38_8c),        Computes, Kept,        AVX2;
    VPMASKMOVD_INTO MVR vex(0x66_0f_38_8e),        Acts,     Kept,        AVX2;
    VPMASKMOVQ      RVM vex(0x66_0f_38_8c).wide(), Computes, Kept,        AVX2;
    VPMASKMOVQ_INTO MVR vex(0x66_0f_38_8e).wide(), Acts,     Kept,        AVX2;
    VPGATHERDD      RMV vex(0x66_0f_38_90),        Computes, Kept,        AVX2;
    VPGATHERDQ      RMV vex(0x66_0f_38_90).wide(), Computes, Kept,        AVX2;
    VPGATHERQD      RMV vex(0x66_0f_38_91),        Computes, Kept,        AVX2;
    VPGATHERQQ      RMV vex(0x66_0f_38_91).wide(), Computes, Kept,        AVX2;
    VGATHERDPS      RMV vex(0x66_0f_38_92),        Computes, Kept,        AVX2;
    VGATHERDPD      RMV vex(0x66_0f_38_92).wide(), Computes, Kept,        AVX2;
    VGATHERQPS      RMV vex(0x66_0f_38_93),        Computes, Kept,        AVX2;
    VGATHERQPD      RMV vex(0x66_0f_38_93).wide(), Computes, Kept,        AVX2;

    // Arithmetic on floats
    ADDPS          RVM sse(0x0f_58),              Commutes, Aligned,  BASE;
    ADDPD          RVM sse(0x66_0f_58),           Commutes, Aligned,  BASE;
    ADDSS          RVM sse(0xf3_0f_58),           Commutes, Bytes(4), BASE;
    ADDSD          RVM sse(0xf2_0f_58),           Commutes, Bytes(8), BASE;
    MULPS          RVM sse(0x0f_59),              Commutes, Aligned,  BASE;
    MULPD          RVM sse(0x66_0f_59),           Commutes, Aligned,  BASE;
    MULSS          RVM sse(0xf3_0f_59),           Commutes, Bytes(4), BASE;
    MULSD          RVM sse(0xf2_0f_59),           Commutes, Bytes(8), BASE;
    SUBPS          RVM sse(0x0f_5c),              Computes, Aligned,  BASE;
    SUBPD          RVM sse(0x66_0f_5c),           Computes, Aligned,  BASE;
    SUBSS          RVM sse(0xf3_0f_5c),           Computes, Bytes(4), BASE;
    SUBSD          RVM sse(0xf2_0f_5c),           Computes, Bytes(8), BASE;
    DIVPS          RVM sse(0x0f_5e),              Computes, Aligned,  BASE;
    DIVPD          RVM sse(0x66_0f_5e),           Computes, Aligned,  BASE;
    DIVSS          RVM sse(0xf3_0f_5e),           Computes, Bytes(4), BASE;
    DIVSD          RVM sse(0xf2_0f_5e),           Computes, Bytes(8), BASE;
    MINPS          RVM sse(0x0f_5d),              Computes, Aligned,  BASE;
    MINPD          RVM sse(0x66_0f_5d),           Computes, Aligned,  BASE;
    MINSS          RVM sse(0xf3_0f_5d),           Computes, Bytes(4), BASE;
    MINSD          RVM sse(0xf2_0f_5d),           Computes, Bytes(8), BASE;
    MAXPS          RVM sse(0x0f_5f),              Computes, Aligned,  BASE;
    MAXPD          RVM sse(0x66_0f_5f),           Computes, Aligned,  BASE;
    MAXSS          RVM sse(0xf3_0f_5f),           Computes, Bytes(4), BASE;
    MAXSD          RVM sse(0xf2_0f_5f),           Computes, Bytes(8), BASE;
    CMPPS          RVM sse(0x0f_c2),              Computes, Aligned,  BASE;
    CMPPD          RVM sse(0x66_0f_c2),           Computes, Aligned,  BASE;
    CMPSS          RVM sse(0xf3_0f_c2),           Computes, Bytes(4), BASE;
    CMPSD          RVM sse(0xf2_0f_c2),           Computes, Bytes(8), BASE;
    SQRTPS         RM  sse(0x0f_51),              Computes, Aligned,  BASE;
    SQRTPD         RM  sse(0x66_0f_51),           Computes, Aligned,  BASE;
    SQRTSS         RVM sse(0xf3_0f_51),           Computes, Bytes(4), BASE;
    SQRTSD         RVM sse(0xf2_0f_51),           Computes, Bytes(8), BASE;
    RSQRTPS        RM  sse(0x0f_52),              Computes, Aligned,  BASE;
    RSQRTSS        RVM sse(0xf3_0f_52),           Computes, Bytes(4), BASE;
    RCPPS          RM  sse(0x0f_53),              Computes, Aligned,  BASE;
    RCPSS          RVM sse(0xf3_0f_53),           Computes, Bytes(4), BASE;
    ROUNDPS        RM  sse(0x66_0f_3a_08),        Computes, Aligned,  SSE4_1;
    ROUNDPD        RM  sse(0x66_0f_3a_09),        Computes, Aligned,  SSE4_1;
    ROUNDSS        RVM sse(0x66_0f_3a_0a),        Computes, Kept,     SSE4_1;
    ROUNDSD        RVM sse(0x66_0f_3a_0b),        Computes, Kept,     SSE4_1;
    ADDSUBPS       RVM sse(0xf2_0f_d0),           Computes, Aligned,  NAMED;
    ADDSUBPD       RVM sse(0x66_0f_d0),           Computes, Aligned,  NAMED;
    HADDPS         RVM sse(0xf2_0f_7c),           Computes, Aligned,  NAMED;
    HADDPD         RVM sse(0x66_0f_7c),           Computes, Aligned,  NAMED;
    HSUBPS         RVM sse(0xf2_0f_7d),           Computes, Aligned,  NAMED;
    HSUBPD         RVM sse(0x66_0f_7d),           Computes, Aligned,  NAMED;
    DPPS           RVM sse(0x66_0f_3a_40),        Computes, Aligned,  SSE4_1;
    DPPD           RVM sse(0x66_0f_3a_41),        Computes, Aligned,  SSE4_1;
    VFMADD231PS    RVM vex(0x66_0f_38_b8),        Commutes, Aligned,  FMA;
    VFMADD231PD    RVM vex(0x66_0f_38_b8).wide(), Commutes, Aligned,  FMA;
    VFMADD231SS    RVM vex(0x66_0f_38_b9),        Commutes, Bytes(4), FMA;
    VFMADD231SD    RVM vex(0x66_0f_38_b9).wide(), Commutes, Bytes(8), FMA;
    VFMADDSUB213PS RVM vex(0x66_0f_38_a6),        Computes, Aligned,  FMA;
    VFMADDSUB213PD RVM vex(0x66_0f_38_a6).wide(), Computes, Aligned,  FMA;
    UCOMISS        RM  sse(0x0f_2e),              Computes, Bytes(4), BASE;
    UCOMISD        RM  sse(0x66_0f_2e),           Computes, Bytes(8), BASE;
    COMISS         RM  sse(0x0f_2f),              Computes, Bytes(4), BASE;
    COMISD         RM  sse(0x66_0f_2f),           Computes, Bytes(8), BASE;
    XORPS          RVM sse(0x0f_57),              Commutes, Aligned,  BASE;

    // Conversions
    CVTSI2SS  RVM sse(0xf3_0f_2a).wide(), Computes, Bytes(8),    BASE;
    CVTSS2SI  RM  sse(0xf3_0f_2d),        Computes, Bytes(4),    BASE;
    CVTTSS2SI RM  sse(0xf3_0f_2c),        Computes, Bytes(4),    BASE;
    CVTSI2SD  RVM sse(0xf2_0f_2a).wide(), Computes, Bytes(8),    BASE;
    CVTSD2SI  RM  sse(0xf2_0f_2d),        Computes, Bytes(8),    BASE;
    CVTTSD2SI RM  sse(0xf2_0f_2c),        Computes, Bytes(8),    BASE;
    CVTSS2SD  RVM sse(0xf3_0f_5a),        Computes, Bytes(4),    BASE;
    CVTSD2SS  RVM sse(0xf2_0f_5a),        Computes, Bytes(8),    BASE;
    CVTPS2PD  RM  sse(0x0f_5a),           Computes, Fraction(2), BASE;
    CVTPD2PS  RM  sse(0x66_0f_5a),        Computes, Aligned,     BASE;
    CVTDQ2PS  RM  sse(0x0f_5b),           Computes, Aligned,     BASE;
    CVTPS2DQ  RM  sse(0x66_0f_5b),        Computes, Aligned,     BASE;
    CVTTPS2DQ RM  sse(0xf3_0f_5b),        Computes, Aligned,     BASE;
    CVTDQ2PD  RM  sse(0xf3_0f_e6),        Computes, Fraction(2), BASE;
    CVTPD2DQ  RM  sse(0xf2_0f_e6),        Computes, Aligned,     BASE;
    CVTTPD2DQ RM  sse(0x66_0f_e6),        Computes, Aligned,     BASE;
    VCVTPH2PS RM  vex(0x66_0f_38_13),     Computes, Fraction(2), F16C;
    VCVTPS2PH MR  vex(0x66_0f_3a_1d),     Computes, Kept,        F16C;
    PMOVSXBW  RM  sse(0x66_0f_38_20),     Computes, Fraction(2), SSE4_1;
    PMOVSXBD  RM  sse(0x66_0f_38_21),     Computes, Fraction(4), SSE4_1;
    PMOVSXBQ  RM  sse(0x66_0f_38_22),     Computes, Fraction(8), SSE4_1;
    PMOVSXWD  RM  sse(0x66_0f_38_23),     Computes, Fraction(2), SSE4_1;
    PMOVSXWQ  RM  sse(0x66_0f_38_24),     Computes, Fraction(4), SSE4_1;
    PMOVSXDQ  RM  sse(0x66_0f_38_25),     Computes, Fraction(2), SSE4_1;
    PMOVZXBW  RM  sse(0x66_0f_38_30),     Computes, Fraction(2), SSE4_1;
    PMOVZXBD  RM  sse(0x66_0f_38_31),     Computes, Fraction(4), SSE4_1;
    PMOVZXBQ  RM  sse(0x66_0f_38_32),     Computes, Fraction(8), SSE4_1;
    PMOVZXWD  RM  sse(0x66_0f_38_33),     Computes, Fraction(2), SSE4_1;
    PMOVZXWQ  RM  sse(0x66_0f_38_34),     Computes, Fraction(4), SSE4_1;
    PMOVZXDQ  RM  sse(0x66_0f_38_35),     Computes, Fraction(2), SSE4_1;
    PACKSSWB  RVM sse(0x66_0f_63),        Computes, Aligned,     BASE;
    PACKSSDW  RVM sse(0x66_0f_6b),        Computes, Aligned,     BASE;
    PACKUSWB  RVM sse(0x66_0f_67),        Computes, Aligned,     BASE;
    PACKUSDW  RVM sse(0x66_0f_38_2b),     Computes, Aligned,     SSE4_1;

    // Arithmetic on lanes of integers
    PAND       RVM sse(0x66_0f_db),    Commutes, Aligned, BASE;
    POR        RVM sse(0x66_0f_eb),    Commutes, Aligned, BASE;
    PXOR       RVM sse(0x66_0f_ef),    Commutes, Aligned, BASE;
    PANDN      RVM sse(0x66_0f_df),    Computes, Aligned, BASE;
    PADDB      RVM sse(0x66_0f_fc),    Commutes, Aligned, BASE;
    PADDW      RVM sse(0x66_0f_fd),    Commutes, Aligned, BASE;
    PADDD      RVM sse(0x66_0f_fe),    Commutes, Aligned, BASE;
    PADDQ      RVM sse(0x66_0f_d4),    Commutes, Aligned, BASE;
    PSUBB      RVM sse(0x66_0f_f8),    Computes, Aligned, BASE;
    PSUBW      RVM sse(0x66_0f_f9),    Computes, Aligned, BASE;
    PSUBD      RVM sse(0x66_0f_fa),    Computes, Aligned, BASE;
    PSUBQ      RVM sse(0x66_0f_fb),    Computes, Aligned, BASE;
    PADDSB     RVM sse(0x66_0f_ec),    Commutes, Aligned, BASE;
    PADDSW     RVM sse(0x66_0f_ed),    Commutes, Aligned, BASE;
    PADDUSB    RVM sse(0x66_0f_dc),    Commutes, Aligned, BASE;
    PADDUSW    RVM sse(0x66_0f_dd),    Commutes, Aligned, BASE;
    PSUBSB     RVM sse(0x66_0f_e8),    Computes, Aligned, BASE;
    PSUBSW     RVM sse(0x66_0f_e9),    Computes, Aligned, BASE;
    PSUBUSB    RVM sse(0x66_0f_d8),    Computes, Aligned, BASE;
    PSUBUSW    RVM sse(0x66_0f_d9),    Computes, Aligned, BASE;
    PMULLW     RVM sse(0x66_0f_d5),    Commutes, Aligned, BASE;
    PMULLD     RVM sse(0x66_0f_38_40), Commutes, Aligned, SSE4_1;
    PMADDWD    RVM sse(0x66_0f_f5),    Commutes, Aligned, BASE;
    PMULUDQ    RVM sse(0x66_0f_f4),    Commutes, Aligned, BASE;
    PMULDQ     RVM sse(0x66_0f_38_28), Commutes, Aligned, SSE4_1;
    PMULHW     RVM sse(0x66_0f_e5),    Commutes, Aligned, BASE;
    PMULHUW    RVM sse(0x66_0f_e4),    Commutes, Aligned, BASE;
    PMULHRSW   RVM sse(0x66_0f_38_0b), Computes, Aligned, SSSE3;
    PMADDUBSW  RVM sse(0x66_0f_38_04), Computes, Aligned, SSSE3;
    PAVGB      RVM sse(0x66_0f_e0),    Commutes, Aligned, BASE;
    PAVGW      RVM sse(0x66_0f_e3),    Commutes, Aligned, BASE;
    PSADBW     RVM sse(0x66_0f_f6),    Commutes, Aligned, BASE;
    MPSADBW    RVM sse(0x66_0f_3a_42), Computes, Aligned, SSE4_1;
    PMINSB     RVM sse(0x66_0f_38_38), Commutes, Aligned, SSE4_1;
    PMINSW     RVM sse(0x66_0f_ea),    Commutes, Aligned, BASE;
    PMINSD     RVM sse(0x66_0f_38_39), Commutes, Aligned, SSE4_1;
    PMINUB     RVM sse(0x66_0f_da),    Commutes, Aligned, BASE;
    PMINUW     RVM sse(0x66_0f_38_3a), Commutes, Aligned, SSE4_1;
    PMINUD     RVM sse(0x66_0f_38_3b), Commutes, Aligned, SSE4_1;
    PMAXSB     RVM sse(0x66_0f_38_3c), Commutes, Aligned, SSE4_1;
    PMAXSW     RVM sse(0x66_0f_ee),    Commutes, Aligned, BASE;
    PMAXSD     RVM sse(0x66_0f_38_3d), Commutes, Aligned, SSE4_1;
    PMAXUB     RVM sse(0x66_0f_de),    Commutes, Aligned, BASE;
    PMAXUW     RVM sse(0x66_0f_38_3e), Commutes, Aligned, SSE4_1;
    PMAXUD     RVM sse(0x66_0f_38_3f), Commutes, Aligned, SSE4_1;
    PABSB      RM  sse(0x66_0f_38_1c), Computes, Aligned, SSSE3;
    PABSW      RM  sse(0x66_0f_38_1d), Computes, Aligned, SSSE3;
    PABSD      RM  sse(0x66_0f_38_1e), Computes, Aligned, SSSE3;
    PHMINPOSUW RM  sse(0x66_0f_38_41), Computes, Aligned, SSE4_1;
    PHADDW     RVM sse(0x66_0f_38_01), Computes, Aligned, SSSE3;
    PHADDD     RVM sse(0x66_0f_38_02), Computes, Aligned, SSSE3;
    PHADDSW    RVM sse(0x66_0f_38_03), Computes, Aligned, SSSE3;
    PHSUBW     RVM sse(0x66_0f_38_05), Computes, Aligned, SSSE3;
    PHSUBD     RVM sse(0x66_0f_38_06), Computes, Aligned, SSSE3;
    PHSUBSW    RVM sse(0x66_0f_38_07), Computes, Aligned, SSSE3;
    PSIGNB     RVM sse(0x66_0f_38_08), Computes, Aligned, SSSE3;
    PSIGNW     RVM sse(0x66_0f_38_09), Computes, Aligned, SSSE3;
    PSIGND     RVM sse(0x66_0f_38_0a), Computes, Aligned, SSSE3;

    // Comparisons of lanes
    PCMPEQB   RVM sse(0x66_0f_74),    Commutes, Aligned, BASE;
    PCMPEQW   RVM sse(0x66_0f_75),    Commutes, Aligned, BASE;
    PCMPEQD   RVM sse(0x66_0f_76),    Commutes, Aligned, BASE;
    PCMPEQQ   RVM sse(0x66_0f_38_29), Commutes, Aligned, SSE4_1;
    PCMPGTB   RVM sse(0x66_0f_64),    Computes, Aligned, BASE;
    PCMPGTW   RVM sse(0x66_0f_65),    Computes, Aligned, BASE;
    PCMPGTD   RVM sse(0x66_0f_66),    Computes, Aligned, BASE;
    PCMPGTQ   RVM sse(0x66_0f_38_37), Computes, Aligned, SSE4_2;
    PTEST     RM  sse(0x66_0f_38_17), Computes, Aligned, SSE4_1;
    VTESTPS   RM  vex(0x66_0f_38_0e), Computes, Aligned, AVX;
    VTESTPD   RM  vex(0x66_0f_38_0f), Computes, Aligned, AVX;
    PCMPESTRM RM  sse(0x66_0f_3a_60), Computes, Kept,    SSE4_2;
    PCMPESTRI RM  sse(0x66_0f_3a_61), Computes, Kept,    SSE4_2;
    PCMPISTRM RM  sse(0x66_0f_3a_62), Computes, Kept,    SSE4_2;
    PCMPISTRI RM  sse(0x66_0f_3a_63), Computes, Kept,    SSE4_2;

    // Shifts of lanes
    PSLLW        RVM sse(0x66_0f_f1),           Computes, Kept,    BASE;
    PSLLW_NUMBER VM  sse(0x66_0f_71).digit(6),  Computes, Kept,    BASE;
    PSLLD        RVM sse(0x66_0f_f2),           Computes, Kept,    BASE;
    PSLLD_NUMBER VM  sse(0x66_0f_72).digit(6),  Computes, Kept,    BASE;
    PSLLQ        RVM sse(0x66_0f_f3),           Computes, Kept,    BASE;
    PSLLQ_NUMBER VM  sse(0x66_0f_73).digit(6),  Computes, Kept,    BASE;
    PSRLW        RVM sse(0x66_0f_d1),           Computes, Kept,    BASE;
    PSRLW_NUMBER VM  sse(0x66_0f_71).digit(2),  Computes, Kept,    BASE;
    PSRLD        RVM sse(0x66_0f_d2),           Computes, Kept,    BASE;
    PSRLD_NUMBER VM  sse(0x66_0f_72).digit(2),  Computes, Kept,    BASE;
    PSRLQ        RVM sse(0x66_0f_d3),           Computes, Kept,    BASE;
    PSRLQ_NUMBER VM  sse(0x66_0f_73).digit(2),  Computes, Kept,    BASE;
    PSRAW        RVM sse(0x66_0f_e1),           Computes, Kept,    BASE;
    PSRAW_NUMBER VM  sse(0x66_0f_71).digit(4),  Computes, Kept,    BASE;
    PSRAD        RVM sse(0x66_0f_e2),           Computes, Kept,    BASE;
    PSRAD_NUMBER VM  sse(0x66_0f_72).digit(4),  Computes, Kept,    BASE;
    PSRLDQ       VM  sse(0x66_0f_73).digit(3),  Computes, Kept,    BASE;
    VPSLLVD      RVM vex(0x66_0f_38_47),        Computes, Aligned, AVX2;
    VPSLLVQ      RVM vex(0x66_0f_38_47).wide(), Computes, Aligned, AVX2;
    VPSRLVD      RVM vex(0x66_0f_38_45),        Computes, Aligned, AVX2;
    VPSRLVQ      RVM vex(0x66_0f_38_45).wide(), Computes, Aligned, AVX2;
    VPSRAVD      RVM vex(0x66_0f_38_46),        Computes, Aligned, AVX2;

    // Moving lanes
    PUNPCKLBW    RVM sse(0x66_0f_60),           Computes, Aligned, BASE;
    PUNPCKLWD    RVM sse(0x66_0f_61),           Computes, Aligned, BASE;
    PUNPCKLDQ    RVM sse(0x66_0f_62),           Computes, Aligned, BASE;
    PUNPCKLQDQ   RVM sse(0x66_0f_6c),           Computes, Aligned, BASE;
    PUNPCKHBW    RVM sse(0x66_0f_68),           Computes, Aligned, BASE;
    PUNPCKHWD    RVM sse(0x66_0f_69),           Computes, Aligned, BASE;
    PUNPCKHDQ    RVM sse(0x66_0f_6a),           Computes, Aligned, BASE;
    PUNPCKHQDQ   RVM sse(0x66_0f_6d),           Computes, Aligned, BASE;
    PSHUFB       RVM sse(0x66_0f_38_00),        Computes, Aligned, SSSE3;
    PSHUFD       RM  sse(0x66_0f_70),           Computes, Aligned, BASE;
    PSHUFLW      RM  sse(0xf2_0f_70),           Computes, Aligned, BASE;
    PSHUFHW      RM  sse(0xf3_0f_70),           Computes, Aligned, BASE;
    SHUFPS       RVM sse(0x0f_c6),              Computes, Aligned, BASE;
    PALIGNR      RVM sse(0x66_0f_3a_0f),        Computes, Aligned, SSSE3;
    PBLENDW      RVM sse(0x66_0f_3a_0e),        Computes, Aligned, SSE4_1;
    VPBLENDD     RVM vex(0x66_0f_3a_02),        Computes, Aligned, AVX2;
    VPERM2I128   RVM vex(0x66_0f_3a_46).long(), Computes, Aligned, AVX2;
    VPERMQ       RM  vex(0x66_0f_3a_00).wide().long(), Computes, Aligned, AVX2;
    PEXTRB       MR  sse(0x66_0f_3a_14),        Computes, Kept,    SSE4_1;
    PEXTRW       RM  sse(0x66_0f_c5),           Computes, Kept,    BASE;
    PINSRB       RVM sse(0x66_0f_3a_20),        Computes, Kept,    SSE4_1;
    PINSRW       RVM sse(0x66_0f_c4),           Computes, Kept,    BASE;
    PINSRD       RVM sse(0x66_0f_3a_22),        Computes, Kept,    SSE4_1;
    PINSRQ       RVM sse(0x66_0f_3a_22).wide(), Computes, Kept,    SSE4_1;
    INSERTPS     RVM sse(0x66_0f_3a_21),        Computes, Kept,    SSE4_1;
    VPBROADCASTB RM  vex(0x66_0f_38_78),        Computes, Bytes(1), AVX2;
    VPBROADCASTW RM  vex(0x66_0f_38_79),        Computes, Bytes(2), AVX2;
    VPBROADCASTD RM  vex(0x66_0f_38_58),        Computes, Bytes(4), AVX2;
    VPBROADCASTQ RM  vex(0x66_0f_38_59),        Computes, Bytes(8), AVX2;
    VPERMILPS    RVM vex(0x66_0f_38_0c),        Computes, Aligned, AVX;
    VPERMILPD    RVM vex(0x66_0f_38_0d),        Computes, Aligned, AVX;
    VPERMD       RVM vex(0x66_0f_38_36).long(), Computes, Aligned, AVX2;
    VPERMPS      RVM vex(0x66_0f_38_16).long(), Computes, Aligned, AVX2;
    VINSERTF128  RVM vex(0x66_0f_3a_18).long(), Computes, Kept,    AVX;
    VEXTRACTF128 MR  vex(0x66_0f_3a_19).long(), Computes, Kept,    AVX;
    PBLENDVB     RM  legacy(0x66_0f_38_10),     Computes, Kept,    SSE4_1;
    VPBLENDVB    RVM vex(0x66_0f_3a_4c),        Computes, Kept,    AVX;
    BLENDVPS     RM  legacy(0x66_0f_38_14),     Computes, Kept,    SSE4_1;
    VBLENDVPS    RVM vex(0x66_0f_3a_4a),        Computes, Kept,    AVX;
    BLENDVPD     RM  legacy(0x66_0f_38_15),     Computes, Kept,    SSE4_1;
    VBLENDVPD    RVM vex(0x66_0f_3a_4b),        Computes, Kept,    AVX;

    // Cryptography
    AESENC          RVM sse(0x66_0f_38_dc), Computes, Aligned, NAMED;
    AESENCLAST      RVM sse(0x66_0f_38_dd), Computes, Aligned, NAMED;
    AESDEC          RVM sse(0x66_0f_38_de), Computes, Aligned, NAMED;
    AESDECLAST      RVM sse(0x66_0f_38_df), Computes, Aligned, NAMED;
    AESIMC          RM  sse(0x66_0f_38_db), Computes, Aligned, NAMED;
    AESKEYGENASSIST RM  sse(0x66_0f_3a_df), Computes, Aligned, NAMED;
    PCLMULQDQ       RVM sse(0x66_0f_3a_44), Computes, Aligned, NAMED;
    SHA1RNDS4       RM  legacy(0x0f_3a_cc), Computes, Aligned, NAMED;
    SHA1NEXTE       RM  legacy(0x0f_38_c8), Computes, Aligned, NAMED;
    SHA1MSG1        RM  legacy(0x0f_38_c9), Computes, Aligned, NAMED;
    SHA1MSG2        RM  legacy(0x0f_38_ca), Computes, Aligned, NAMED;
    SHA256RNDS2     RM  legacy(0x0f_38_cb), Computes, Aligned, NAMED;
    SHA256MSG1      RM  legacy(0x0f_38_cc), Computes, Aligned, NAMED;
    SHA256MSG2      RM  legacy(0x0f_38_cd), Computes, Aligned, NAMED;
}
