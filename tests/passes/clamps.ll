; RUN: opt -passes=instcombine -S %s | FileCheck %s

; CHECK-LABEL: @saturate(
; CHECK-NEXT: [[HIGH:%.*]] = call i32 @llvm.smin.i32(i32 %x, i32 32767)
; CHECK-NEXT: [[BOTH:%.*]] = call i32 @llvm.smax.i32(i32 [[HIGH]], i32 -32768)
; CHECK-NEXT: trunc i32 [[BOTH]] to i16
define i16 @saturate(i32 %x) {
  %is.low = icmp slt i32 %x, -32768
  %is.high = icmp sgt i32 %x, 32767
  %short = trunc i32 %x to i16
  %high = select i1 %is.high, i16 32767, i16 %short
  %both = select i1 %is.low, i16 -32768, i16 %high
  ret i16 %both
}

; The bounds cross, so 20 gives 5 and not 10.
; CHECK-LABEL: @crossed(
; CHECK: select
define i32 @crossed(i32 %x) {
  %is.low = icmp slt i32 %x, 10
  %high = call i32 @llvm.smin.i32(i32 %x, i32 5)
  %both = select i1 %is.low, i32 10, i32 %high
  ret i32 %both
}

; The call is poison for -1, which must give 0.
; CHECK-LABEL: @ranged(
; CHECK-NEXT: [[HIGH:%.*]] = call i32 @llvm.smin.i32(i32 %x, i32 255){{$}}
; CHECK-NEXT: call i32 @llvm.smax.i32(i32 [[HIGH]], i32 0)
define i32 @ranged(i32 %x) {
  %is.low = icmp slt i32 %x, 0
  %high = call range(i32 0, 256) i32 @llvm.smin.i32(i32 %x, i32 255)
  %both = select i1 %is.low, i32 0, i32 %high
  ret i32 %both
}
