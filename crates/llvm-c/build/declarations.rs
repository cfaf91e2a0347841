//! Finds the API's functions in the sources, which `rustfmt` keeps regular.

use std::fs;

use crate::{read, rows};

#[derive(Clone)]
pub struct Function {
    /// Its name in C.
    pub name: String,
    /// The Rust function that does the work.
    pub path: String,
    /// The type of that one's first parameter, if it is the context.
    pub context: Option<String>,
    /// The arguments that a family's row supplies, after the context.
    pub fixed: Vec<String>,
    /// The names and Rust types of those that C supplies.
    pub parameters: Vec<(String, String)>,
    pub result: String,
}

/// A function that is exported only so that clients link.
pub struct Missing {
    pub name: String,
    pub result: String,
    pub parameters: String,
}

pub fn read_api() -> Vec<Function> {
    let files = fs::read_dir("src/api").expect("the API has a folder");
    let mut files = Vec::from_iter(files.map(|it| it.expect("an entry").path()));
    files.sort();
    let mut functions = Vec::new();
    for file in files {
        let module = file.file_stem().expect("a name").to_string_lossy();
        let text = read(&file);
        let declared = text.split("\npub fn ").skip(1);
        let declared = Vec::from_iter(declared.map(|it| parse_function(&module, it)));
        for family in text.split("\nfamily! {").skip(1) {
            functions.extend(parse_family(family, &declared));
        }
        functions.extend(
            declared
                .into_iter()
                .filter(|it| it.name.starts_with("LLVM")),
        );
    }
    functions.sort_by(|a, b| a.name.cmp(&b.name));
    functions
}

fn parse_function(module: &str, text: &str) -> Function {
    let head = text.split_once('{').expect("a body").0;
    let (name, rest) = head.split_once('(').expect("parameters");
    let (list, result) = match rest.split_once(") ->") {
        Some(parts) => parts,
        None => (rest.trim_end().trim_end_matches(')'), "()"),
    };
    let parameter = |text: String| {
        let (name, ty) = text.split_once(": ").expect("a type");
        let name = name.trim_start_matches("mut ").trim_start_matches('_');
        (name.to_owned(), ty.to_owned())
    };
    let mut parameters = Vec::from_iter(split_list(list).into_iter().map(parameter));
    let has_context = parameters.first().is_some_and(|it| it.0 == "cx");
    Function {
        name: name.to_owned(),
        path: format!("{module}::{name}"),
        context: has_context.then(|| parameters.remove(0).1),
        fixed: Vec::new(),
        parameters,
        result: result.trim().to_owned(),
    }
}

/// `model: LLVMName(first, arguments); ... }`
fn parse_family(text: &str, declared: &[Function]) -> Vec<Function> {
    let (model, rest) = text.split_once(':').expect("a model");
    let model = declared.iter().find(|it| it.name == model.trim());
    let model = model.expect("a family's model is in its file");
    let rows = rest.split_once('}').expect("an end").0.split(';');
    let member = |row: &str| {
        let (name, arguments) = row.trim().split_once('(')?;
        let fixed = split_list(arguments.strip_suffix(')')?);
        Some(Function {
            name: name.to_owned(),
            parameters: model.parameters[fixed.len()..].to_vec(),
            fixed,
            ..model.clone()
        })
    };
    rows.filter_map(member).collect()
}

/// Splits at the commas that no brackets enclose.
fn split_list(list: &str) -> Vec<String> {
    let mut depth = 0;
    let items = list.split(|letter| {
        match letter {
            '(' | '[' | '<' => depth += 1,
            ')' | ']' | '>' => depth -= 1,
            _ => {}
        }
        letter == ',' && depth == 0
    });
    let items = items.map(|it| it.trim().to_owned());
    items.filter(|it| !it.is_empty()).collect()
}

pub fn read_missing() -> Vec<Missing> {
    let table = read("declarations/missing.txt");
    let parse = |row: &str| {
        let [name, result, parameters] = Vec::from_iter(row.split(" | "))[..] else {
            panic!("`{row}` lacks a column");
        };
        Missing {
            name: name.to_owned(),
            result: result.to_owned(),
            parameters: parameters.to_owned(),
        }
    };
    rows(&table).map(parse).collect()
}
