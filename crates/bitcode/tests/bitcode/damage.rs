//! Bad files give errors, and what is accepted is valid.

use lindworm_ir::verify::BodyVerifier;
use lindworm_ir::{
    Block, Constant, Expression, Global, GlobalData, GlobalKind, Inst, Module, Opcode, Type, Value,
    Variable,
};

use crate::{MODULES, OLD_C, OLD_CXX, assemble};

fn refusal(bytes: &[u8]) -> String {
    lindworm_bitcode::read(bytes)
        .err()
        .expect("a refusal")
        .to_string()
}

#[test]
fn a_file_that_is_cut_short_is_called_bitcode() {
    let whole = assemble(MODULES[0]);
    for length in 0..whole.len() {
        assert!(refusal(&whole[..length]).contains("bitcode"), "{length}");
    }
}

#[test]
fn a_flipped_bit_gives_an_error_or_a_module_that_can_be_used() {
    let mut state = 1_u64;
    let files = MODULES
        .map(assemble)
        .into_iter()
        .chain([OLD_C.into(), OLD_CXX.into()]);
    for whole in files {
        let mut refused = 0;
        for _ in 0..400 {
            state = state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1);
            let (mut bytes, bit) = (whole.clone(), (state >> 33) as usize % (whole.len() * 8));
            bytes[bit / 8] ^= 1 << (bit % 8);
            let Ok(module) = lindworm_bitcode::read(&bytes) else {
                refused += 1;
                continue;
            };
            for function in module.defined_functions() {
                let body = module.globals[function].body().unwrap();
                BodyVerifier::default()
                    .verify_thoroughly(&module, function, body)
                    .unwrap();
            }
            lindworm_text::print(&module);
            lindworm_bitcode::write(&module).unwrap();
        }
        assert!((1..400).contains(&refused));
    }
}

/// The decoder spares the verifier the usual instructions, and must spare it no fault.
#[test]
fn no_flipped_bit_in_usual_code_gets_past_the_verifier() {
    let whole = assemble(USUAL_CODE);
    let (mut accepted, mut refused) = (0, 0);
    for bit in 0..whole.len() * 8 {
        let mut bytes = whole.clone();
        bytes[bit / 8] ^= 1 << (bit % 8);
        match lindworm_bitcode::read(&bytes) {
            Ok(module) => {
                for function in module.defined_functions() {
                    let body = module.globals[function].body().unwrap();
                    BodyVerifier::default()
                        .verify_thoroughly(&module, function, body)
                        .unwrap();
                }
                lindworm_ir::verify::verify(&module).unwrap();
                accepted += 1;
            }
            Err(_) => refused += 1,
        }
    }
    assert!(accepted > 100 && refused > 100);
}

/// The verifier itself only glances at them, with the same outcome as by its general rules.
#[test]
fn a_glance_misses_no_wrong_operand_or_type() {
    let module = lindworm_text::read(USUAL_CODE.as_bytes()).unwrap();
    for function in module.defined_functions().skip(1) {
        compare_with_a_glance(&module, function);
    }
}

fn compare_with_a_glance(module: &Module, function: Global) {
    let (whole, mut verifier) = (
        module.globals[function].body().unwrap(),
        BodyVerifier::default(),
    );
    let locals = (0..=whole.inst_count()).map(|index| Value::from(Inst::from_index(index)));
    let blocks = (0..=whole.block_count()).map(|index| Value::from(Block::from_index(index)));
    let globals = module.globals.ids().map(Value::from);
    let values: Vec<_> = locals
        .chain(blocks)
        .chain(globals)
        .chain(whole.operand_pool().iter().copied())
        .collect();
    let mut changed = Vec::new();
    for inst in whole.insts() {
        for (position, &value) in
            (0..whole.operands(inst).len()).flat_map(|at| values.iter().map(move |it| (at, it)))
        {
            changed.push_mut(whole.clone()).operands_mut(inst)[position] = value;
        }
        for ty in [
            Type::VOID,
            Type::LABEL,
            Type::I1,
            Type::I32,
            Type::FLOAT,
            Type::PTR,
        ] {
            let mut operation = whole.operation(inst);
            operation.ty = ty;
            changed
                .push_mut(whole.clone())
                .set_operation(inst, operation);
        }
    }
    let mut accepted = 0;
    for body in &changed {
        let thorough = verifier.verify_thoroughly(module, function, body);
        let quick = verifier.verify(module, function, body);
        assert_eq!(format!("{quick:?}"), format!("{thorough:?}"));
        accepted += usize::from(quick.is_ok());
    }
    assert!(accepted > 20 && accepted < changed.len() / 2);
}

const USUAL_CODE: &str = "
declare void @llvm.trap()

define i32 @first(ptr %p, i32 %n) {
  %r = call i32 @first(ptr %p, i32 %n)
  ret i32 %r
}

define i32 @second(ptr %p, i32 %n, float %x) {
entry:
  %slot = alloca { i32, [4 x i8] }
  %field = getelementptr { i32, [4 x i8] }, ptr %slot, i64 0, i32 1
  %byte = getelementptr [4 x i8], ptr %field, i64 0, i32 %n
  %less = icmp slt i32 %n, 3
  br i1 %less, label %left, label %right
left:
  %loaded = load i8, ptr %byte
  %wide = zext i8 %loaded to i32
  %sum = add i32 %wide, %n
  store i32 %sum, ptr %slot
  br label %done
right:
  %twice = fadd float %x, %x
  %whole = fptosi float %twice to i32
  %called = call i32 @first(ptr @first, i32 %whole)
  %next = getelementptr i32, ptr %p, i32 %called
  store ptr @first, ptr %next
  br label %done
done:
  %result = load i32, ptr %slot
  ret i32 %result
}

declare { i32, ptr } @pair(i32)

define i32 @third(i32 %n) personality ptr @first {
entry:
  %one = invoke { i32, ptr } @pair(i32 %n) to label %more unwind label %pad
more:
  %field = extractvalue { i32, ptr } %one, 0
  %two = invoke { i32, ptr } @pair(i32 %field) to label %done unwind label %pad
done:
  ret i32 %field
pad:
  %caught = landingpad { ptr, i32 } cleanup
  unreachable
}
";

fn with_variable(mut module: Module, ty: Type, initializer: Option<Constant>) -> Vec<u8> {
    let kind = GlobalKind::Variable(Variable {
        initializer,
        ..Variable::default()
    });
    module
        .globals
        .add(GlobalData::new(b"deep", ty, kind))
        .unwrap();
    lindworm_bitcode::write(&module).unwrap()
}

#[test]
fn deep_types_and_constants_meet_the_limit() {
    let module = Module::default();
    let ty = (0..300).fold(Type::I8, |ty, _| module.types.array(ty, 1));
    assert!(refusal(&with_variable(module, ty, None)).contains("limit"));

    let module = Module::default();
    let one = module.int(Type::I8, 1);
    let add = |sum, _| module.expression(Type::I8, &Expression::new(Opcode::Add, &[sum, one]));
    let sum = (0..300).fold(one, add);
    assert!(refusal(&with_variable(module, Type::I8, Some(sum))).contains("limit"));
}

#[test]
fn an_initializer_that_would_need_instructions_is_refused() {
    let module = Module::default();
    let product = Expression::new(Opcode::Mul, &[module.int(Type::I8, 3); 2]);
    let product = module.expression(Type::I8, &product);
    let message = refusal(&with_variable(module, Type::I8, Some(product)));
    assert!(
        message.contains("@deep") && message.contains("not supported"),
        "{message}"
    );
}

#[test]
fn shared_parts_cannot_double_a_type_or_a_constant_without_end() {
    let module = Module::default();
    let ty = (0..100).fold(Type::I8, |ty, _| {
        module.types.literal_struct(&[ty; 2], false)
    });
    assert!(refusal(&with_variable(module, ty, None)).contains("limit"));

    let module = Module::default();
    let double = |sum, _| module.expression(Type::I8, &Expression::new(Opcode::Add, &[sum; 2]));
    let sum = (0..100).fold(module.int(Type::I8, 1), double);
    assert!(refusal(&with_variable(module, Type::I8, Some(sum))).contains("limit"));
}

#[test]
fn functions_cannot_share_a_long_signature_without_end() {
    let mut module = Module::default();
    let ty = module
        .types
        .function(Type::VOID, &[Type::I8; 30_000], false);
    for _ in 0..3_000 {
        let kind = GlobalKind::Function(lindworm_ir::Function::default());
        module.globals.add(GlobalData::new(b"", ty, kind)).unwrap();
    }
    let message = refusal(&lindworm_bitcode::write(&module).unwrap());
    assert!(
        message.contains("parameters are past the limit"),
        "{message}"
    );
}

#[test]
fn target_types_cannot_nest_without_end_through_signatures() {
    let module = Module::default();
    let wrap = |ty, _| {
        module.types.target(&lindworm_ir::TargetType {
            name: b"spirv.Any"[..].into(),
            types: [module.types.function(ty, &[], false)].into(),
            integers: [].into(),
        })
    };
    let ty = (0..300).fold(Type::I8, wrap);
    assert!(refusal(&with_variable(module, ty, None)).contains("limit"));
}

#[test]
fn a_huge_splat_takes_no_room() {
    let text = "@g = global <4000000000 x ptr> splat (ptr @g)\n";
    let bytes = assemble(text);
    assert!(bytes.len() < 10_000 && crate::disassemble(&bytes).ends_with(text));
}

#[test]
fn a_zero_byte_is_neither_read_in_a_name_nor_written_in_an_attribute() {
    let mut bytes = assemble("declare void @a_b()");
    let name = bytes.windows(3).position(|it| it == b"a_b").unwrap();
    bytes[name + 1] = 0;
    assert!(refusal(&bytes).contains("zero byte"));

    let module = lindworm_text::read(br#"declare void @f() "a\00b""#).unwrap();
    assert!(
        lindworm_bitcode::write(&module)
            .unwrap_err()
            .message()
            .contains("zero byte")
    );
}

#[test]
fn what_a_body_attaches_to_its_function_is_verified() {
    let mut module = lindworm_text::read(b"define void @f() !other !{} { ret void }").unwrap();
    let function = module.globals.find(b"f").unwrap();
    module.globals[function].metadata[0].0 = lindworm_ir::MetadataKind::PROF;
    assert!(refusal(&lindworm_bitcode::write(&module).unwrap()).contains("`!prof` is invalid"));
}
