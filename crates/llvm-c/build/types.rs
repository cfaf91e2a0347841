//! The API's handles and enumerations, from `declarations/types.txt`.

use std::fmt::Write;

use crate::{read, rows};

struct Enumeration {
    /// `enum` for a typedef, `tag` for a tagged one, `bits` for numbers beside an unsigned type.
    form: String,
    name: String,
    members: Vec<(String, i64)>,
}

pub struct Types {
    /// Each one's name and the struct that it points to.
    handles: Vec<(String, String)>,
    enumerations: Vec<Enumeration>,
    /// The structs and callbacks, in C.
    records: String,
}

impl Types {
    pub fn read() -> Self {
        let (mut handles, mut enumerations) = (Vec::new(), Vec::<Enumeration>::new());
        for row in rows(&read("declarations/types.txt")) {
            match Vec::from_iter(row.split_whitespace())[..] {
                ["handle", name, target] => handles.push((name.into(), target.into())),
                [form @ ("enum" | "tag" | "bits"), name] => enumerations.push(Enumeration {
                    form: form.into(),
                    name: name.into(),
                    members: Vec::new(),
                }),
                ref words => {
                    let members = &mut enumerations.last_mut().expect("a heading").members;
                    for word in words {
                        let next = members.last().map_or(0, |it| it.1 + 1);
                        members.push(match word.split_once('=') {
                            Some((name, number)) => (in_full(name), number.parse().expect(word)),
                            None => (in_full(word), next),
                        });
                    }
                }
            }
        }
        Self {
            handles,
            enumerations,
            records: read("declarations/records.h"),
        }
    }

    /// The C type that a Rust type is named after.
    pub fn c_name(&self, ty: &str) -> String {
        if let Some(found) = self.enumerations.iter().find(|it| it.name == ty) {
            let keyword = if found.form == "tag" { "enum " } else { "" };
            return format!("{keyword}{ty}");
        }
        let stem = ty.trim_start_matches("LLVM").trim_end_matches("Ref");
        let is_known = |name: &String| {
            let mut words = self.records.split(|it: char| !it.is_alphanumeric());
            self.handles.iter().any(|it| it.0 == *name) || words.any(|it| it == name)
        };
        let candidates = [("", "Ref"), ("Orc", "Ref"), ("", ""), ("Orc", "")];
        let mut names = (candidates.iter()).map(|(start, end)| format!("LLVM{start}{stem}{end}"));
        names
            .find(is_known)
            .unwrap_or_else(|| panic!("C has no type for `{ty}`"))
    }

    pub fn in_rust(&self) -> String {
        let mut text = String::new();
        for Enumeration { name, members, .. } in &self.enumerations {
            _ = writeln!(text, "pub type {name} = u32;");
            for (member, number) in members {
                _ = writeln!(text, "pub const {member}: {name} = {};", *number as u32);
            }
        }
        text
    }

    pub fn in_c(&self) -> String {
        let mut text = String::new();
        for (name, target) in &self.handles {
            _ = writeln!(text, "typedef struct {target} *{name};");
        }
        for enumeration in &self.enumerations {
            let (name, mut list) = (&enumeration.name, String::from("{\n"));
            for (member, number) in &enumeration.members {
                _ = writeln!(list, "  {member} = {number},");
            }
            _ = match &*enumeration.form {
                "enum" => writeln!(text, "\ntypedef enum {list}}} {name};"),
                "tag" => writeln!(text, "\nenum {name} {list}}};"),
                _ => writeln!(text, "\nenum {list}}};\ntypedef unsigned {name};"),
            };
        }
        text + "\n" + &self.records
    }
}

fn in_full(member: &str) -> String {
    match member.starts_with("CSK_") {
        true => member.to_owned(),
        false => format!("LLVM{member}"),
    }
}
