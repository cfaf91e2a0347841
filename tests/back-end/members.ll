; RUN: lindworm run -O0 %s
; RUN: lindworm llc -O2 %s -o - | FileCheck %s
; RUN: lindworm llc -O2 -relocation-model=pic -filetype=obj %s -o %t.o && cc %t.o -o %t && %t
; A large aggregate is changed in its slot, unless something still needs the old value.

; CHECK-LABEL: {{^}}in_place:
; CHECK-COUNT-2: call memcpy
; CHECK-NOT: call memcpy
; CHECK-LABEL: {{^}}main:
define void @in_place(ptr %p, i64 %x) {
  %first = load [100 x i64], ptr %p
  %second = insertvalue [100 x i64] %first, i64 %x, 1
  %third = insertvalue [100 x i64] %second, i64 %x, 2
  %fourth = insertvalue [100 x i64] %third, i64 %x, 99
  store [100 x i64] %fourth, ptr %p
  ret void
}

define i32 @main() {
  %outer = insertvalue [2 x [100 x i32]] zeroinitializer, i32 1, 0, 5
  %inner = extractvalue [2 x [100 x i32]] %outer, 0
  %shared = insertvalue [100 x i32] %inner, i32 20, 5
  %changed = insertvalue [100 x i32] %shared, i32 300, 5
  %again = insertvalue [100 x i32] %changed, i32 4000, 6
  %one = extractvalue [2 x [100 x i32]] %outer, 0, 5
  %twenty = extractvalue [100 x i32] %shared, 5
  %hundreds = extractvalue [100 x i32] %again, 5
  %thousands = extractvalue [100 x i32] %again, 6
  %low = add i32 %one, %twenty
  %high = add i32 %hundreds, %thousands
  %sum = add i32 %low, %high
  %is_wrong = icmp ne i32 %sum, 4321
  %status = zext i1 %is_wrong to i32
  ret i32 %status
}
