; The extractor says why it refuses a region.
; RUN: not lindworm opt '-passes=extract-blocks<function=two_entries;blocks=a+b>' %s 2>&1 | FileCheck %s --check-prefix=TWO-ENTRIES
; TWO-ENTRIES: in @two_entries: the region cannot be extracted: it has more than one entry
; RUN: not lindworm opt '-passes=extract-blocks<function=unwinds;blocks=a>' %s 2>&1 | FileCheck %s --check-prefix=UNWINDS
; UNWINDS: in @unwinds: the region cannot be extracted: a call in it unwinds to a landing pad outside
; RUN: not lindworm opt '-passes=extract-blocks<function=unwinds;blocks=pad>' %s 2>&1 | FileCheck %s --check-prefix=UNWINDS-PAD
; UNWINDS-PAD: in @unwinds: the region cannot be extracted: it starts with a landing pad
; RUN: not lindworm opt '-passes=extract-blocks<function=slot;blocks=a>' %s 2>&1 | FileCheck %s --check-prefix=SLOT
; SLOT: in @slot: the region cannot be extracted: a stack slot that it makes may be used after it
; RUN: not lindworm opt '-passes=extract-blocks<function=variadic;blocks=a>' %s 2>&1 | FileCheck %s --check-prefix=VARIADIC
; VARIADIC: in @variadic: the region cannot be extracted: an intrinsic in it needs the function
; RUN: not lindworm opt '-passes=extract-blocks<function=error;blocks=a>' %s 2>&1 | FileCheck %s --check-prefix=ERROR
; ERROR: in @error: the region cannot be extracted: an operand in it may not become a parameter
; RUN: not lindworm opt '-passes=extract-blocks<function=jumps;blocks=a>' %s 2>&1 | FileCheck %s --check-prefix=JUMPS
; JUMPS: in @jumps: the region cannot be extracted: it makes a call that returns twice
; RUN: not lindworm opt '-passes=extract-blocks<function=tail;blocks=a>' %s 2>&1 | FileCheck %s --check-prefix=TAIL
; TAIL: in @tail: the region cannot be extracted: it makes a musttail call
; RUN: not lindworm opt '-passes=extract-blocks<function=collected;blocks=a>' %s 2>&1 | FileCheck %s --check-prefix=COLLECTED
; COLLECTED: in @collected: the region cannot be extracted: the function has a collector
; RUN: not lindworm opt '-passes=extract-blocks<function=labelled;blocks=a>' %s 2>&1 | FileCheck %s --check-prefix=LABELLED
; LABELLED: in @labelled: the region cannot be extracted: the address of a block of it is taken
; RUN: not lindworm opt '-passes=extract-blocks<function=slot;blocks=nowhere>' %s 2>&1 | FileCheck %s --check-prefix=SLOT-NOWHERE
; SLOT-NOWHERE: in @slot: there is no block `nowhere`

@address = global ptr blockaddress(@labelled, %a)

declare void @use(ptr)
declare i32 @setjmp(ptr) returns_twice
declare i32 @personality(...)

define void @two_entries(i1 %which) {
  br i1 %which, label %a, label %b
a:
  br label %b
b:
  ret void
}

define void @unwinds() personality ptr @personality {
  br label %a
a:
  invoke void @use(ptr null) to label %b unwind label %pad
b:
  ret void
pad:
  %exception = landingpad { ptr, i32 } cleanup
  ret void
}

define void @slot() {
  br label %a
a:
  %slot = alloca i32
  call void @use(ptr %slot)
  ret void
}

define void @variadic(ptr %list, ...) {
  br label %a
a:
  call void @llvm.va_start.p0(ptr %list)
  ret void
}

define void @error(ptr swifterror %error) {
  br label %a
a:
  store ptr null, ptr %error
  ret void
}

define void @jumps(ptr %buffer) {
  br label %a
a:
  call i32 @setjmp(ptr %buffer)
  ret void
}

define void @tail(ptr %p) {
  br label %a
a:
  musttail call void @use(ptr %p)
  ret void
}

define void @collected() gc "statepoint-example" {
  br label %a
a:
  call void @use(ptr null)
  ret void
}

define void @labelled() {
  br label %a
a:
  call void @use(ptr null)
  ret void
}
