; A long chain of alwaysinline functions is inlined whole, and one that doubles is refused.
; RUN: awk 'BEGIN { for (k = 0; k < 300; k++) printf "define internal void @link%%d() alwaysinline { call void @note() call void @link%%d() ret void }\n", k, k + 1 }' > %t.ll
; RUN: cat %s %t.ll | opt -O2 -S | FileCheck %s --implicit-check-not=@link
; RUN: awk 'BEGIN { printf "define internal void @link0() alwaysinline {"; for (k = 0; k < 1100; k++) printf " call void @wide()"; printf " ret void } define internal void @wide() alwaysinline {"; for (k = 0; k < 500; k++) printf " call void @note()"; print " ret void }" }' > %t.ll
; RUN: cat %s %t.ll | not opt -passes=always-inline -disable-output 2>&1 | FileCheck %s --check-prefix=LIMIT

; CHECK-LABEL: define void @start(
; CHECK-COUNT-301: call void @note()
; LIMIT: @link0{{.*}}past the limit of 524288 instructions

declare void @note()

define void @start() {
  call void @link0()
  ret void
}

define internal void @link300() alwaysinline {
  call void @note()
  ret void
}
