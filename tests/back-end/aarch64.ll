; RUN: lindworm llc -O2 -relocation-model=pic %s -o - | FileCheck %s
; What the optimizing tier folds on AArch64, and what it must not.

target triple = "aarch64-linux-gnu"

; CHECK-LABEL: {{^}}swap:
; CHECK: ldp [[A:x[0-9]+]], [[B:x[0-9]+]], [x0]
; CHECK-NEXT: stp [[B]], [[A]], [x0]
define void @swap(ptr %first) {
  %second = getelementptr i64, ptr %first, i64 1
  %a = load i64, ptr %first
  %b = load i64, ptr %second
  store i64 %b, ptr %first
  store i64 %a, ptr %second
  ret void
}

; CHECK-LABEL: {{^}}device:
; CHECK: str x1, [x0]
; CHECK-NEXT: str xzr, [x0, #0x8]
define void @device(ptr %first, i64 %word) {
  %second = getelementptr i64, ptr %first, i64 1
  store volatile i64 %word, ptr %first
  store volatile i64 0, ptr %second
  ret void
}

; CHECK-LABEL: {{^}}element:
; CHECK: ldrsh x0, [x0, w1, sxtw #1]
define i64 @element(ptr %base, i32 %index) {
  %cell = getelementptr i16, ptr %base, i32 %index
  %short = load i16, ptr %cell
  %long = sext i16 %short to i64
  ret i64 %long
}

; CHECK-LABEL: {{^}}overwritten:
; CHECK: ldrh
; CHECK-NEXT: strh wzr
; CHECK-NEXT: sxth
define i64 @overwritten(ptr %first, ptr %second) {
  %short = load i16, ptr %first
  store i16 0, ptr %second
  %long = sext i16 %short to i64
  ret i64 %long
}

; CHECK-LABEL: {{^}}operands:
; CHECK: eor {{x[0-9]+}}, x1, x0, lsr #7
; CHECK-NEXT: madd
; CHECK-NEXT: and x0, {{x[0-9]+}}, #0xff00ff00ff00ff
define i64 @operands(i64 %a, i64 %b) {
  %shifted = lshr i64 %a, 7
  %mixed = xor i64 %shifted, %b
  %product = mul i64 %a, %b
  %sum = add i64 %product, %mixed
  %masked = and i64 %sum, 71777214294589695
  ret i64 %masked
}

; CHECK-LABEL: {{^}}or_one:
; CHECK: cmp w0, w1
; CHECK-NEXT: csinc x0, x0, xzr, ge
define i32 @or_one(i32 %a, i32 %b) {
  %less = icmp slt i32 %a, %b
  %chosen = select i1 %less, i32 1, i32 %a
  ret i32 %chosen
}

; CHECK-LABEL: {{^}}lanes:
; CHECK: zip1 {{v[0-9]+}}.4s, v0.4s, v1.4s
; CHECK-NEXT: smax v0.4s
define <4 x i32> @lanes(<4 x i32> %a, <4 x i32> %b) {
  %zipped = shufflevector <4 x i32> %a, <4 x i32> %b, <4 x i32> <i32 0, i32 4, i32 1, i32 5>
  %larger = call <4 x i32> @llvm.smax.v4i32(<4 x i32> %zipped, <4 x i32> %b)
  ret <4 x i32> %larger
}

; A `bool` is 0 or 1 in the whole register, although nothing says `zeroext`.
; CHECK-LABEL: {{^}}truth:
; CHECK: ubfx x0, x0, #0x0, #0x1
define i1 @truth(i32 %a) {
  %low = trunc i32 %a to i1
  ret i1 %low
}

; CHECK-LABEL: {{^}}result:
; CHECK: str x15, [x8]
define void @result(ptr sret(ptr) %out, ptr nest %chain) {
  store ptr %chain, ptr %out
  ret void
}
