//! Writes a compiled function: its instructions among labels, unwind steps and source lines.

use std::collections::{BTreeSet, HashMap};
use std::io;

use lindworm_code::{Frame, IN_POOL, Place, Point};

use super::exceptions::{DISTANCE, DISTANCE_TO_POINTER};
use super::{Contents, Writer};

impl Writer<'_> {
    /// Writes the function of a frame, and gives the offset at which its bytes end.
    pub(super) fn function(&mut self, contents: &mut Contents, index: usize) -> io::Result<u64> {
        let (frame, listed) = (&self.code.frames()[index], &self.listing.functions[index]);
        let Place::Section { offset: start, .. } = self.code.symbols()[frame.start.index()].place
        else {
            unreachable!("a function lies in a section");
        };
        let (head, end) = (listed.extent.start, start + u64::from(frame.length));
        writeln!(self.out, "\n\t.balign {}", listed.alignment)?;
        if head % listed.alignment != 0 {
            writeln!(self.out, "\t.zero {}", head % listed.alignment)?;
        }
        contents.end = Some((end, self.label((frame.start, frame.length))));
        self.fixed_bytes(contents, head..start, true)?;
        self.symbols_up_to(contents, start)?;
        self.open_frame(frame)?;
        let labels = self.instructions(contents, index, start)?;
        writeln!(self.out, "\t.cfi_endproc")?;
        contents.end = None;
        // Without constants, code may still take the address of its own end.
        let empty_pool = labels.range(IN_POOL..).next().map(|_| (frame.length, 1));
        if let Some((pool, alignment)) = listed.outline.pool.or(empty_pool) {
            writeln!(self.out, "\t.balign {alignment}")?;
            let mut done = start + u64::from(pool);
            for &offset in labels.range(IN_POOL..) {
                let here = start + u64::from(offset - IN_POOL);
                self.fixed_bytes(contents, done..here, true)?;
                writeln!(self.out, "{}:", self.label((frame.start, offset)))?;
                done = here;
            }
            self.fixed_bytes(contents, done..listed.extent.end, true)?;
        }
        Ok(listed.extent.end)
    }

    fn open_frame(&mut self, frame: &Frame) -> io::Result<()> {
        writeln!(self.out, "\t.cfi_startproc")?;
        if frame.signs_with_second_key {
            writeln!(self.out, "\t.cfi_b_key_frame")?;
        }
        if let Some(handler) = &frame.handler {
            let [routine, table] =
                [handler.personality, handler.table].map(|it| &self.names[it.index()]);
            writeln!(
                self.out,
                "\t.cfi_personality {DISTANCE_TO_POINTER:#x}, {routine}"
            )?;
            writeln!(self.out, "\t.cfi_lsda {DISTANCE:#x}, {table}")?;
        }
        Ok(())
    }

    /// Gives the offsets that need labels, among which are those in the constants.
    fn instructions(
        &mut self,
        contents: &mut Contents,
        index: usize,
        start: u64,
    ) -> io::Result<BTreeSet<u32>> {
        let (frame, outline) = (
            &self.code.frames()[index],
            &self.listing.functions[index].outline,
        );
        let stretch = contents.stretch(start..start + u64::from(frame.length));
        let lines = self
            .disassemble(&stretch, Some(frame.start))
            .expect("whole instructions");
        let mut labels = self.labels[&frame.start].clone();
        labels.extend(lines.iter().filter_map(|line| line.target));
        let mut blocks: HashMap<_, Vec<_>> = HashMap::new();
        for (offset, name) in &outline.blocks {
            blocks.entry(*offset).or_default().push(&**name);
        }
        let mut steps = self.code.steps(frame).iter().peekable();
        let texts = lines.iter().map(|line| (line.offset, Some(&line.text)));
        for (offset, text) in texts.chain([(frame.length, None)]) {
            while let Some((_, step)) = steps.next_if(|it| it.0 <= offset) {
                writeln!(self.out, "\t{step}")?;
            }
            let label = match offset > 0 && labels.contains(&offset) {
                true => self.label((frame.start, offset)) + ":",
                false => String::new(),
            };
            match blocks.get(&offset) {
                Some(names) => writeln!(
                    self.out,
                    "{label:39} {} {}",
                    self.comment_mark(),
                    names.join(", ")
                )?,
                None if label.is_empty() => {}
                None => writeln!(self.out, "{label}")?,
            }
            if let Some(text) = text {
                self.symbols_up_to(contents, start + u64::from(offset))?;
                self.source_lines((frame.start, offset))?;
                writeln!(self.out, "\t{text}")?;
            }
        }
        Ok(labels)
    }

    fn source_lines(&mut self, point: Point) -> io::Result<()> {
        for row in self.lines.remove(&point).unwrap_or_default() {
            let mark = if row.ends_prologue {
                " prologue_end"
            } else {
                ""
            };
            let (file, line, column) = (row.file, row.line, row.column);
            writeln!(
                self.out,
                "\t.loc {file} {line} {column}{mark} is_stmt {}",
                u8::from(row.is_statement)
            )?;
        }
        Ok(())
    }
}
