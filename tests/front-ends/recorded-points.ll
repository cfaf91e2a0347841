; A patchpoint calls its target and has room to spare; both it and a stackmap get a record.
; RUN: for level in 0 2; do lindworm compile -O$level %s -o %t.o && cc %t.o -o %t && %t || exit 1; done
; RUN: readelf -x .llvm_stackmaps %t.o | FileCheck %s
; CHECK: 03000000 01000000 00000000 02000000
; Six registers are live after the patchpoint, from `rbx` on.
; CHECK: 00000600 03000008

target triple = "x86_64-linux-gnu"

define internal i64 @difference(i64 %a, i64 %b) {
  %result = sub i64 %a, %b
  ret i64 %result
}

define i32 @main(i32 %count) {
  %wide = zext i32 %count to i64
  call void (i64, i32, ...) @llvm.experimental.stackmap(i64 7, i32 8, i64 %wide, i64 5)
  %result = call i64 (i64, i32, ptr, i32, ...) @llvm.experimental.patchpoint.i64(i64 8, i32 16, ptr @difference, i32 2, i64 %wide, i64 1, i32 %count)
  %status = trunc i64 %result to i32
  ret i32 %status
}
