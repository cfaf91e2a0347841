; RUN: lindworm compile -O2 %s -o %t.o && cc %t.o -o %t && %t | FileCheck %s
; RUN: lindworm run --interpret -O2 %s | FileCheck %s
; RUN: %if qemu %{ lindworm compile -O2 --target aarch64-linux-gnu %s -o %t.o && %cross %t.o -o %t && %qemu %t | FileCheck %s %}
; CHECK: {{^}}0 9{{$}}

; The temporary and the destination are different objects. A callee that compares their addresses must see that.
@format = constant [9 x i8] c"%ld %ld\0A\00"
declare i32 @printf(ptr, ...)

define void @show(ptr captures(none) %p) noinline {
  %a = load i64, ptr %p
  %last = getelementptr i64, ptr %p, i64 3
  %b = load i64, ptr %last
  call i32 (ptr, ...) @printf(ptr @format, i64 %a, i64 %b)
  ret void
}

define void @is_same(ptr %out, ptr %other) noinline {
  %same = icmp eq ptr %out, %other
  %wide = zext i1 %same to i64
  store i64 %wide, ptr %out
  %last = getelementptr i64, ptr %out, i64 3
  store i64 9, ptr %last
  ret void
}

define i32 @main() {
  %value = alloca [4 x i64], align 8
  %temporary = alloca [4 x i64], align 8
  call void @is_same(ptr %temporary, ptr %value)
  call void @llvm.memcpy.p0.p0.i64(ptr %value, ptr %temporary, i64 32, i1 false)
  call void @show(ptr %value)
  ret i32 0
}
