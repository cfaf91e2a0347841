; RUN: lindworm run -O0 %s | diff - %S/undefined-operands.expected
; RUN: lindworm run -O2 %s | diff - %S/undefined-operands.expected
; An operation reads one value from an undefined operand, however often it needs it.

@line = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

; The unused parameters leave small and huge numbers in the registers.
define <16 x i8> @insert(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f) noinline optnone {
  %lanes = insertelement <16 x i8> zeroinitializer, i8 1, i64 poison
  ret <16 x i8> %lanes
}

define i8 @extract(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, <16 x i8> %lanes) noinline optnone {
  %lane = extractelement <16 x i8> %lanes, i64 poison
  ret i8 %lane
}

define i1 @is_bounded(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f) noinline optnone {
  %least = call i64 @llvm.umin(i64 undef, i64 5)
  %ones = call i64 @llvm.ctpop(i64 undef)
  %sum = add i64 %least, %ones
  %fits = icmp ule i64 %sum, 69
  ret i1 %fits
}

define i32 @main() noinline optnone {
entry:
  br label %loop
loop:
  %turn = phi i64 [0, %entry], [%next, %loop]
  %count = phi i32 [0, %entry], [%counted, %loop]
  %a.bit = and i64 %turn, 1
  %a = shl i64 %a.bit, 50
  %b.bit = and i64 %turn, 2
  %b = shl i64 %b.bit, 50
  %c.bit = and i64 %turn, 4
  %c = shl i64 %c.bit, 50
  %d.bit = and i64 %turn, 8
  %d = shl i64 %d.bit, 50
  %e.bit = and i64 %turn, 16
  %e = shl i64 %e.bit, 50
  %f.bit = and i64 %turn, 32
  %f = shl i64 %f.bit, 50
  %lanes = call <16 x i8> @insert(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f)
  %lane = call i8 @extract(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, <16 x i8> zeroinitializer)
  %fits = call i1 @is_bounded(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f)
  %one = zext i1 %fits to i32
  %counted = add i32 %count, %one
  %next = add i64 %turn, 1
  %more = icmp ult i64 %next, 64
  br i1 %more, label %loop, label %exit
exit:
  call i32 (ptr, ...) @printf(ptr @line, i32 %counted)
  ret i32 0
}
