; RUN: opt -S < %s | FileCheck %s --check-prefix=SAME
; RUN: opt --passes 'module(cgscc(function(instnamer))),verify' %s | llvm-dis | FileCheck %s --check-prefix=NAMED
; RUN: opt %s -passes=strip -S=true -o %t && FileCheck %s --check-prefix=STRIPPED < %t
; RUN: ln -s "$(command -v lindworm)" opt-22 && ./opt-22 -O0 -disable-output %s | count 0
; RUN: opt -S -mtriple=x86_64-linux-gnu -mcpu=znver3 -mattr -sse4a,+avx2 %s | FileCheck %s --check-prefix=MACHINE

; SAME:      source_filename = "<stdin>"
; SAME:      %2 = add i32 %0, 1
; NAMED:     define internal i32 @next(i32 %arg)
; NAMED-NEXT: bb:
; NAMED-NEXT: %i = add i32 %arg, 1
; STRIPPED:  define internal i32 @0(
; STRIPPED:  %1 = call i32 @0(i32 1)
; MACHINE:   target datalayout = "e-m:e-
; MACHINE:   "target-cpu"="znver3" "target-features"="-sse4a,+avx2"

; RUN: opt -passes=instnamer,no-op-function,strip -print-after-all -time-passes -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=DUMP
; DUMP:      IR Dump After instnamer on next
; DUMP:      IR Dump After no-op-function on next
; DUMP:      IR Dump After instnamer on main
; DUMP:      IR Dump After strip on [module]
; DUMP-DAG:  ms {{.*}}% instnamer
; DUMP-DAG:  ms 100.0% total

; RUN: not opt -passes=trigger-verifier-error,strip -verify-each %s 2>&1 | grep 'pass `trigger-verifier-error` left invalid IR'
; RUN: not opt -passes=trigger-verifier-error %s 2>&1 | grep 'the passes left invalid IR'
; RUN: not opt -passes=instnamr %s 2>&1 | grep 'did you mean `instnamer`'
; RUN: opt -verify-eahc %s 2> %t; test $? = 1 && grep -e '-verify-each' %t

define internal i32 @next(i32) {
  %2 = add i32 %0, 1
  ret i32 %2
}

define i32 @main() {
  %result = call i32 @next(i32 1)
  ret i32 %result
}
