//! Addresses, copies, memory with TBAA tags, dynamic slots and managed pointers.
//!
//! `%t` and `%u` point to the same two cells, each of which holds an integer or a float. `%k0` and
//! `%k1` say which, so that every load has the tag of the store that it reads.

use super::{BUFFER_BYTES, Writer};

pub const TAGS: &str = r#"
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
"#;

/// What a cell can hold: the type, and the tag of its accesses.
const KINDS: [(&str, &str); 3] = [("i32", ", !tbaa !3"), ("float", ", !tbaa !4"), ("i32", "")];

impl Writer<'_> {
    /// An address with room for so many bytes.
    pub fn address(&mut self, bytes: u32) -> String {
        let buffer = self
            .random
            .choice(["%a", "%a", "%b", "%p", "@g", "@g"])
            .unwrap();
        let counter = self
            .random
            .choice(&self.counters)
            .filter(|_| bytes <= 4)
            .cloned();
        match (self.random.u8(..10), counter) {
            (0..=2, Some(counter)) => {
                let index = self.value(format!("load i32, ptr {counter}"));
                let index = self.resize(index, 32, 64);
                self.value(format!(
                    "getelementptr inbounds [8 x i32], ptr {buffer}, i64 0, i64 {index}"
                ))
            }
            (3, _) if bytes <= 8 && !matches!(buffer, "%a" | "%b") => {
                let index = self.expression(32, 0);
                let index = self.value(format!("and i32 {index}, 3"));
                self.value(format!(
                    "getelementptr inbounds i64, ptr {buffer}, i32 {index}"
                ))
            }
            (4, _) if self.random.u8(..4) == 0 => {
                let condition = self.condition(0);
                self.value(format!("select i1 {condition}, ptr {buffer}, ptr %b"))
            }
            _ => {
                let offset =
                    self.random.u32(..=(BUFFER_BYTES - bytes) / bytes.min(8)) * bytes.min(8);
                self.value(format!(
                    "getelementptr inbounds i8, ptr {buffer}, i64 {offset}"
                ))
            }
        }
    }

    pub fn transfer(&mut self) {
        let bytes = self.random.choice([4, 8, 12, 16, 24, 32]).unwrap();
        let [to, from] = [(); 2].map(|()| self.address(bytes));
        let line = match self.random.u8(..8) {
            0 => format!(
                "call void @llvm.memset(ptr {to}, i8 {}, i64 {bytes}, i1 false)",
                self.expression(8, 0)
            ),
            1 => format!(
                "call void @llvm.memcpy(ptr {to}, ptr @table, i64 {}, i1 false)",
                bytes.min(16)
            ),
            2 => format!("call void @llvm.memcpy(ptr %a, ptr %b, i64 {bytes}, i1 false)"),
            3 if bytes >= 16 => {
                let ty = self
                    .random
                    .choice(["<4 x i32>", "{i64, [2 x i32]}", "i128"])
                    .unwrap();
                format!(
                    "store {ty} {}, ptr {to}, align 1",
                    self.value(format!("load {ty}, ptr {from}, align 1"))
                )
            }
            _ => format!("call void @llvm.memmove(ptr {to}, ptr {from}, i64 {bytes}, i1 false)"),
        };
        self.line(line);
    }

    /// Says that the cells may hold anything.
    pub fn forget_kinds(&mut self) {
        self.line("store i8 2, ptr %k0\n  store i8 2, ptr %k1");
    }

    fn cell(&mut self, cell: usize) -> String {
        let base = self.pick(&["%t", "%u"]);
        self.value(format!(
            "getelementptr inbounds i32, ptr {base}, i32 {cell}"
        ))
    }

    /// Stores a small number as one of the [`KINDS`].
    fn store_as(&mut self, kind: usize, address: &str) {
        let ((ty, tag), number) = (KINDS[kind], self.expression(8, 0));
        let cast = if ty == "float" { "sitofp" } else { "sext" };
        let value = self.value(format!("{cast} i8 {number} to {ty}"));
        self.line(format!("store {ty} {value}, ptr {address}{tag}"));
    }

    fn load_as(&mut self, kind: usize, address: &str) -> String {
        let (ty, tag) = KINDS[kind];
        let value = self.value(format!("load {ty}, ptr {address}{tag}"));
        match ty {
            "float" => self.value(format!("fptosi float {value} to i32")),
            _ => value,
        }
    }

    pub fn typed_stores(&mut self) {
        let cell = self.random.usize(..2);
        for _ in 0..self.random.u8(1..3) {
            let (kind, address) = (self.random.usize(..2), self.cell(cell));
            self.store_as(kind, &address);
            self.line(format!("store i8 {kind}, ptr %k{cell}"));
        }
    }

    /// What a cell holds, read as what it is.
    pub fn typed_load(&mut self) -> String {
        let ([typed, other, join], cell) = ([(); 3].map(|()| self.label()), self.random.usize(..2));
        let (kind, address) = (self.random.usize(..2), self.cell(cell));
        let held = self.value(format!("load i8, ptr %k{cell}"));
        let is_it = self.value(format!("icmp eq i8 {held}, {kind}"));
        self.line(format!(
            "br i1 {is_it}, label %{typed}, label %{other}\n{typed}:"
        ));
        let exact = self.load_as(kind, &address);
        self.go_to(&join, &other);
        let raw = self.load_as(2, &address);
        self.go_to(&join, &join);
        self.value(format!("phi i32 [{exact}, %{typed}], [{raw}, %{other}]"))
    }

    /// Fills a temporary with floats, and reads its copy as integers.
    pub fn pun(&mut self) -> String {
        let ([floats, words], index) = (
            [(); 2].map(|()| self.slot("[4 x i32]")),
            self.expression(32, 0),
        );
        let index = self.value(format!("and i32 {index}, 3"));
        let word = self.value(format!(
            "getelementptr inbounds i32, ptr {words}, i32 {index}"
        ));
        self.store_as(0, &word);
        self.line(format!("call void @llvm.lifetime.start(ptr {floats})"));
        for flip in 0..4 {
            let other = self.value(format!("xor i32 {index}, {flip}"));
            let float = self.value(format!(
                "getelementptr inbounds i32, ptr {floats}, i32 {other}"
            ));
            self.line(format!("store float {flip}.5, ptr {float}, !tbaa !4"));
        }
        self.line(format!(
            "call void @llvm.memcpy(ptr {words}, ptr {floats}, i64 16, i1 false)"
        ));
        self.line(format!("call void @llvm.lifetime.end(ptr {floats})"));
        self.load_as(0, &word)
    }

    /// Has a callee that compares addresses fill a temporary, and copies that to the other address.
    pub fn compare_addresses(&mut self) {
        let temporary = self.slot(self.buffer());
        self.line(format!("call void @llvm.lifetime.start(ptr {temporary})"));
        self.line(format!(
            "call void @fill_with_sameness(ptr {temporary}, ptr %a)"
        ));
        self.line(format!(
            "call void @llvm.memcpy(ptr %a, ptr {temporary}, i64 32, i1 false)"
        ));
        self.line(format!("call void @llvm.lifetime.end(ptr {temporary})"));
    }

    /// Copies out of an array whose size is not known, frees it, and copies on.
    pub fn dynamic_array(&mut self) {
        let (kept, extra) = (self.slot(self.buffer()), self.expression(32, 0));
        let extra = self.value(format!("and i32 {extra}, 3"));
        let count = self.value(format!("add i32 {extra}, 4"));
        let stack = self.value("call ptr @llvm.stacksave()".into());
        let array = self.value(format!("alloca i64, i32 {count}, align 16"));
        self.line(format!(
            "call void @llvm.memcpy(ptr {array}, ptr %b, i64 32, i1 false)"
        ));
        let element = self.value(format!(
            "getelementptr inbounds i64, ptr {array}, i32 {extra}"
        ));
        self.line(format!("store i64 %x, ptr {element}"));
        self.line(format!(
            "call void @llvm.memcpy(ptr {kept}, ptr {array}, i64 32, i1 false)"
        ));
        self.line(format!("call void @llvm.stackrestore(ptr {stack})"));
        self.line(format!(
            "call void @llvm.memcpy(ptr @g, ptr {kept}, i64 32, i1 false)"
        ));
    }

    /// Updates the managed object through a plain pointer, which no safepoint outlasts.
    pub fn touch_managed(&mut self) -> String {
        let added = self.expression(32, 0);
        let plain = match self.random.bool() {
            true => self.value("addrspacecast ptr addrspace(1) %m to ptr".into()),
            false => {
                let number = self.value("ptrtoint ptr addrspace(1) %m to i64".into());
                self.value(format!("inttoptr i64 {number} to ptr"))
            }
        };
        let old = self.value(format!("load i32, ptr {plain}"));
        let new = self.value(format!("add i32 {old}, {added}"));
        self.line(format!("store i32 {new}, ptr {plain}"));
        self.line(format!("call void @collect{}()", self.name));
        old
    }
}
