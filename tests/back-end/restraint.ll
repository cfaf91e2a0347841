; Attributes that forbid a way to compile something.
; RUN: lindworm llc -O0 -mtriple=x86_64 %s -o - | FileCheck %s
; RUN: lindworm llc -O2 -mtriple=x86_64 %s -o - | FileCheck %s
; RUN: lindworm llc -mtriple=aarch64 %s -o - | not grep -E "br x| [qv][0-9]"

; CHECK-NOT: {{xmm|jmpq? \*}}
define i32 @no_table(i32 %key) "no-jump-tables"="true" {
  switch i32 %key, label %other [ i32 0, label %a  i32 1, label %b  i32 2, label %c
                                  i32 3, label %d  i32 4, label %e ]
a:
  ret i32 11
b:
  ret i32 22
c:
  ret i32 33
d:
  ret i32 44
e:
  ret i32 55
other:
  ret i32 66
}

define i64 @no_vectors(ptr %to, ptr %from, i64 %word) noimplicitfloat {
  call void @llvm.memcpy.inline.p0.p0.i64(ptr %to, ptr %from, i64 32, i1 false)
  %ones = call i64 @llvm.ctpop.i64(i64 %word)
  ret i64 %ones
}
