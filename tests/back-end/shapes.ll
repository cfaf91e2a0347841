; RUN: lindworm llc -O2 -relocation-model=pic %s -o - | FileCheck %s
; What the optimizing tier folds, and what it must not.

; CHECK-LABEL: {{^}}update:
; CHECK: add %edx, 8(%rdi,%rsi,4)
; CHECK-NEXT: ret
define void @update(ptr %base, i64 %index, i32 %amount) {
  %later = add i64 %index, 2
  %cell = getelementptr i32, ptr %base, i64 %later
  %old = load i32, ptr %cell
  %new = add i32 %old, %amount
  store i32 %new, ptr %cell
  ret void
}

; CHECK-LABEL: {{^}}overwritten:
; CHECK: mov (%rdi)
; CHECK: movl $0, (%rsi)
; CHECK-NOT: (%rdi)
; CHECK: ret
define i32 @overwritten(ptr %first, ptr %second, i32 %amount) {
  %old = load i32, ptr %first
  store i32 0, ptr %second
  %sum = add i32 %old, %amount
  ret i32 %sum
}

; CHECK-LABEL: {{^}}tenth:
; CHECK-NOT: div
; CHECK: ret
define i64 @tenth(i64 %number) {
  %quotient = sdiv i64 %number, 10
  ret i64 %quotient
}

declare i32 @callee(i32)

; CHECK-LABEL: {{^}}last:
; CHECK-NOT: call callee
; CHECK: jmp callee
define i32 @last(i32 %number) {
  %result = tail call i32 @callee(i32 %number)
  ret i32 %result
}

; CHECK-LABEL: {{^}}not_last:
; CHECK: call callee
define i32 @not_last(i32 %number) {
  %result = tail call i32 @callee(i32 %number)
  ret i32 %number
}

; Each handler has its own copy of the dispatch.
; CHECK-LABEL: {{^}}interpret:
; CHECK-COUNT-3: jmp *%r
define i64 @interpret(ptr %program) {
entry:
  br label %dispatch
dispatch:
  %at = phi ptr [ %program, %entry ], [ %next, %double ], [ %next, %raise ]
  %value = phi i64 [ 1, %entry ], [ %doubled, %double ], [ %raised, %raise ]
  %handler = load ptr, ptr %at
  %next = getelementptr ptr, ptr %at, i64 1
  indirectbr ptr %handler, [label %double, label %raise, label %stop]
double:
  %doubled = shl i64 %value, 1
  br label %dispatch
raise:
  %raised = add i64 %value, 1
  br label %dispatch
stop:
  ret i64 %value
}

; CHECK-LABEL: {{^}}clamp:
; CHECK: vpminsd %ymm
define <8 x i32> @clamp(<8 x i32> %a, <8 x i32> %b) "target-features"="+avx2" {
  %least = call <8 x i32> @llvm.smin.v8i32(<8 x i32> %a, <8 x i32> %b)
  ret <8 x i32> %least
}
