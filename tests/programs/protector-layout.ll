; RUN: lindworm compile -O0 -S %s -o %t.s && cc %t.s -o %t && %t | diff - %S/protector-layout.expected
; RUN: lindworm compile -O2 -S %s -o %t.s && cc %t.s -o %t && %t | diff - %S/protector-layout.expected
; Under a stack protector, long arrays lie above short ones, and those above every other local.

@format = private constant [10 x i8] c"%d %d %d\0A\00"
declare i32 @printf(ptr, ...)

define weak i32 @lies_above(ptr %one, ptr %other) noinline {
  %above = icmp ugt ptr %one, %other
  %answer = zext i1 %above to i32
  ret i32 %answer
}

define i32 @main() sspstrong {
  %handler = alloca ptr
  %short = alloca [2 x i8]
  %record = alloca { i32, [32 x i8] }
  %aligned = alloca [32 x i8], align 64
  call void @llvm.lifetime.start.p0(ptr %handler)
  call void @llvm.lifetime.start.p0(ptr %record)
  %first = call i32 @lies_above(ptr %short, ptr %handler)
  %second = call i32 @lies_above(ptr %record, ptr %short)
  %third = call i32 @lies_above(ptr %aligned, ptr %short)
  call i32 (ptr, ...) @printf(ptr @format, i32 %first, i32 %second, i32 %third)
  ret i32 0
}
