//! Where the stack slots that move to a coroutine's frame lie in it.

use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Error, Inst, Intrinsic, Opcode, Result, Sort};
use rustc_hash::FxHashSet;

use super::survivors::Search;
use super::{HEADER_BYTES, calls_of};

/// A slot in the frame.
pub struct Field {
    pub slot: Inst,
    pub offset: u64,
    pub bytes: u64,
    /// Set if the frame's memory may lack the slot's alignment, so that the address is rounded up.
    pub rounding: Option<u64>,
}

pub struct Frame {
    pub begin: Inst,
    /// Each `coro.suspend`, by its index.
    pub suspensions: Vec<Inst>,
    pub fields: Vec<Field>,
    /// The carriers that stay on the stack, and become values again.
    pub carriers: Vec<Inst>,
    /// The blocks that only the ramp runs, as it returns.
    pub returning: FxHashSet<Block>,
    /// The instructions that may give the frame back.
    pub releases: Vec<Inst>,
    /// Where the index of the latest suspension lies.
    pub index: u64,
    pub bytes: u64,
    pub align: u64,
}

impl Frame {
    /// For a prepared body that starts with so many carriers.
    pub fn plan(editor: &Editor, carriers: usize) -> Result<Self> {
        let (module, begin) = (editor.module, calls_of(editor, Intrinsic::CoroBegin)[0]);
        let id = editor
            .operand(begin, 1)
            .as_inst()
            .filter(|&it| editor.intrinsic(it) == Some(Intrinsic::CoroId));
        let id =
            id.ok_or_else(|| Error::new("`llvm.coro.begin` needs the token of `llvm.coro.id`"))?;
        let given_align = module
            .as_unsigned(editor.operand(id, 1))
            .filter(|&it| it != 0)
            .unwrap_or(16) as u64;
        let promise = editor.made_by(editor.operand(id, 2), Opcode::Alloca);
        if promise.is_none() && editor.operand(id, 2).as_inst().is_some() {
            return Err(Error::new("a coroutine's promise must be an `alloca`"));
        }
        let suspensions = calls_of(editor, Intrinsic::CoroSuspend);
        let search = Search::new(editor, begin);
        let slots = Vec::from_iter(
            editor
                .block_insts(Block::ENTRY)
                .filter(|&it| editor.opcode(it) == Opcode::Alloca),
        );
        let mut moved = Vec::from_iter(
            slots
                .iter()
                .copied()
                .filter(|&it| Some(it) == promise || search.outlasts(it)),
        );
        if moved.iter().any(|&slot| search.has_early_alias(slot)) {
            return Err(Error::unsupported(
                "an address in the frame that is merged or stored before `llvm.coro.begin`, \
                 or used where that may not have run",
            ));
        }
        let carriers = slots[..carriers]
            .iter()
            .copied()
            .filter(|it| moved.binary_search(it).is_err())
            .collect();
        moved.order_by_key(|&slot| {
            (
                Some(slot) != promise,
                std::cmp::Reverse(editor.allocation(slot).align.bytes()),
            )
        });

        let mut frame = Self {
            begin,
            suspensions,
            fields: Vec::new(),
            carriers,
            releases: search.releases(),
            returning: search.zones.returning,
            index: 0,
            bytes: HEADER_BYTES,
            align: 8,
        };
        for slot in moved {
            let (allocation, count) = (
                editor.allocation(slot),
                module.as_unsigned(editor.operand(slot, 0)),
            );
            let bytes = module
                .types
                .layout(allocation.ty)?
                .size
                .saturating_mul(count.unwrap_or(1) as u64);
            let wanted = allocation.align.bytes();
            let rounding = (wanted > given_align && Some(slot) != promise).then_some(wanted);
            let align = rounding.map_or(wanted, |_| given_align);
            let offset = frame.reserve(bytes.max(1).saturating_add(wanted - align), align)?;
            frame.fields.push(Field {
                slot,
                offset,
                bytes,
                rounding,
            });
        }
        frame.index = frame.reserve(4, 4)?;
        frame.bytes = frame.bytes.next_multiple_of(frame.align);
        Ok(frame)
    }

    fn reserve(&mut self, bytes: u64, align: u64) -> Result<u64> {
        const MAX_BYTES: u64 = 1 << 30;
        let offset = self.bytes.next_multiple_of(align);
        (self.bytes, self.align) = (offset.saturating_add(bytes), self.align.max(align));
        match self.bytes {
            ..=MAX_BYTES => Ok(offset),
            _ => Err(Error::new(
                "the coroutine's frame is past the limit of 1 GiB",
            )),
        }
    }
}
