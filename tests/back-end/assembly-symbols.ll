; Directives apply to the module's own symbols, and sections that are not loaded reach the object.
; RUN: lindworm compile %s -o %t.o && readelf -SsW %t.o > %t.txt
; RUN: FileCheck %s < %t.txt && cc %t.o -o %t && %t
; RUN: readelf -g %t.o | grep -F "[.base]"
; RUN: lindworm compile -S %s -o %t.s && cc -c %t.s -o %t.o && readelf -SsW %t.o | FileCheck %s

; CHECK-DAG: .gnu.warning.old PROGBITS
; CHECK-DAG: .comment PROGBITS {{.*}} 01 MS
; CHECK-DAG: .note.probes NOTE {{.*}} G
; CHECK-DAG: FUNC GLOBAL HIDDEN {{[0-9]+}} secret
; CHECK-DAG: IFUNC GLOBAL DEFAULT {{[0-9]+}} chosen
; CHECK-DAG: FUNC WEAK DEFAULT {{[0-9]+}} yielding
; CHECK-DAG: FUNC GLOBAL DEFAULT {{[0-9]+}} exported
; CHECK-DAG: FUNC GLOBAL DEFAULT {{[0-9]+}} alias
; CHECK-DAG: WEAK DEFAULT UND optional

target triple = "x86_64-unknown-linux-gnu"

module asm ".hidden secret"
module asm ".type chosen, %gnu_indirect_function"
module asm ".weak yielding, optional"
module asm ".globl exported, alias"
module asm ".set alias, secret"
module asm ".set second, pair + 4"
module asm ".pushsection .base, \22aG\22, %progbits, .base, comdat; .byte 0; .popsection"
module asm ".ident \22own\22"
module asm ".pushsection .gnu.warning.old; .asciz \22old is going away\22; .popsection"

$probed = comdat any
@pair = internal global [2 x i32] [i32 1, i32 2]
@second = external hidden global i32
@hook = global ptr @optional
declare void @optional()
declare i32 @alias()

define i32 @secret() {
  ret i32 2
}

define ptr @chosen() {
  ret ptr @secret
}

define void @yielding() {
  ret void
}

define internal void @exported() {
  ret void
}

define weak_odr void @probed() comdat {
  call void asm sideeffect "1: nop; .pushsection .note.probes, \22?\22, \22note\22; .balign 4; .long 4, 8, 3; .asciz \22own\22; .quad 1b; .popsection", ""()
  ret void
}

define i32 @main() {
  %called = call i32 @alias()
  %read = load i32, ptr @second
  %difference = sub i32 %called, %read
  ret i32 %difference
}
