; A fact that runs out of rounds falls back on what is known, and so does all that relied on it.
; RUN: lindworm opt -passes=attributor -S %s | FileCheck %s --check-prefix=FULL
; RUN: lindworm opt '-passes=attributor<max-iterations=1>' -S %s | FileCheck %s --check-prefix=SHORT
; RUN: not lindworm opt '-passes=attributor<max-iterations=many>' %s 2>&1 | FileCheck %s --check-prefix=BAD
; FULL-COUNT-3: Function Attrs: {{.*}}memory(write, argmem: none
; SHORT-NOT: memory(
; SHORT: define void @outer()
; SHORT-NOT: memory(
; BAD: `max-iterations` needs a number

@cell = global i32 0

define void @ping(i1 %again) {
  store i32 1, ptr @cell
  br i1 %again, label %more, label %done
more:
  call void @pong()
  br label %done
done:
  ret void
}

define void @pong() {
  call void @ping(i1 false)
  ret void
}

define void @outer() {
  call void @pong()
  ret void
}
