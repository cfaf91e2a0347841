//! Writes the exception tables, with labels for the calls and landing pads.

use std::io;

use lindworm_code::{ExceptionTable, Frame, Handler};

use super::{Writer, byte_directive};

/// `DW_EH_PE_pcrel | DW_EH_PE_sdata4`
pub const DISTANCE: u8 = 0x1b;
/// With `DW_EH_PE_indirect`.
pub const DISTANCE_TO_POINTER: u8 = 0x9b;
const OMITTED: u8 = 0xff;
const UNSIGNED: u8 = 0x01;

impl Writer<'_> {
    pub(super) fn exception_tables(&mut self) -> io::Result<()> {
        let mut table = ExceptionTable::default();
        for frame in self.code.frames() {
            if let Some(handler) = &frame.handler {
                table.arrange(&handler.exceptions, frame.length);
                self.exception_table(frame, handler, &table)?;
            }
        }
        Ok(())
    }

    /// In it, the labels 1 to 4 lie around the types' offset and around the regions.
    fn exception_table(
        &mut self,
        frame: &Frame,
        handler: &Handler,
        table: &ExceptionTable,
    ) -> io::Result<()> {
        writeln!(
            self.out,
            "\t.balign 4\n{}:",
            self.names[handler.table.index()]
        )?;
        writeln!(
            self.out,
            "\t{}",
            byte_directive(&[OMITTED, DISTANCE_TO_POINTER])
        )?;
        writeln!(
            self.out,
            "\t.uleb128 4f-1f\n1:\t.byte {UNSIGNED}\n\t.uleb128 3f-2f\n2:"
        )?;
        for region in &table.regions {
            let offsets = [0, region.start, region.end, region.pad];
            let [base, start, end, pad] = offsets.map(|offset| self.label((frame.start, offset)));
            writeln!(
                self.out,
                "\t.uleb128 {start}-{base}, {end}-{start}, {pad}-{base}, {}",
                region.action
            )?;
        }
        writeln!(self.out, "3:")?;
        self.plain_data(&table.actions)?;
        for pointer in handler.types.iter().rev() {
            match pointer {
                Some(pointer) => writeln!(self.out, "\t.long {}-.", self.names[pointer.index()])?,
                None => writeln!(self.out, "\t.long 0")?,
            }
        }
        writeln!(self.out, "4:")?;
        self.plain_data(&table.filters)
    }
}
