; Each tool names its output after its input.
; RUN: cp %s a.ll && llvm-as a.ll && rm a.ll && llvm-dis a.bc && grep "ModuleID = 'a.bc'" a.ll
; RUN: not llvm-dis a.ll 2>&1 | grep 'not LLVM bitcode'
; RUN: llc a.bc && grep 'main:' a.s
; RUN: llc -O3 -filetype obj --relocation-model=pic -mcpu=x86-64 a.ll && cc a.o -o a
; RUN: ./a one; test $? = 2
; RUN: not llc -mtriple=sparc-sun-solaris a.ll 2>&1 | grep 'is not supported'
; RUN: llc -O4 a.ll; test $? = 1

; What follows the module belongs to the program.
; RUN: lli -O0 -jit-kind=mcjit a.bc -O2 --help --; test $? = 4
; RUN: lli < a.ll; test $? = 1
; RUN: lli -entry-function=other a.ll; test $? = 9

define i32 @main(i32 %count, ptr %arguments) {
  ret i32 %count
}

define i32 @other() {
  %result = call i32 @main(i32 9, ptr null)
  ret i32 %result
}
