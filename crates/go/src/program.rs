//! The functions that a program reaches, each with its type arguments put in.

use std::cell::{Cell, OnceCell};

use rustc_hash::FxHashMap;

use crate::check::Checker;
use crate::escape::{self, Facts};
use crate::source::{Package, leak};
use crate::tree::{Body, Function, Routine};

/// How many callers may wait for the facts of their callees. Past that, they assume the worst.
const MAX_WAITING: usize = 200;

pub struct Instance {
    /// They count from zero.
    pub number: usize,
    pub routine: Routine,
    pub name: String,
    pub package: &'static Package,
    pub body: Body,
    /// Whether it was met again while it was being analysed.
    pub is_recursive: Cell<bool>,
    is_started: Cell<bool>,
    facts: OnceCell<Facts>,
}

pub struct Program {
    pub checker: Checker,
    instances: FxHashMap<Routine, &'static Instance>,
    instance_count: usize,
    waiting: usize,
}

impl Program {
    pub fn new(checker: Checker) -> Self {
        Self {
            checker,
            instances: FxHashMap::default(),
            instance_count: 0,
            waiting: 0,
        }
    }

    /// One whose body has an error is empty, and the checker has the error.
    pub fn instance(&mut self, routine: &Routine) -> &'static Instance {
        if let Some(known) = self.instances.get(routine) {
            return known;
        }
        let canonical = self.checker.canonical(routine);
        let instance = if canonical == *routine {
            self.instantiate(canonical)
        } else {
            self.instance(&canonical)
        };
        self.instances.insert(routine.clone(), instance);
        instance
    }

    fn instantiate(&mut self, routine: Routine) -> &'static Instance {
        let body = self.checker.body(&routine);
        self.instance_count += 1;
        leak(Instance {
            number: self.instance_count - 1,
            name: self.checker.routine_name(&routine),
            package: self.checker.package(&routine),
            routine,
            body: body.unwrap_or_else(|| Body {
                functions: vec![Function::default()],
                ..Body::default()
            }),
            is_recursive: Cell::new(false),
            is_started: Cell::new(false),
            facts: OnceCell::new(),
        })
    }

    /// None if they cannot be had yet, which only the analysis of a caller is told.
    pub fn facts(&mut self, instance: &'static Instance) -> Option<&'static Facts> {
        if instance.facts.get().is_none() && self.waiting < MAX_WAITING {
            if instance.is_started.replace(true) {
                instance.is_recursive.set(true);
                return None;
            }
            self.waiting += 1;
            _ = instance.facts.set(escape::analyse(self, instance));
            self.waiting -= 1;
        }
        instance.facts.get()
    }
}
