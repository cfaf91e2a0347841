; Neither ELF nor the JIT can keep the largest copy of a comdat.
; RUN: not lindworm compile %s -o %t.o 2>&1 | grep 'in @table: in ELF, `comdat largest`'
; RUN: not lindworm compile -S %s -o %t.s 2>&1 | grep 'in ELF, `comdat largest`'
; RUN: not lindworm run %s 2>&1 | grep 'in the JIT, `comdat largest`'

$table = comdat largest
@table = global i32 0, comdat
