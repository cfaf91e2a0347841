//! How types are spelled.

use super::{Field, Kind, Selector, Signature, Ty, Types};

impl Types {
    /// As `%T` shows it.
    pub fn name(&self, ty: Ty) -> String {
        let braced = |word: &str, items: Vec<String>| match items.is_empty() {
            true => format!("{word} {{}}"),
            false => format!("{word} {{ {} }}", items.join("; ")),
        };
        match self.own_kind(ty) {
            Kind::Basic(basic) => basic.name().to_owned(),
            Kind::Named(index) => self.named[*index].name.clone(),
            Kind::Pointer(target) => format!("*{}", self.name(*target)),
            Kind::Slice(element) => format!("[]{}", self.name(*element)),
            Kind::Array(element, length) => format!("[{length}]{}", self.name(*element)),
            Kind::Map(key, value) => format!("map[{}]{}", self.name(*key), self.name(*value)),
            Kind::Function(signature) => format!("func{}", self.signature_name(signature)),
            Kind::Tuple(members) => format!("({})", self.names(members).join(", ")),
            Kind::Struct(fields) => braced(
                "struct",
                fields.iter().map(|it| self.field_name(it)).collect(),
            ),
            Kind::Interface(methods) => {
                let show = |it: &Selector| {
                    let package = if it.name.package.is_some() {
                        "main."
                    } else {
                        ""
                    };
                    format!(
                        "{package}{}{}",
                        it.name.text,
                        self.signature_name(&self.signature(it.ty))
                    )
                };
                braced("interface", methods.iter().map(show).collect())
            }
        }
    }

    fn names(&self, list: &[Ty]) -> Vec<String> {
        list.iter().map(|&ty| self.name(ty)).collect()
    }

    fn field_name(&self, field: &Field) -> String {
        let tag = field
            .tag
            .as_ref()
            .map(|tag| format!(" {:?}", String::from_utf8_lossy(tag)));
        let ty = self.name(field.ty) + &tag.unwrap_or_default();
        if field.is_embedded {
            ty
        } else {
            format!("{} {ty}", field.name.text)
        }
    }

    fn signature_name(&self, signature: &Signature) -> String {
        let mut parameters = self.names(&signature.parameters);
        if let Some(last) = parameters.last_mut().filter(|_| signature.is_variadic) {
            last.replace_range(.."[]".len(), "...");
        }
        let (parameters, results) = (parameters.join(", "), self.names(&signature.results));
        match &results[..] {
            [] => format!("({parameters})"),
            [only] => format!("({parameters}) {only}"),
            _ => format!("({parameters}) ({})", results.join(", ")),
        }
    }
}
