//! Branches and loops.

use super::Writer;

impl Writer<'_> {
    /// Some statements, after which control goes to `after`, or sometimes leaves a loop.
    pub fn arm(&mut self, depth: u32, after: &str, next: &str) {
        for _ in 0..self.random.u8(..3) {
            self.statement(depth);
        }
        let exit = self
            .random
            .choice(&self.exits)
            .cloned()
            .filter(|_| self.random.u8(..8) == 0);
        self.go_to(exit.as_deref().unwrap_or(after), next);
    }

    pub fn branch(&mut self, depth: u32) {
        let ([yes, no, join], condition) = ([(); 3].map(|()| self.label()), self.condition(2));
        self.line(format!(
            "br i1 {condition}, label %{yes}, label %{no}\n{yes}:"
        ));
        self.arm(depth, &join, &no);
        self.arm(depth, &join, &join);
    }

    pub fn switch(&mut self, depth: u32) {
        let ([first, second, other, join], subject) =
            ([(); 4].map(|()| self.label()), self.expression(32, 1));
        let subject = self.value(format!("and i32 {subject}, 7"));
        let cases: String = (0..self.random.u8(1..6))
            .map(|case| {
                format!(
                    "i32 {case}, label %{} ",
                    self.random.choice([&first, &second, &join]).unwrap()
                )
            })
            .collect();
        self.line(format!(
            "switch i32 {subject}, label %{other} [ {cases}]\n{first}:"
        ));
        self.arm(depth, &second, &second);
        self.arm(depth, &join, &other);
        self.arm(depth, &join, &join);
    }

    pub fn counted_loop(&mut self, depth: u32) {
        let ([head, body, step, exit], counter) =
            ([(); 4].map(|()| self.label()), format!("%i{depth}"));
        let bound = self.expression(32, 0);
        let bound = self.value(format!("and i32 {bound}, 7"));
        self.line(format!("store i32 0, ptr {counter}"));
        self.go_to(&head, &head);
        let (count, test) = (
            self.value(format!("load i32, ptr {counter}")),
            self.random.choice(["slt", "ult", "ne", "sle"]).unwrap(),
        );
        let goes_on = self.value(format!("icmp {test} i32 {count}, {bound}"));
        self.line(format!(
            "br i1 {goes_on}, label %{body}, label %{exit}\n{body}:"
        ));
        self.counters.push(counter.clone());
        self.exits.push(exit.clone());
        self.statement(depth);
        self.arm(depth, &step, &step);
        self.counters.pop();
        self.exits.pop();
        let flag = self.random.choice(["nsw", "nuw", ""]).unwrap();
        let next = self.value(format!("add {flag} i32 {count}, 1"));
        self.line(format!("store i32 {next}, ptr {counter}"));
        self.go_to(&head, &exit);
    }

    /// A loop without effects that ends on most inputs, unless the function promises that it does.
    pub fn idle_loop(&mut self) {
        let ([again, exit], subject) = ([(); 2].map(|()| self.label()), self.expression(32, 0));
        let masked = self.value(format!("and i32 {subject}, 31"));
        let stays = self.value(format!("icmp eq i32 {masked}, 3"));
        self.go_to(&again, &again);
        self.line(format!(
            "br i1 {stays}, label %{again}, label %{exit}\n{exit}:"
        ));
    }
}
