; RUN: export TMPDIR=%T
; RUN: not opt -passes=trigger-crash-function -S < %s 2>&1 | FileCheck %s
; RUN: not sh lindworm-crash-*/reproduce.sh 2>&1 | FileCheck %s

; The report has its own copy of a file, and the old output stays.
; RUN: rm -r lindworm-crash-* && cp %s "it's.ll" && echo old > out
; RUN: not lindworm opt -passes=trigger-crash-function "it's.ll" -o out 2>&1 | FileCheck %s
; RUN: rm "it's.ll" && grep old out
; RUN: not sh lindworm-crash-*/reproduce.sh 2>&1 | FileCheck %s

; CHECK: crashed in the pass trigger-crash-function, on the function @victim
; CHECK-NEXT: this repeats it: sh {{.*}}/reproduce.sh

define void @victim() {
  ret void
}
