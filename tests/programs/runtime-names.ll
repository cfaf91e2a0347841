; RUN: lindworm run -O0 %s | diff - %S/runtime-names.expected
; RUN: lindworm run -O2 %s | diff - %S/runtime-names.expected
; NO-LLC: it binds its own calls to an internal function of the same name.
; The back end's own calls reach the C library, whatever the module's local globals are called.

@line = private constant [15 x i8] c"%s %.3f %g %d\0A\00"
@log = private constant [4 x i8] c"log\00"
@input = global double 8.0
declare i32 @printf(ptr, ...)

define internal i32 @fmod(i32 %n) noinline optnone {
  ret i32 %n
}

define i32 @main() {
  %x = load volatile double, ptr @input
  %logarithm = call double @llvm.log.f64(double %x)
  %rest = frem double %x, 3.0
  %own = call i32 @fmod(i32 7)
  call i32 (ptr, ...) @printf(ptr @line, ptr @log, double %logarithm, double %rest, i32 %own)
  ret i32 0
}
