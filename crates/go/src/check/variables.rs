//! Package-level variables, and the bodies that give them their first values.

use std::collections::BTreeMap;

use super::Checker;
use super::declarations::Syntax;
use super::scope::Entity;
use crate::constant::Constant;
use crate::source::{Error, Position, Result, embedded_files};
use crate::syntax::Values;
use crate::tree::{DeclarationId, Expression, Form, Statement, Target};
use crate::types::{Basic, Kind, Ty};

impl Checker {
    /// The variable whose initializer gives this one its value. Those that share a call have the first's.
    pub fn initializer_of(&self, id: DeclarationId) -> Option<DeclarationId> {
        let Syntax::Variable(line, place) = self.declarations[id].syntax else {
            return None;
        };
        match line.values.len() {
            0 => line
                .directives
                .iter()
                .any(|it| it.text.starts_with("go:embed "))
                .then_some(id),
            count if count == line.names.len() => Some(id),
            _ => Some(id - place),
        }
    }

    pub(super) fn global_variable(
        &mut self,
        line: &'static Values,
        id: DeclarationId,
    ) -> Result<Entity> {
        if let Some(ty) = &line.ty {
            return Ok(Entity::Global(id, self.type_of(ty)?));
        }
        match self.initializer_of(id) {
            Some(first) if first != id => self.resolve(first).map(drop)?,
            _ => self.check_initializer(id)?,
        }
        self.declarations[id].entity.clone().ok_or(Error::REPORTED)
    }

    /// Makes the body, and gives the variables their types if those are not stated.
    pub(super) fn check_initializer(&mut self, id: DeclarationId) -> Result<()> {
        let declaration = &self.declarations[id];
        let (Syntax::Variable(line, place), None) = (declaration.syntax, &declaration.body) else {
            return Ok(());
        };
        let position = declaration.name.position;
        let (count, values) = match line.values.len() == line.names.len() {
            true => (1, &line.values[place..=place]),
            false => (line.names.len(), &line.values[..]),
        };
        let stated = match line.ty.as_ref().map(|_| self.resolve(id)).transpose()? {
            Some(Entity::Global(_, ty)) => Some(ty),
            _ => None,
        };
        self.make_body(id, |this| {
            this.complete_types();
            let mut statements = vec![Statement::At(position)];
            let values = match stated {
                Some(ty) if values.is_empty() => vec![this.embedded(line, ty, position)?],
                _ => this.values(values, count, position, &mut statements)?,
            };
            let (mut targets, mut converted) = (Vec::new(), Vec::new());
            for (id, value) in (id..).zip(values) {
                let value = this.initial_value(value, stated)?;
                this.declarations[id].entity = Some(Entity::Global(id, value.ty));
                targets.push(Target::Place(Expression::new(
                    Form::Global(id),
                    value.ty,
                    position,
                )));
                converted.push(value);
            }
            statements.push(Statement::Assign(targets, converted));
            this.context.body.functions[0].statements = Some(statements);
            Ok(())
        })
    }

    /// The value of a variable with `//go:embed`.
    fn embedded(&mut self, line: &Values, ty: Ty, position: Position) -> Result<Expression> {
        let files = embedded_files(
            &self.sources.packages[self.file().package],
            &line.directives,
        )?
        .unwrap_or_default();
        if !self
            .imports(self.context.file)
            .any(|it| it.0.path == "embed")
            || line.names.len() > 1
        {
            fail!(
                position,
                "go:embed needs an import of \"embed\", and one variable"
            );
        }
        if self.types.name(ty) == "embed.FS" {
            return Ok(self.file_system(files, ty, position));
        }
        let is_text = match *self.types.kind(ty) {
            Kind::Slice(element) => self.types.basic(element) == Some(Basic::Uint8),
            _ => self.types.is(ty, Basic::is_string),
        };
        match files
            .first_key_value()
            .filter(|_| is_text && files.len() == 1)
        {
            Some((_, bytes)) => self.convert(
                Expression::new(Form::Constant(Constant::text(bytes)), Ty::STRING, position),
                ty,
            ),
            None => fail!(
                position,
                "go:embed gives a string or []byte one file, and an embed.FS any number"
            ),
        }
    }

    /// An `embed.FS` points to a slice of its files and folders, sorted by their folders first.
    fn file_system(
        &mut self,
        mut files: BTreeMap<String, Vec<u8>>,
        ty: Ty,
        position: Position,
    ) -> Expression {
        let folders = files.keys().flat_map(|name| {
            name.match_indices('/')
                .map(|(end, _)| name[..=end].to_owned())
        });
        files.extend(Vec::from_iter(folders.map(|name| (name, Vec::new()))));
        let mut files = Vec::from_iter(&files);
        files.sort_by_key(|(name, _)| {
            let name = name.trim_end_matches('/');
            name.rsplit_once('/').unwrap_or((".", name))
        });
        let slice = self
            .types
            .member(ty, 0)
            .and_then(|it| self.types.pointee(it))
            .expect("the library is 1.26's");
        let (element, count) = (self.types.element(slice), files.len() as u64);
        let text = |bytes: &[u8]| {
            Expression::new(Form::Constant(Constant::text(bytes)), Ty::STRING, position)
        };
        let entries = files.into_iter().map(|(name, contents)| {
            Expression::new(
                Form::Composite(vec![(0, text(name.as_bytes())), (1, text(contents))]),
                element,
                position,
            )
        });
        let array = Expression::new(
            Form::Composite((0..).zip(entries).collect()),
            self.types.array(element, count),
            position,
        );
        let list = self.address_of(self.slice_of(array, slice));
        Expression::new(Form::Composite(vec![(0, list)]), ty, position)
    }
}
