//! Lines that tell a user what was inlined, packed or outlined, and why not.

use std::fmt::{self, Display};

use lindworm_ir::edit::Editor;
use lindworm_ir::metadata::Field;
use lindworm_ir::{Global, Metadata, Module, spelling};

/// Collects remarks. The default collects none, and then no message is ever spelled.
#[derive(Debug, Default)]
pub struct Remarks(Option<String>);

impl Remarks {
    /// Remarks that are collected only if `enabled`.
    pub fn new(enabled: bool) -> Self {
        Self(enabled.then(String::new))
    }

    /// Whether remarks are collected.
    pub fn is_enabled(&self) -> bool {
        self.0.is_some()
    }

    /// Takes out what has been collected, and goes on collecting.
    pub(crate) fn take(&mut self) -> Self {
        Self(self.0.as_mut().map(std::mem::take))
    }

    /// Adds another's lines.
    pub(crate) fn append(&mut self, other: Self) {
        if let (Some(text), Some(more)) = (&mut self.0, other.0) {
            *text += &more;
        }
    }

    /// Notes what a pass did in a function, at a debug location or else where the function starts.
    pub(crate) fn add(
        &mut self,
        pass: &str,
        editor: &Editor,
        location: Option<Metadata>,
        message: impl FnOnce() -> String,
    ) {
        if let Some(text) = &mut self.0 {
            let (module, function) = (editor.module, editor.function);
            let node = location.or(module.globals[function].subprogram());
            let place = node.and_then(|node| source_position(module, node));
            let (place, name) = (place.unwrap_or_default(), symbol(module, function));
            *text += &format!("{place}{pass}: in {name}: {}\n", message());
        }
    }
}

/// A line for each remark.
impl Display for Remarks {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.0.as_deref().unwrap_or_default())
    }
}

/// `file:line:column: ` for a location, and `file:line: ` for a subprogram.
fn source_position(module: &Module, id: Metadata) -> Option<String> {
    let (store, node) = (&module.metadata, module.metadata.node(id)?);
    let file = node.get(Field::File);
    let file = file.or_else(|| store.node(node.get(Field::Scope)?)?.get(Field::File))?;
    let name = String::from_utf8_lossy(store.text(store.node(file)?, Field::Filename));
    let name = name.replace(char::is_control, "?");
    Some(
        match (node.number(Field::Line), node.number(Field::Column)) {
            (line, 0) => format!("{name}:{line}: "),
            (line, column) => format!("{name}:{line}:{column}: "),
        },
    )
}

/// A global as the text format names it.
pub(crate) fn symbol(module: &Module, global: Global) -> String {
    format!("@{}", spelling::name(module.globals[global].name()))
}

/// A value or block as the text format names it, or else what `otherwise` says.
pub(crate) fn local(name: &[u8], otherwise: impl Display) -> String {
    match name {
        [] => otherwise.to_string(),
        _ => format!("%{}", spelling::name(name)),
    }
}
