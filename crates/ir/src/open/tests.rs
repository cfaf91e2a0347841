use proptest::prelude::*;

use super::*;
use crate::Constant;

/// The plainest thing that could stand for one open block.
#[derive(Default)]
struct Model(Vec<(Inst, Vec<Value>)>);

fn users(open: &mut OpenBodies, value: Value) -> Vec<(Inst, usize)> {
    let (mut found, mut next) = (Vec::new(), open.first_use(value));
    while let Some(it) = next {
        found.push((it.user, it.position));
        next = open.next_use(it);
    }
    found
}

proptest! {
    #[test]
    fn random_edits_keep_order_operands_and_uses(
        steps in prop::collection::vec((0..7_u8, any::<usize>(), any::<usize>()), 1..120),
    ) {
        let (module, mut open, mut model) = (crate::Module::default(), OpenBodies::default(), Model::default());
        let (body, block) = (open.add_body(&[Type::I32]), open.add_block());
        open.place_block(block, body, None);
        let argument = Value::from(open.arguments_of(body)[0]);
        for (action, first, second) in steps {
            let values = model.0.iter().map(|it| it.0.into());
            let values = Vec::from_iter(values.chain([argument, Constant::TRUE.into()]));
            let (value, at) = (values[second % values.len()], first % model.0.len().max(1));
            let Some(inst) = model.0.get(at).map(|it| it.0).filter(|_| action > 1) else {
                let inst = open.create(Operation::new(Opcode::Phi, Type::I32), &[value]);
                open.place(inst, model.0.get(at).map_or(block.into(), |it| it.0.into()));
                model.0.insert(at, (inst, vec![value]));
                continue;
            };
            match action {
                2 | 3 => {
                    open.push_operands(inst, &vec![value; second % 140]);
                    model.0[at].1.extend(vec![value; second % 140]);
                }
                4 => {
                    open.set_operand(inst, 0, value);
                    model.0[at].1[0] = value;
                }
                _ if value == inst.into() => {}
                _ => {
                    open.replace_uses(inst.into(), value);
                    open.erase(&module, inst);
                    open.recycle();
                    model.0.remove(at);
                    let operands = model.0.iter_mut().flat_map(|it| &mut it.1);
                    operands.filter(|it| **it == inst.into()).for_each(|it| *it = value);
                }
            }
        }
        let copy = open.snapshot(&module, body, true, &mut |value| value);
        prop_assert_eq!((copy.stray, copy.body.insts().len()), (None, model.0.len()));
        let number = |value: Value| match model.0.iter().position(|it| value == it.0.into()) {
            Some(index) => Inst::from_index(index + 1).into(),
            None => value,
        };
        let mut uses_of_argument = Vec::new();
        for (inst, (id, operands)) in copy.body.insts().zip(&model.0) {
            prop_assert_eq!(copy.body.operands(inst), Vec::from_iter(operands.iter().map(|&it| number(it))));
            uses_of_argument.extend((0..operands.len()).filter(|&it| operands[it] == argument).map(|it| (*id, it)));
        }
        let mut found = users(&mut open, argument);
        found.sort();
        uses_of_argument.sort();
        prop_assert_eq!(found, uses_of_argument);
    }
}

#[test]
fn an_operand_from_another_function_is_a_stray() {
    let (module, mut open) = (crate::Module::default(), OpenBodies::default());
    let [first, second] = [(); 2].map(|()| open.add_body(&[Type::I32]));
    let (block, foreign) = (open.add_block(), open.arguments_of(first)[0].into());
    let ret = open.create(Operation::new(Opcode::Ret, Type::VOID), &[foreign]);
    open.place(ret, block.into());
    open.place_block(block, first, None);
    assert_eq!(
        open.snapshot(&module, first, true, &mut |it| it).stray,
        None
    );
    open.detach_block(block);
    open.place_block(block, second, None);
    assert_eq!(
        open.snapshot(&module, second, true, &mut |it| it).stray,
        Some(foreign)
    );
}

#[test]
fn erased_functions_give_their_room_back() {
    let (module, mut open) = (crate::Module::default(), OpenBodies::default());
    let kept = open.add_body(&[Type::I8]);
    open.set_name(open.arguments_of(kept)[0], b"kept");
    for _ in 0..100 {
        let (body, block) = (open.add_body(&[Type::I32]), open.add_block());
        open.place_block(block, body, None);
        for _ in 0..500 {
            let operands = [open.arguments_of(body)[0].into()];
            let inst = open.create(Operation::new(Opcode::Freeze, Type::I32), &operands);
            open.place(inst, block.into());
        }
        open.erase_body(&module, body);
        open.recycle();
    }
    assert!(open.inst_count() < 600 && open.operand_pool().len() < 5000);
    assert_eq!(open.name(open.arguments_of(kept)[0]), b"kept");
}
