//! What a body's values and blocks are called in text.

use std::fmt::{self, Display};

use lindworm_ir::{Block, Body, Inst, Type, spelling};
use rustc_hash::FxHashSet;

#[derive(Clone)]
pub enum LocalName {
    Number(u32),
    Text(Box<[u8]>),
}

impl Display for LocalName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(out),
            Self::Text(text) => spelling::name(text).fmt(out),
        }
    }
}

#[derive(Default)]
pub struct LocalNames {
    insts: Vec<LocalName>,
    blocks: Vec<LocalName>,
}

impl LocalNames {
    /// Numbers what has no name, and gives a repeated name a suffix that nothing else has.
    pub fn new(body: &Body) -> Self {
        let stated = body
            .arguments()
            .chain(body.insts())
            .map(|inst| body.name(inst));
        let stated = stated.chain(body.blocks().map(|block| body.block_name(block)));
        let stated: FxHashSet<&[u8]> = stated.filter(|name| !name.is_empty()).collect();
        let mut taken = FxHashSet::<Box<[u8]>>::default();
        let (mut numbers, mut suffixes) = (0.., 1_u64..);
        let mut choose = |wanted: &[u8]| {
            if wanted.is_empty() {
                return LocalName::Number(numbers.next().unwrap_or_default());
            }
            let mut name: Box<[u8]> = wanted.into();
            while taken.contains(&name) || *name != *wanted && stated.contains(&*name) {
                name = [
                    wanted,
                    suffixes.next().unwrap_or_default().to_string().as_bytes(),
                ]
                .concat()
                .into();
            }
            taken.insert(name.clone());
            LocalName::Text(name)
        };
        let mut names = Self {
            insts: body.arguments().map(|it| choose(body.name(it))).collect(),
            blocks: Vec::new(),
        };
        for block in body.blocks() {
            names.blocks.push(choose(body.block_name(block)));
            names
                .insts
                .extend(body.block_insts(block).map(|inst| match body.ty(inst) {
                    Type::VOID => LocalName::Number(u32::MAX),
                    _ => choose(body.name(inst)),
                }));
        }
        names
    }

    pub fn inst(&self, inst: Inst) -> &LocalName {
        &self.insts[inst.index()]
    }

    pub fn block(&self, block: Block) -> &LocalName {
        &self.blocks[block.index()]
    }
}
