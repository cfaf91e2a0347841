//! The code extractor.

use lindworm_ir::public::public_error;
use lindworm_ir::{self as ir, Error, ErrorKind};

use super::Block;
use crate::{Module, Result};

/// Extracting.
impl Module {
    /// A copy in which some blocks of one function have moved to a new, internal function, which it
    /// calls in their place. Values from outside become parameters.
    ///
    /// Control may enter the blocks only by the first. If they cannot move, the error says why.
    ///
    /// ```
    /// let module = lindworm::Module::read(
    ///     "declare void @report(i32)
    ///      define void @check(i1 %fails, i32 %code) {
    ///        br i1 %fails, label %rare, label %done
    ///      rare:
    ///        call void @report(i32 %code)
    ///        br label %done
    ///      done:
    ///        ret void
    ///      }",
    /// )?;
    /// let rare = module.function("check").unwrap().blocks().filter(|it| it.name() == Some("rare"));
    /// let split = module.extract(rare, "slow_path")?;
    /// assert_eq!(split.function("slow_path").unwrap().type_name(), "void (i32)");
    /// # Ok::<(), lindworm::Error>(())
    /// ```
    pub fn extract<'m>(
        &'m self,
        blocks: impl IntoIterator<Item = Block<'m>>,
        name: &str,
    ) -> Result<Self> {
        self.extracted(&Vec::from_iter(blocks), name)
            .map_err(public_error)
    }

    fn extracted(&self, blocks: &[Block], name: &str) -> ir::Result<Self> {
        let misuse = |message: String| Error::new(message).of_kind(ErrorKind::Misuse);
        let function = blocks.first().map(|it| it.function);
        let function = function
            .filter(|it| {
                std::ptr::eq(it.module, &self.ir)
                    && blocks.iter().all(|block| block.function == *it)
            })
            .ok_or_else(|| {
                misuse("a region must be some blocks of one function of this module".into())
            })?;
        let (mut copy, ids) = (self.clone(), Vec::from_iter(blocks.iter().map(|it| it.id)));
        let new = lindworm_driver::extract_region(&mut copy.ir, function.id, &ids)?;
        let is_named = !name.contains('\0') && copy.ir.globals.rename(new, name.as_bytes()).is_ok();
        if !is_named {
            return Err(misuse(format!("the name `{name}` is not free")));
        }
        copy.ir.settle();
        ir::verify::verify(&copy.ir)?;
        Ok(copy)
    }
}
