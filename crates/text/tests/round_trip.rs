//! What is read prints as LLVM prints it, and what is printed reads back the same.

use std::io::Write;
use std::process::{Command, Stdio};

use lindworm_ir::{Body, BodySource, Type};
use lindworm_text::{BlockPrinter, open, print, read};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const EVERYTHING: &str = include_str!("inputs/everything.ll");

fn reprinted(text: &str) -> String {
    print(&read(text.as_bytes()).unwrap())
}

#[test]
fn every_construct_prints_as_it_was_written() {
    assert_eq!(reprinted(EVERYTHING), EVERYTHING);
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_prints_the_same_text() {
    let mut tools = Command::new("sh")
        .args([
            "-c",
            "llvm-as-22 --preserve-bc-uselistorder=false | llvm-dis-22",
        ])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    tools
        .stdin
        .take()
        .unwrap()
        .write_all(EVERYTHING.as_bytes())
        .unwrap();
    let theirs = String::from_utf8(tools.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(theirs.split_once('\n').unwrap().1, reprinted(EVERYTHING));
}

#[test]
fn bodies_decode_in_any_order() {
    let (mut module, source) = open(EVERYTHING.as_bytes()).unwrap();
    let mut decoder = source.decoder(true);
    for function in module
        .defined_functions()
        .collect::<Vec<_>>()
        .into_iter()
        .rev()
    {
        let mut body = Body::default();
        decoder.decode(&module, function, &mut body).unwrap();
        module.set_body(function, Box::new(body));
    }
    assert_eq!(print(&module), EVERYTHING);
}

#[test]
fn a_body_can_name_the_block_of_an_earlier_one() {
    let text = "define void @f() { br label %b  b: ret void }
        define ptr @g() { ; blockaddress(@f, %nowhere) }
          ret ptr blockaddress(@f, %b) }";
    assert!(reprinted(text).contains("ret ptr blockaddress(@f, %b)"));
}

#[test]
fn repeated_names_are_told_apart() {
    let text = "define i8 @f(i8 %x, i8 %x1) { %y = add i8 %x, %x1  ret i8 %y }";
    let mut module = read(text.as_bytes()).unwrap();
    let function = module.globals.find(b"f").unwrap();
    let mut body = module.take_body(function).unwrap();
    let first = body.insts().next().unwrap();
    body.set_name(first, b"x");
    module.set_body(function, body);
    assert_eq!(
        BlockPrinter::new(&module).blocks(function),
        ["0:\n  %x2 = add i8 %x, %x1\n  ret i8 %x2\n"]
    );
}

/// A function that adds and branches, with its blocks in reverse so that uses come first.
fn chain(names: &[Vec<u8>]) -> String {
    let spell = |kind: char, index: usize| {
        let name = [&names[index][..], format!(".{kind}{index}").as_bytes()].concat();
        lindworm_ir::spelling::name(&name).to_string()
    };
    let mut text = format!(
        "define i8 @f(i8 %{}) {{\n  br label %{}\n",
        spell('v', 0),
        spell('b', 1)
    );
    for index in (1..names.len()).rev() {
        let (block, value, previous) =
            (spell('b', index), spell('v', index), spell('v', index - 1));
        text += &format!("{block}:\n  %{value} = add i8 %{previous}, {index}\n");
        text += &match index + 1 < names.len() {
            true => format!("  br label %{}\n", spell('b', index + 1)),
            false => format!("  ret i8 %{value}\n"),
        };
    }
    text + "}\n"
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_number_reads_back(bits: u128, width in 1..200_u32, choice in 0..8_usize) {
        let mut module = read(b"@g = global i8 0").unwrap();
        let floats = [Type::HALF, Type::FLOAT, Type::DOUBLE, Type::X86_FP80, Type::FP128];
        let make = |module: &lindworm_ir::Module| match floats.get(choice) {
            Some(&ty) => module.float(ty, bits),
            None if choice == 5 => module.float(Type::DOUBLE, (f64::from(width) / 8.0).to_bits().into()),
            None => module.int128(Type::int(width), bits as i128),
        };
        let (global, number) = (module.globals.find(b"g").unwrap(), make(&module));
        module.globals[global].value_type = module.constant_type(number);
        module.globals[global].as_variable_mut().unwrap().initializer = Some(number);
        let again = read(print(&module).as_bytes()).unwrap();
        prop_assert_eq!(again.globals[global].as_variable().unwrap().initializer, Some(make(&again)));
    }

    #[test]
    fn any_names_read_back(names in prop::collection::vec(prop::collection::vec(1..=255_u8, 0..20), 2..8)) {
        let words = |text: &str| {
            let lines = text.lines().map(|line| line.split(" ; preds").next().unwrap().trim());
            lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
        };
        let text = chain(&names);
        prop_assert_eq!(words(&reprinted(&text)), words(&text));
    }

    #[test]
    fn damaged_text_is_refused_or_prints_as_valid_text(place in 0..EVERYTHING.len(), bit in 0..9_u8) {
        let mut text = EVERYTHING.as_bytes().to_vec();
        match bit {
            8 => text.truncate(place),
            _ => text[place] ^= 1 << bit,
        }
        if let Ok(module) = read(&text) {
            prop_assert!(read(print(&module).as_bytes()).is_ok());
        }
    }
}
