; RUN: lindworm run -O0 %s | diff - %S/indirect-tail-calls.expected
; RUN: lindworm run -O2 %s | diff - %S/indirect-tail-calls.expected
; A callee in a register outlives a call of itself, on a path too rare to earn a saved register.

@line = private constant [9 x i8] c"seen %d\0A\00"
@kind = global i16 64
declare i32 @printf(ptr, ...)

define void @show(i32 %n) noinline {
  call i32 (ptr, ...) @printf(ptr @line, i32 %n)
  ret void
}

define void @visit_both(i64 %tag, ptr %payload, ptr %visit) noinline {
entry:
  %is_object = icmp ne i64 %tag, -1
  br i1 %is_object, label %object, label %exit
object:
  %kind = load i16, ptr %payload
  %is_wanted = icmp eq i16 %kind, 64
  br i1 %is_wanted, label %wanted, label %exit
wanted:
  tail call void %visit(i32 1)
  tail call void %visit(i32 2)
  br label %exit
exit:
  ret void
}

define i32 @main() noinline optnone {
  call void @visit_both(i64 0, ptr @kind, ptr @show)
  ret i32 0
}
