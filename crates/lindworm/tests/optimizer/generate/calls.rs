//! Calls of functions whose attributes differ: direct, indirect, in tail position, variadic, and
//! with landing pads.

use super::{BUFFER_BYTES, Flavour, Writer};

/// What every module has. `NAME` stands for its name, which keeps weak functions apart.
pub const RUNTIME: &str = r#"
@_ZTIi = external constant ptr
@_ZTIl = external constant ptr
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_allocate_exception(i64) nounwind
declare void @__cxa_throw(ptr, ptr, ptr) noreturn
declare ptr @__cxa_begin_catch(ptr) nounwind
declare void @__cxa_end_catch() nounwind

define weak void @collectNAME() nounwind {
  ret void
}

define weak ptr @hideNAME(ptr %pointer) nounwind "gc-leaf-function" {
  ret ptr %pointer
}

define weak ptr addrspace(1) @objectNAME() nounwind "gc-leaf-function" {
  ret ptr addrspace(1) addrspacecast (ptr @managed to ptr addrspace(1))
}

define internal void @fill_with_sameness(ptr captures(address) %out, ptr readnone captures(address) %other)
    noinline nounwind willreturn memory(argmem: write) {
  %same = icmp eq ptr %out, %other
  %byte = zext i1 %same to i8
  call void @llvm.memset(ptr %out, i8 %byte, i64 32, i1 false)
  ret void
}

define internal i64 @sum(i32 %first, ...) nounwind "gc-leaf-function" {
  %list = alloca [4 x i64], align 16
  call void @llvm.va_start(ptr %list)
  %whole = va_arg ptr %list, i64
  %float = va_arg ptr %list, double
  %short = va_arg ptr %list, i32
  call void @llvm.va_end(ptr %list)
  %cut = fptosi double %float to i32
  %narrow = sub i32 %short, %cut
  %wide = zext i32 %narrow to i64
  %sum = add i64 %whole, %wide
  ret i64 %sum
}
"#;

const PERSONALITY: &str = " personality ptr @__gxx_personality_v0";

impl Writer<'_> {
    /// What stands between a function's parameters and its body.
    pub fn attributes(&mut self) -> String {
        let inlining = self.pick(&["", "", "", "noinline", "alwaysinline", "optsize"]);
        let progress = self.pick(&["", "mustprogress"]);
        let other = self.pick(&[
            "",
            "",
            "\"no-builtins\"",
            "null_pointer_is_valid",
            "\"frame-pointer\"=\"all\"",
        ]);
        let last = match self.flavour {
            Flavour::Plain | Flavour::Arrays => "",
            Flavour::Managed => " gc \"statepoint-example\"",
            Flavour::Throwing => PERSONALITY,
        };
        format!("{inlining} {progress} {other}{last}")
    }

    fn callee(&mut self) -> String {
        let helper = format!("@h{}", self.random.usize(..self.callable));
        match self.random.u8(..4) {
            0 => self.value(format!("call ptr @hide{}(ptr {helper})", self.name)),
            _ => helper,
        }
    }

    fn arguments(&mut self, pointer: &str) -> String {
        let [x, y] = [(); 2].map(|()| self.expression(64, 0));
        format!("(i64 {x}, i64 {y}, ptr {pointer}, ptr %t, ptr %u)")
    }

    /// The result of a call of a helper.
    pub fn call(&mut self) -> String {
        let (callee, pointer) = (self.callee(), self.address(BUFFER_BYTES));
        let call = format!("i64 {callee}{}", self.arguments(&pointer));
        let result =
            match self.flavour == Flavour::Throwing && (self.is_main() || self.random.bool()) {
                true => self.invoke(&call),
                false => self.value(format!("call {call}")),
            };
        self.forget_kinds();
        result
    }

    /// `@f` catches all. A helper catches one of the two types or none, and cleans up after the rest.
    fn invoke(&mut self, call: &str) -> String {
        let [normal, pad, caught, onward, join] = [(); 5].map(|()| self.label());
        let ty = if self.is_main() {
            "null"
        } else {
            self.pick(&["@_ZTIi", "@_ZTIl"])
        };
        let result = self.value(format!(
            "invoke {call} to label %{normal} unwind label %{pad}\n{normal}:"
        ));
        self.go_to(&join, &pad);
        let cleanup = self.pick(&["", "cleanup"]);
        let landed = self.value(format!("landingpad {{ptr, i32}} {cleanup} catch ptr {ty}"));
        let selector = self.value(format!("extractvalue {{ptr, i32}} {landed}, 1"));
        let wanted = self.value(format!("call i32 @llvm.eh.typeid.for(ptr {ty})"));
        let is_caught = self.value(format!("icmp eq i32 {selector}, {wanted}"));
        let is_caught = if self.is_main() { "true" } else { &is_caught };
        self.line(format!(
            "br i1 {is_caught}, label %{caught}, label %{onward}\n{onward}:"
        ));
        if !cleanup.is_empty() {
            self.line("store i64 %y, ptr @g");
        }
        self.line(format!("resume {{ptr, i32}} {landed}\n{caught}:"));
        let exception = self.value(format!("extractvalue {{ptr, i32}} {landed}, 0"));
        let object = self.value(format!("call ptr @__cxa_begin_catch(ptr {exception})"));
        let payload = self.value(format!("load i64, ptr {object}"));
        self.line("call void @__cxa_end_catch()");
        self.go_to(&join, &join);
        self.value(format!(
            "phi i64 [{result}, %{normal}], [{payload}, %{caught}]"
        ))
    }

    pub fn throw(&mut self) {
        let ([throws, onward], condition) = ([(); 2].map(|()| self.label()), self.condition(1));
        self.line(format!(
            "br i1 {condition}, label %{throws}, label %{onward}\n{throws}:"
        ));
        let object = self.value("call ptr @__cxa_allocate_exception(i64 8)".into());
        let (payload, ty) = (self.expression(64, 0), self.pick(&["@_ZTIi", "@_ZTIl"]));
        self.line(format!("store i64 {payload}, ptr {object}"));
        self.line(format!(
            "call void @__cxa_throw(ptr {object}, ptr {ty}, ptr null)\n  unreachable\n{onward}:"
        ));
    }

    /// Sometimes returns what another helper does, which may have been called just before.
    pub fn tail_call(&mut self) {
        let ([leaves, onward], condition) = ([(); 2].map(|()| self.label()), self.condition(1));
        self.line(format!(
            "br i1 {condition}, label %{leaves}, label %{onward}\n{leaves}:"
        ));
        let callee = self.callee();
        for marker in &["", "tail"][self.random.usize(..2)..] {
            let arguments = self.arguments("@g");
            let result = self.value(format!("{marker} call i64 {callee}{arguments}"));
            if !marker.is_empty() {
                self.line(format!("ret i64 {result}\n{onward}:"));
            }
        }
    }

    pub fn variadic_call(&mut self) -> String {
        let (whole, short) = (self.expression(64, 0), self.expression(32, 0));
        self.value(format!(
            "call i64 (i32, ...) @sum(i32 0, i64 {whole}, double 7.5, i32 {short})"
        ))
    }
}
