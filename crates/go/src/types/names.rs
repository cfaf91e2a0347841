//! How types are spelled.

use std::fmt::Write;

use super::{Direction, Field, Interface, Kind, Name, Signature, Ty, Types};
use crate::source::PackageId;

struct Speller<'a> {
    types: &'a Types,
    out: String,
    /// Within type arguments, packages go by their paths, and hidden fields have theirs.
    is_in_arguments: bool,
}

impl Types {
    /// As `%T` shows it.
    pub fn name(&self, ty: Ty) -> String {
        let mut speller = Speller {
            types: self,
            out: String::new(),
            is_in_arguments: false,
        };
        speller.ty(ty);
        speller.out
    }
}

impl Speller<'_> {
    fn put(&mut self, text: &str) -> &mut Self {
        self.out.push_str(text);
        self
    }

    fn list<T>(
        &mut self,
        items: &[T],
        separator: &str,
        mut spell: impl FnMut(&mut Self, &T),
    ) -> &mut Self {
        for (index, item) in items.iter().enumerate() {
            spell(self.put(if index == 0 { "" } else { separator }), item);
        }
        self
    }

    fn types(&mut self, list: &[Ty], separator: &str) -> &mut Self {
        self.list(list, separator, |this, &ty| _ = this.ty(ty))
    }

    fn package(&mut self, package: PackageId) {
        let package = &self.types.sources.packages[package];
        self.put(if self.is_in_arguments {
            &package.path
        } else {
            &package.name
        })
        .put(".");
    }

    fn ty(&mut self, ty: Ty) -> &mut Self {
        match self.types.own_kind(ty) {
            Kind::Basic(basic) => self.put(basic.name()),
            Kind::Named(_, arguments) => self.named(ty, arguments),
            Kind::Parameter(_) => self.put(self.types.parameter_name(ty)),
            Kind::Pointer(target) => self.put("*").ty(*target),
            Kind::Slice(element) => self.put("[]").ty(*element),
            Kind::Array(element, length) => self.put(&format!("[{length}]")).ty(*element),
            Kind::Map(key, element) => self.put("map[").ty(*key).put("]").ty(*element),
            Kind::Channel(Direction::Receiving, element) => self.put("<-chan ").ty(*element),
            Kind::Channel(Direction::Sending, element) => self.put("chan<- ").ty(*element),
            Kind::Channel(Direction::Both, element) => match self.types.own_kind(*element) {
                Kind::Channel(Direction::Receiving, _) => self.put("chan (").ty(*element).put(")"),
                _ => self.put("chan ").ty(*element),
            },
            Kind::Function(signature) => self.put("func").signature(signature),
            Kind::Tuple(members) => self.put("(").types(members, ", ").put(")"),
            Kind::Struct(fields) if fields.is_empty() => self.put("struct {}"),
            Kind::Struct(fields) => self
                .put("struct { ")
                .list(fields, "; ", Self::field)
                .put(" }"),
            Kind::Interface(_) if ty == Ty::ANY => self.put("interface {}"),
            Kind::Interface(interface) => self.put("interface { ").interface(interface).put(" }"),
        }
    }

    fn named(&mut self, ty: Ty, arguments: &[Ty]) -> &mut Self {
        let definition = self.types.definition(ty).expect("it is named");
        definition
            .package
            .into_iter()
            .for_each(|it| self.package(it));
        self.put(definition.name);
        if !arguments.is_empty() {
            let (outer, own) = arguments.split_at(definition.outer_parameter_count);
            let was_in_arguments = std::mem::replace(&mut self.is_in_arguments, true);
            let separator = if outer.is_empty() || own.is_empty() {
                ""
            } else {
                ";"
            };
            self.put("[")
                .types(outer, ",")
                .put(separator)
                .types(own, ",")
                .put("]");
            self.is_in_arguments = was_in_arguments;
        }
        if self.is_in_arguments && definition.local_number > 0 {
            _ = write!(self.out, "·{}", definition.local_number);
        }
        self
    }

    fn name(&mut self, name: Name, is_qualified: bool) -> &mut Self {
        if name.is_hidden && is_qualified {
            self.package(name.package);
        }
        self.put(name.text)
    }

    fn field(&mut self, field: &Field) {
        let base = match *self.types.own_kind(field.ty) {
            Kind::Pointer(target) => target,
            _ => field.ty,
        };
        let is_own_name = match (self.types.own_kind(base), self.types.definition(base)) {
            (_, Some(definition)) => definition.name == field.name.text,
            (kind, _) => matches!(kind, Kind::Basic(basic) if basic.name() == field.name.text),
        };
        if !(field.is_embedded && is_own_name) {
            self.name(field.name, self.is_in_arguments)
                .put(if field.is_embedded { " = " } else { " " });
        }
        self.ty(field.ty);
        if !field.tag.is_empty() {
            _ = write!(self.out, " {:?}", String::from_utf8_lossy(&field.tag));
        }
    }

    fn interface(&mut self, interface: &Interface) -> &mut Self {
        if interface.is_comparable {
            self.put("comparable; ");
        }
        self.list(&interface.methods, "; ", |this, method| {
            let signature = this.types.signature(method.ty);
            this.name(method.name, true).signature(signature);
        });
        let terms = interface.terms.as_deref().unwrap_or_default();
        self.put(if terms.is_empty() || interface.methods.is_empty() {
            ""
        } else {
            "; "
        });
        self.list(terms, " | ", |this, term| {
            _ = this.put(if term.is_loose { "~" } else { "" }).ty(term.ty)
        })
    }

    fn signature(&mut self, signature: &Signature) -> &mut Self {
        match signature
            .parameters
            .split_last()
            .filter(|_| signature.is_variadic)
        {
            Some((&last, others)) => {
                let dots = if others.is_empty() { "..." } else { ", ..." };
                let element = self.types.element(last);
                self.put("(").types(others, ", ").put(dots).ty(element)
            }
            None => self.put("(").types(&signature.parameters, ", "),
        };
        match signature.results[..] {
            [] => self.put(")"),
            [only] => self.put(") ").ty(only),
            _ => self.put(") (").types(&signature.results, ", ").put(")"),
        }
    }
}
