; A managed pointer that may wait in disguise during a safepoint is an error. Plain data is not.
; RUN: sed s/^.swap.// %s | not lindworm compile -O0 - -o %t.o 2>&1 | FileCheck %s --check-prefix=BYTES
; RUN: sed s/^.swap.// %s | not lindworm compile -O2 - -o %t.o 2>&1 | FileCheck %s --check-prefix=BYTES
; RUN: sed s/^.chain.// %s | not lindworm compile -O0 - -o %t.o 2>&1 | FileCheck %s --check-prefix=BYTES
; RUN: sed s/^.chain.// %s | not lindworm compile -O2 - -o %t.o 2>&1 | FileCheck %s --check-prefix=BYTES
; RUN: sed s/^.value.// %s | not lindworm compile -O0 - -o %t.o 2>&1 | FileCheck %s --check-prefix=BYTES
; RUN: sed s/^.value.// %s | not lindworm compile -O2 - -o %t.o 2>&1 | FileCheck %s --check-prefix=BYTES
; RUN: sed s/^.callee.// %s | not lindworm compile -O0 - -o %t.o 2>&1 | FileCheck %s --check-prefix=BYTES
; RUN: sed s/^.callee.// %s | not lindworm compile -O2 - -o %t.o 2>&1 | FileCheck %s --check-prefix=BYTES
; RUN: sed s/^.integer.// %s | not lindworm compile -O0 - -o %t.o 2>&1 | FileCheck %s --check-prefix=ADDRESS
; RUN: sed s/^.integer.// %s | not lindworm compile -O2 - -o %t.o 2>&1 | FileCheck %s --check-prefix=ADDRESS
; RUN: sed s/^.tagged.// %s | not lindworm compile -O0 - -o %t.o 2>&1 | FileCheck %s --check-prefix=ADDRESS
; RUN: sed s/^.tagged.// %s | not lindworm compile -O2 - -o %t.o 2>&1 | FileCheck %s --check-prefix=ADDRESS
; RUN: sed s/^.plain.// %s | not lindworm compile -O0 - -o %t.o 2>&1 | FileCheck %s --check-prefix=ADDRESS
; RUN: sed s/^.plain.// %s | not lindworm compile -O2 - -o %t.o 2>&1 | FileCheck %s --check-prefix=ADDRESS
; RUN: sed s/^.variable.// %s | not lindworm compile -O0 - -o %t.o 2>&1 | FileCheck %s --check-prefix=ADDRESS
; RUN: sed s/^.variable.// %s | not lindworm compile -O2 - -o %t.o 2>&1 | FileCheck %s --check-prefix=ADDRESS
; RUN: sed s/^.swap.// %s | not opt -O2 -o %t.bc 2>&1 | FileCheck %s --check-prefix=BYTES
; RUN: opt -O2 %s | lindworm compile - -o %t.o
; RUN: lindworm compile %s -o %t.o
; RUN: lindworm compile -O2 %s -o %t.o

declare void @collect()
declare void @managed(ptr) gc "statepoint-example"
declare void @show(...) "gc-leaf-function"

; BYTES: in @copies: `%bytes` holds a copy of other memory over a safepoint
define void @copies(ptr addrspace(1) %from, ptr addrspace(1) %to) gc "statepoint-example" {
  %bytes = alloca [16 x i8], align 8
  %further = alloca [16 x i8], align 8
  %text = alloca [16 x i8]
  %numbers = alloca [2 x i64]
  call void @llvm.memcpy(ptr %bytes, ptr addrspace(1) %from, i64 16, i1 false)
  call void @llvm.memcpy(ptr %text, ptr addrspace(1) %from, i64 16, i1 false)
  call void @llvm.memcpy(ptr %numbers, ptr addrspace(1) %from, i64 16, i1 false)
  call void @collect()
  call void @llvm.memcpy(ptr addrspace(1) %to, ptr %text, i64 16, i1 false)
  call void @llvm.memcpy(ptr addrspace(1) %to, ptr %numbers, i64 16, i1 false)
  %number = load i64, ptr %bytes
  call void (...) @show(i64 %number)
;swap: call void @llvm.memcpy(ptr addrspace(1) %to, ptr %bytes, i64 16, i1 false)
;chain: call void @llvm.memcpy(ptr %further, ptr %bytes, i64 16, i1 false)
;chain: call void @llvm.memcpy(ptr addrspace(1) %to, ptr %further, i64 16, i1 false)
;value: %whole = load [16 x i8], ptr %bytes
;value: store [16 x i8] %whole, ptr addrspace(1) %to
;callee: call void @managed(ptr %bytes)
  ret void
}

define void @copies_at_once(ptr addrspace(1) %from, ptr addrspace(1) %to) gc "statepoint-example" {
  %bytes = alloca [16 x i8], align 8
  call void @collect()
  call void @llvm.memcpy(ptr %bytes, ptr addrspace(1) %from, i64 16, i1 false)
  call void @llvm.memcpy(ptr addrspace(1) %to, ptr %bytes, i64 16, i1 false)
  call void @collect()
  ret void
}

; ADDRESS: in @casts: `%{{bits|untagged|plain}}` holds a managed object's address over a safepoint
define ptr addrspace(1) @casts(ptr addrspace(1) %object, ptr addrspace(1) %inner) gc "statepoint-example" {
  %slot = alloca i64
  %bits = ptrtoint ptr addrspace(1) %object to i64
  %end = ptrtoint ptr addrspace(1) %inner to i64
  %untagged = and i64 %bits, -8
  %plain = addrspacecast ptr addrspace(1) %object to ptr
  store i64 %bits, ptr %slot
  call void @managed(ptr %plain)

  ; A hash, a distance, a fresh cast and a tagged number.
  call void (...) @show(i64 %bits)
  %distance = sub i64 %end, %bits
  %fresh = ptrtoint ptr addrspace(1) %object to i64
  %sum = add i64 %fresh, 8
  %same = inttoptr i64 %sum to ptr
  %field = getelementptr i8, ptr %same, i64 %distance
  store i8 0, ptr %field
  %successor = add i64 %bits, 2
  %number = inttoptr i64 %successor to ptr addrspace(1)

;integer: %back = inttoptr i64 %bits to ptr addrspace(1)
;integer: call void (...) @show(ptr addrspace(1) %back)
;tagged: %back = inttoptr i64 %untagged to ptr addrspace(1)
;tagged: store i8 0, ptr addrspace(1) %back
;plain: call void (...) @show(ptr %plain)
;variable: %kept = load i64, ptr %slot
;variable: %back = inttoptr i64 %kept to ptr
;variable: store i8 0, ptr %back
  ret ptr addrspace(1) %number
}

define internal void @fill(ptr %to, ptr %from) gc "statepoint-example" {
  call void @llvm.memcpy(ptr %to, ptr %from, i64 32, i1 false)
  ret void
}

; Only inlining shows the copy, and what passed before the optimizer passes after it.
define void @has_it_filled(ptr %from) gc "statepoint-example" {
  %text = alloca [32 x i8], align 16
  call void @fill(ptr %text, ptr %from)
  call void @managed(ptr %text)
  ret void
}

; The arithmetic on this tagged number cancels out.
define ptr addrspace(1) @tags_again(ptr addrspace(1) %value) gc "statepoint-example" {
  %tagged = ptrtoint ptr addrspace(1) %value to i64
  %number = sub i64 %tagged, 1
  call void @collect()
  %again = add i64 %number, 1
  %result = inttoptr i64 %again to ptr addrspace(1)
  ret ptr addrspace(1) %result
}
