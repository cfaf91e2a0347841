//! Bit-fields lie where the system's C compiler puts them, and an access leaves their neighbours alone.

use std::fmt::Write;
use std::process::Command;

use lindworm::{CSignature, CType, ErrorKind, Jit, Level, Module, ModuleBuilder, Type};

const STRUCTS: usize = 40;

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a C compiler")]
fn loads_and_stores_agree_with_c() {
    let integers = [
        ("_Bool", CType::BOOL, 1),
        ("signed char", CType::I8, 8),
        ("unsigned short", CType::U16, 16),
        ("int", CType::I32, 32),
        ("unsigned long", CType::U64, 64),
        ("__int128", CType::I128, 128),
    ];
    let (mut dice, mut module, mut c) = (crate::dice(), ModuleBuilder::new(), String::new());
    for number in 0..STRUCTS {
        // Each bit-field is copied from another struct, and goes into a sum.
        let (mut fields, mut members, mut steps) = (Vec::new(), String::new(), String::new());
        for index in 0..dice.usize(1..7) {
            let (name, ty, bits) = dice.choice(&integers).unwrap();
            if dice.u32(..5) == 0 {
                write!(members, "{name} f{index}; ").unwrap();
                fields.push((ty.clone(), false));
                continue;
            }
            let width = dice.u32(1..=*bits);
            write!(members, "{name} f{index} : {width}; ").unwrap();
            write!(
                steps,
                "to->f{index} = from->f{index}; sum = sum * 3 + (long)from->f{index}; "
            )
            .unwrap();
            fields.push((
                CType::bit_field(ty, width),
                !name.starts_with('u') && *bits > 1,
            ));
        }
        let types = Vec::from_iter(fields.iter().map(|it| it.0.clone()));
        let (keyword, ty) = match number % 4 {
            0 => ("struct __attribute__((packed))", CType::packed(&types)),
            1 => ("union", CType::union(&types)),
            _ => ("struct", CType::structure(&types)),
        };
        let (size, align) = (ty.size(), ty.align());
        writeln!(
            c,
            "typedef {keyword} {{ {members}}} t{number};
            _Static_assert(sizeof(t{number}) == {size} && _Alignof(t{number}) == {align}, \"\");
            long theirs{number}(t{number} *to, t{number} *from) {{ unsigned long sum = 0; {steps}return sum; }}"
        )
        .unwrap();

        let signature = module.function_type(Type::I64, &[Type::PTR; 2]);
        let [ours, theirs] =
            ["ours", "theirs"].map(|side| module.declare(&format!("{side}{number}"), signature));
        module.global(&format!("address{number}"), theirs.into());
        let mut f = module.define(ours);
        let mut sum = f.int(Type::I64, 0);
        for (index, (_, is_signed)) in fields
            .iter()
            .enumerate()
            .filter(|it| it.1.0.bits().is_some())
        {
            let value = f.load_bit_field(&ty, f.parameter(1), index);
            f.store_bit_field(&ty, f.parameter(0), index, value);
            let word = match (f.type_of(value), is_signed) {
                (Type::I64, _) => value,
                (Type::I128, _) => f.trunc(value, Type::I64),
                (_, true) => f.sext(value, Type::I64),
                (_, false) => f.zext(value, Type::I64),
            };
            let tripled = f.mul(sum, f.int(Type::I64, 3));
            sum = f.add(tripled, word);
        }
        f.ret(sum);
        f.finish().unwrap();
    }
    let directory = tempfile::tempdir().unwrap();
    let [source, library] = ["bits.c", "bits.so"].map(|name| directory.path().join(name));
    std::fs::write(&source, c).unwrap();
    crate::output(
        Command::new("cc")
            .args(["-w", "-shared", "-fPIC", "-o"])
            .arg(&library)
            .arg(source),
    );

    type Copier = unsafe extern "C" fn(*mut u128, *const u128) -> i64;
    let module = Module::build(module).unwrap();
    for jit in [Level::O0, Level::O2].map(Jit::with_level) {
        // SAFETY: The library has no constructors.
        unsafe { jit.load_library(&library) }.unwrap();
        let loaded = jit.add(&module).unwrap();
        for number in 0..STRUCTS {
            let [to, from] = [(); 2].map(|()| [(); 8].map(|()| dice.u128(..)));
            let ours = loaded.routine::<Copier>(format!("ours{number}")).unwrap();
            let theirs = loaded.address(format!("address{number}")).unwrap();
            // SAFETY: The variable holds such a function, and each struct fits the arrays.
            let [ours, theirs] = unsafe {
                [*ours, *theirs.cast::<Copier>()].map(|copy| {
                    let mut to = to;
                    (copy(to.as_mut_ptr(), from.as_ptr()), to)
                })
            };
            assert_eq!(ours, theirs, "t{number}");
        }
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs bit-fields")]
fn what_has_no_layout_is_refused() {
    let bits = CType::bit_field(&CType::U32, 3);
    let lower = |target, ty: &CType| {
        ModuleBuilder::for_target(target)
            .lower(&CSignature::new(CType::VOID, std::slice::from_ref(ty)))
            .map(drop)
    };
    let holder = CType::structure(std::slice::from_ref(&bits));
    lower("aarch64-linux-gnu", &holder).unwrap();
    assert_eq!(
        *lower("x86_64-pc-windows-msvc", &holder).unwrap_err().kind(),
        ErrorKind::Unsupported
    );
    for ty in [
        CType::array(&bits, 2),
        bits,
        CType::structure(&[CType::bit_field(&CType::U8, 9)]),
        CType::structure(&[CType::bit_field(&CType::U8, 0)]),
        CType::complex(&CType::I32),
    ] {
        assert!(lower("x86_64-linux-gnu", &ty).is_err(), "{ty:?}");
    }
    let addressed = crate::build(|f, _| {
        let slot = f.c_alloca(&holder);
        f.c_field(&holder, slot, 0)
    });
    assert!(
        addressed
            .unwrap_err()
            .message()
            .contains("`load_bit_field`")
    );
}
