//! What we write, we read back.

use lindworm_ir::{Body, BodySource, ConstantKind, Module};

use crate::{MODULES, assemble, assert_same_text, disassemble};

#[test]
fn every_construct_survives() {
    for text in MODULES {
        let printed = lindworm_text::print(&lindworm_text::read(text.as_bytes()).unwrap());
        assert_same_text(&disassemble(&assemble(text)), &printed);
    }
    assert!(disassemble(&assemble(MODULES[2])).contains("#dbg_assign"));
}

#[test]
fn the_bytes_do_not_depend_on_ids() {
    for text in MODULES {
        let first = assemble(text);
        // The two readers intern in different orders.
        let module = lindworm_bitcode::read(&first).unwrap();
        assert!(lindworm_bitcode::write(&module).unwrap() == first);
    }
}

#[test]
fn a_wrapper_and_padding_change_nothing() {
    let stream = assemble(MODULES[0]);
    let header = [0x0b17_c0de, 0, 20, stream.len() as u32, 7].map(u32::to_le_bytes);
    let wrapped = [header.as_flattened(), &stream, &[0; 12]].concat();
    assert!(lindworm_bitcode::is_bitcode(&wrapped));
    assert_same_text(&disassemble(&wrapped), &disassemble(&stream));
    assert_same_text(
        &disassemble(&[&stream[..], b"\n"].concat()),
        &disassemble(&stream),
    );
}

fn decode(module: &Module, source: &dyn BodySource, name: &str) -> Body {
    let (function, mut body) = (
        module.globals.find(name.as_bytes()).unwrap(),
        Body::default(),
    );
    source
        .decoder(false)
        .decode(module, function, &mut body)
        .unwrap();
    body
}

#[test]
fn a_body_binds_the_labels_that_another_thread_uses() {
    let bytes = assemble(MODULES[0]);
    let (module, source) = lindworm_bitcode::open(&bytes).unwrap();
    let (owner, user) = std::thread::scope(|scope| {
        let user = scope.spawn(|| decode(&module, &source, "inline"));
        (decode(&module, &source, "jumps"), user.join().unwrap())
    });
    let address = user.operand_pool()[0].as_constant().unwrap();
    let ConstantKind::BlockAddress(_, label) = module.constant(address) else {
        panic!("the function returns a block's address");
    };
    let blocks: Vec<_> = owner.labels.iter().map(|it| it.1.index()).collect();
    assert_eq!((blocks, owner.labels[2].0), (vec![1, 2, 3], label));
    assert!(!owner.has_names());
}

#[test]
fn a_deferred_body_is_not_written_as_a_declaration() {
    let bytes = assemble(MODULES[1]);
    let (module, _source) = lindworm_bitcode::open(&bytes).unwrap();
    let error = lindworm_bitcode::write(&module).unwrap_err();
    assert_eq!(error.function(), Some("arithmetic"));
}

#[test]
fn a_long_chain_of_metadata_needs_no_stack() {
    let links = (0..50_000).map(|n| format!("!{n} = !{{!{}}}\n", n + 1));
    let text = links.collect::<String>() + "!50000 = !{}\n!all = !{!0}";
    let module = lindworm_bitcode::read(&assemble(&text)).unwrap();
    assert_eq!(module.metadata.count(), 50_001);
}
