; RUN: lindworm compile --function-sections --data-sections -S %s -o - | FileCheck %s
; RUN: llc -function-sections -data-sections %s -o - | FileCheck %s
; RUN: lindworm compile -S %s -o - | not grep -F .text.first

; CHECK: .section {{"?}}.text.first
; CHECK: .section {{"?}}.text.second
; CHECK: .section {{"?}}.data.count

@count = global i32 1

define void @first() {
  ret void
}

define void @second() {
  ret void
}
