//! `llvm.masked.load` and `llvm.masked.store`, which touch only the lanes that their mask has.

use lindworm_ir::Type;

use crate::memory::size_of;
use crate::{Datum, Interpreter, Outcome};

impl Interpreter<'_> {
    /// Loads or stores the chosen lanes of a vector of a type. Gives the vector with those loaded.
    pub(crate) fn access_lanes(
        &mut self,
        ty: Type,
        [pointer, mask, vector]: [&Datum; 3],
        writes: bool,
    ) -> Outcome<Datum> {
        let (module, lane) = (self.module, self.module.types.scalar(ty));
        let (size, mut lanes) = (size_of(module, lane)?, vector.members().to_vec());
        for ((value, is_chosen), index) in lanes.iter_mut().zip(mask.members()).zip(0..) {
            if is_chosen.definite("a lane of a mask")? == 0 {
                continue;
            }
            let address = (pointer.definite("an address")? as u64).wrapping_add(index * size);
            match writes {
                true => self.memory.store(module, address, lane, value)?,
                false => *value = self.memory.load(module, address, lane)?,
            }
            self.memory.loans.access(
                &Datum::from(u128::from(address)).based_on(pointer),
                size,
                writes,
            )?;
        }
        Ok(Datum::Members(lanes))
    }
}
