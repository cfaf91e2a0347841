//! The oracle on each target. What is expected is what clang 22 declares.

use lindworm::{CSignature, CType, Disposition, ModuleBuilder, Position};

const TARGETS: [&str; 5] = [
    "x86_64-linux-gnu",
    "aarch64-linux-gnu",
    "arm64-apple-macosx",
    "x86_64-pc-windows-msvc",
    "riscv64-linux-gnu",
];

/// The IR parameters, each with the names of its attributes.
fn lowered(target: &str, signature: &CSignature) -> String {
    let module = ModuleBuilder::for_target(target);
    let (lowering, mut slots) = (module.lower(signature).unwrap(), Vec::new());
    for passing in &lowering.parameters {
        slots.extend(passing.parts.iter().map(|part| module.type_name(part.1)));
        if matches!(
            passing.disposition,
            Disposition::ByValue | Disposition::ByReference
        ) {
            slots.push("ptr".into());
        }
    }
    for (position, attribute) in &lowering.attributes {
        if let (Position::Parameter(slot), false) = (position, attribute.name() == "align") {
            slots[*slot] += &format!(" {}", attribute.name());
        }
    }
    slots.join(", ")
}

#[test]
fn parameters_are_as_clang_has_them() {
    use CType as C;
    let aligned = |field, bytes| C::structure(&[field]).aligned(bytes);
    for (ty, expected) in [
        (C::U32, "i32 | i32 | i32 | i32 | i32 signext"),
        (C::U8, "i8 zeroext | i8 | i8 zeroext | i8 | i8 zeroext"),
        (C::I128, "i128 | i128 | i128 | ptr dead_on_return | i128"),
        (C::structure(&[]), " |  |  | i32 | "),
        (
            C::structure(&[C::array(&C::I8, 3)]),
            "i24 | i64 | i64 | ptr dead_on_return | i64",
        ),
        (
            C::structure(&[C::FLOAT, C::I32]),
            "i64 | i64 | i64 | i64 | float, i32",
        ),
        (
            C::structure(&[C::DOUBLE, C::PTR]),
            "double, ptr | [2 x i64] | [2 x i64] | ptr dead_on_return | [2 x i64]",
        ),
        (
            C::structure(&[C::FLOAT, C::array(&C::I64, 0), C::I8]),
            "double, i8 | [2 x i64] | [2 x i64] | ptr dead_on_return | float, i8",
        ),
        (
            C::union(&[C::array(&C::FLOAT, 2), C::FLOAT]),
            "<2 x float> | [2 x float] alignstack | [2 x float] | i64 | i64",
        ),
        (
            C::packed(&[C::I8, C::DOUBLE]),
            "ptr byval | [2 x i64] | [2 x i64] | ptr dead_on_return | i8, double",
        ),
        (
            aligned(C::I64, 16),
            "i64 | [2 x i64] | i128 | ptr dead_on_return | i128",
        ),
        (
            aligned(C::FLOAT, 32),
            "ptr byval | ptr dead_on_return | ptr dead_on_return | ptr dead_on_return | float",
        ),
    ] {
        let signature = CSignature::new(C::VOID, &[ty]);
        assert_eq!(
            TARGETS.map(|it| lowered(it, &signature)).join(" | "),
            expected
        );
    }
}

#[test]
fn extra_arguments_are_promoted_and_never_flattened() {
    let pair = CType::structure(&[CType::FLOAT, CType::FLOAT]);
    let named = CSignature::new(CType::VOID, std::slice::from_ref(&pair));
    let signature = named.variadic(&[pair, CType::FLOAT, CType::U8]);
    assert_eq!(
        lowered(TARGETS[4], &signature),
        "float, float, i64, double, i32 signext"
    );
}

#[test]
fn a_static_chain_takes_no_argument_register() {
    let mut parameters = vec![CType::PTR; 5];
    parameters.push(CType::structure(&[CType::I64, CType::I64]));
    let signature = CSignature::new(CType::VOID, &parameters);
    assert!(lowered(TARGETS[0], &signature).ends_with("ptr byval"));
    let chained = lowered(TARGETS[0], &signature.with_static_chain());
    assert_eq!(chained, "ptr nest, ptr, ptr, ptr, ptr, i64, i64");
}
