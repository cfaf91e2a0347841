; RUN: lindworm llc -O2 -relocation-model=pic %s -o - | FileCheck %s
; What crosses a branch: the flags, and the parts of an address.

target triple = "x86_64-linux-gnu"

declare void @less()
declare void @equal()
declare void @greater()

; CHECK-LABEL: {{^}}three_ways:
; CHECK: cmp
; CHECK-NOT: {{cmp|set|test}}
; CHECK: .cfi_endproc
define void @three_ways(i64 %a, i64 %b) {
  %order = call i8 @llvm.ucmp(i64 %a, i64 %b)
  switch i8 %order, label %never [ i8 -1, label %less  i8 0, label %equal  i8 1, label %greater ]
never:
  unreachable
less:
  tail call void @less()
  ret void
equal:
  tail call void @equal()
  ret void
greater:
  tail call void @greater()
  ret void
}

; CHECK-LABEL: {{^}}last_case:
; CHECK-COUNT-2: cmp
; CHECK-NOT: {{cmp|ud2}}
; CHECK: .cfi_endproc
define void @last_case(i32 %key) {
  switch i32 %key, label %never [ i32 1, label %less  i32 5, label %equal  i32 9, label %greater ]
never:
  unreachable
less:
  tail call void @less()
  ret void
equal:
  tail call void @equal()
  ret void
greater:
  tail call void @greater()
  ret void
}

; Another edge brings other flags.
; CHECK-LABEL: {{^}}merged:
; CHECK-COUNT-3: cmp
; CHECK: .cfi_endproc
define void @merged(i64 %a, i64 %b, i64 %c) {
  %same = icmp eq i64 %a, %b
  br i1 %same, label %other, label %merge
other:
  %also = icmp eq i64 %a, %c
  br i1 %also, label %equal, label %merge
merge:
  %below = icmp ult i64 %a, %b
  br i1 %below, label %less, label %greater
less:
  tail call void @less()
  ret void
equal:
  tail call void @equal()
  ret void
greater:
  tail call void @greater()
  ret void
}

; CHECK-LABEL: {{^}}distant_use:
; CHECK-NOT: lea
; CHECK: .cfi_endproc
define void @distant_use(ptr %row, i64 %index) {
  %address = getelementptr i32, ptr %row, i64 %index
  %old = load i32, ptr %address
  %is_free = icmp eq i32 %old, 0
  br i1 %is_free, label %take, label %done
take:
  store i32 1, ptr %address
  br label %done
done:
  ret void
}
