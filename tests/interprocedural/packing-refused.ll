; One function for each condition of packing. None is packed, and the remark names the condition.
; RUN: lindworm opt -passes=attributor --remarks -S %s -o %t.ll 2> %t.remarks
; RUN: FileCheck %s --implicit-check-not=packed < %t.remarks
; RUN: FileCheck %s --check-prefix=IR --implicit-check-not=insertvalue --implicit-check-not=.packed < %t.ll

@cell = global i32 0
@pointer = global ptr null

declare void @opaque(i32, ptr)

; CHECK: in @never_returns: did not pack %out: the function never returns
define void @never_returns(i32 %n, ptr noalias %out) {
  store i32 %n, ptr %out
  unreachable
}

; CHECK: in @kernel: did not pack %out: its convention is special
define ptx_kernel void @kernel(i32 %n, ptr noalias %out) {
  store i32 %n, ptr %out
  ret void
}

; CHECK: in @interposable: did not pack %out: another definition may replace the function
define weak void @interposable(i32 %n, ptr noalias %out) {
  store i32 %n, ptr %out
  ret void
}

; CHECK: in @inexact: did not pack %out: another definition may replace the function
define linkonce_odr void @inexact(i32 %n, ptr noalias %out) {
  store i32 %n, ptr %out
  ret void
}

; CHECK: in @uncalled: did not pack %out: nothing here calls the function directly
define void @uncalled(i32 %n, ptr noalias %out) {
  store i32 %n, ptr %out
  ret void
}

; CHECK: in @variadic: did not pack %out: it is variadic
define internal void @variadic(i32 %n, ptr noalias %out, ...) {
  store i32 %n, ptr %out
  ret void
}

; CHECK: in @makes_musttail: did not pack %out: it makes or receives a musttail call
define internal void @makes_musttail(i32 %n, ptr noalias %out) {
  store i32 %n, ptr %out
  musttail call void @opaque(i32 %n, ptr null)
  ret void
}

; CHECK: in @receives_musttail: did not pack %out: it makes or receives a musttail call
define internal void @receives_musttail(i32 %n, ptr noalias %out) {
  store i32 %n, ptr %out
  ret void
}

; CHECK: in @sret: did not pack %out: the function has an sret parameter
define internal void @sret(ptr noalias sret(i32) %out, i32 %n) {
  store i32 %n, ptr %out
  ret void
}

; CHECK: in @inalloca: did not pack %out: it has an inalloca parameter
define void @inalloca(i32 %n, ptr noalias %out, ptr inalloca(i32) %frame) {
  store i32 %n, ptr %out
  ret void
}

; CHECK: in @preallocated: did not pack %out: it has a preallocated parameter
define void @preallocated(i32 %n, ptr noalias %out, ptr preallocated(i32) %frame) {
  store i32 %n, ptr %out
  ret void
}

; CHECK: in @nest: did not pack %out: it has a nest parameter
define void @nest(i32 %n, ptr noalias %out, ptr nest %chain) {
  store i32 %n, ptr %out
  ret void
}

; CHECK: in @callback: did not pack %out: it has callbacks
define internal void @callback(i32 %n, ptr noalias %out, ptr %callee) !callback !0 {
  store i32 %n, ptr %out
  ret void
}

; CHECK: in @collected: did not pack %out: the function has a collector
define internal void @collected(i32 %n, ptr noalias %out) gc "statepoint-example" {
  store i32 %n, ptr %out
  ret void
}

; CHECK: in @own_frame: did not pack %out: the function needs a wrapper, and looks at its own frame
define void @own_frame(i32 %n, ptr noalias %out) {
  %r = call ptr @llvm.returnaddress(i32 0)
  store ptr %r, ptr %out
  ret void
}

; CHECK: in @byval: did not pack %out: it is byval
define internal void @byval(i32 %n, ptr byval(i32) %out) {
  store i32 %n, ptr %out
  ret void
}

; CHECK: in @byref: did not pack %out: it is byref
define internal void @byref(i32 %n, ptr byref(i32) %out) {
  store i32 %n, ptr %out
  ret void
}

; CHECK: in @swifterror: did not pack %out: it has a swifterror parameter
define void @swifterror(ptr swifterror %out) {
  store ptr null, ptr %out
  ret void
}

; CHECK: in @returned: did not pack %out: it is marked returned
define ptr @returned(i32 %n, ptr noalias %out) {
  store i32 %n, ptr %out
  ret ptr %out
}

; CHECK: in @partly_returned: did not pack %out: its address is returned
define ptr @partly_returned(i32 %n, ptr noalias %out) {
  store i32 %n, ptr %out
  %next = getelementptr i32, ptr %out, i64 1
  ret ptr %next
}

; CHECK: in @volatile: did not pack %out: an access is volatile or atomic
define internal void @volatile(i32 %n, ptr noalias %out) {
  store volatile i32 %n, ptr %out
  ret void
}

; CHECK: in @atomic: did not pack %out: an access is volatile or atomic
define internal void @atomic(i32 %n, ptr noalias %out) {
  store atomic i32 %n, ptr %out unordered, align 4
  ret void
}

; CHECK: in @indexed: did not pack %out: it is indexed by a variable
define internal void @indexed(i32 %n, ptr noalias %out) {
  %at = getelementptr i32, ptr %out, i32 %n
  store i32 %n, ptr %at
  ret void
}

; CHECK: in @loaded: did not pack %out: it is read
define internal void @loaded(i32 %n, ptr noalias %out) {
  %old = load i32, ptr %out
  %new = add i32 %old, %n
  store i32 %new, ptr %out
  ret void
}

; CHECK: in @compared: did not pack %out: its address is compared
define i1 @compared(i32 %n, ptr noalias %out) {
  store i32 %n, ptr %out
  %same = icmp eq ptr %out, @cell
  ret i1 %same
}

; CHECK: in @stored: did not pack %out: its address is stored
define internal void @stored(i32 %n, ptr noalias %out) {
  store i32 %n, ptr %out
  store ptr %out, ptr @pointer
  ret void
}

; CHECK: in @passed: did not pack %out: it is passed to a call
define internal void @passed(i32 %n, ptr noalias %out) {
  store i32 %n, ptr %out
  call void @opaque(i32 %n, ptr %out) nounwind willreturn
  ret void
}

; CHECK: in @passed_to_itself: did not pack %out: it is passed to a call
define internal void @passed_to_itself(i32 %n, ptr noalias %out) {
  %big = icmp sgt i32 %n, 9
  br i1 %big, label %more, label %done
more:
  call void @passed_to_itself(i32 0, ptr %out)
  br label %done
done:
  store i32 %n, ptr %out
  ret void
}

; CHECK: in @conditional: did not pack %out: it is not written on every path
define internal void @conditional(i32 %n, ptr noalias %out) {
  %big = icmp sgt i32 %n, 9
  br i1 %big, label %more, label %done
more:
  store i32 %n, ptr %out
  br label %done
done:
  ret void
}

; CHECK: in @one_field_conditional: did not pack %out: it is not written on every path
define internal void @one_field_conditional(i32 %n, ptr noalias %out) {
  store i32 %n, ptr %out
  %big = icmp sgt i32 %n, 9
  br i1 %big, label %more, label %done
more:
  %next = getelementptr i32, ptr %out, i64 1
  store i32 1, ptr %next
  br label %done
done:
  ret void
}

; CHECK: in @overlapping: did not pack %out: two accesses overlap
define internal void @overlapping(i32 %n, ptr noalias %out) {
  store i32 %n, ptr %out
  %next = getelementptr i8, ptr %out, i64 2
  store i32 1, ptr %next
  ret void
}

; CHECK: in @read_by_alias: did not pack %out: it is not noalias, and something after a store may touch
define i32 @read_by_alias(i32 %n, ptr %out) {
  store i32 %n, ptr %out
  %seen = load i32, ptr @cell
  ret i32 %seen
}

; CHECK: in @written_by_alias: did not pack %out: it is not noalias, and something after a store may touch
define void @written_by_alias(i32 %n, ptr %out) {
  store i32 %n, ptr %out
  store i32 1, ptr @cell
  ret void
}

; CHECK: in @published: did not pack %out: it is not noalias, and something after a store may touch
define void @published(i32 %n, ptr %out) {
  store i32 %n, ptr %out
  fence release
  ret void
}

; CHECK: in @unwinds: did not pack %out: something after a store may unwind
define internal void @unwinds(i32 %n, ptr noalias %out) {
  store i32 %n, ptr %out
  call void @opaque(i32 %n, ptr null) willreturn
  ret void
}

; CHECK: in @jumps_away: did not pack %out: something after a store may never end
define internal void @jumps_away(i32 %n, ptr noalias %out) {
  store i32 %n, ptr %out
  call void @opaque(i32 %n, ptr null) nounwind
  ret void
}

; CHECK: in @spins: did not pack %out: something after a store may never end
define internal void @spins(i32 %n, ptr noalias %out) {
  store i32 %n, ptr %out
  br label %loop
loop:
  %big = icmp sgt i32 %n, 9
  br i1 %big, label %loop, label %done
done:
  ret void
}

; IR: @optnone(i32 %n, ptr noalias %out)
define internal void @optnone(i32 %n, ptr noalias %out) noinline optnone {
  store i32 %n, ptr %out
  ret void
}

; IR: @naked(i32 %n, ptr noalias %out)
define internal void @naked(i32 %n, ptr noalias %out) naked {
  store i32 0, ptr @cell
  ret void
}

; IR: @coroutine(i32 %n, ptr noalias %out)
define internal void @coroutine(i32 %n, ptr noalias %out) presplitcoroutine {
  store i32 %n, ptr %out
  ret void
}

define void @tail_caller(i32 %n, ptr %p) {
  musttail call void @receives_musttail(i32 %n, ptr %p)
  ret void
}

define void @caller(i32 %n, ptr %p) {
  call void @interposable(i32 %n, ptr %p)
  call void @inexact(i32 %n, ptr %p)
  call void (i32, ptr, ...) @variadic(i32 %n, ptr %p)
  call void @makes_musttail(i32 %n, ptr %p)
  call void @sret(ptr sret(i32) %p, i32 %n)
  call void @nest(i32 %n, ptr %p, ptr nest null)
  call void @callback(i32 %n, ptr %p, ptr null)
  call void @collected(i32 %n, ptr %p)
  call void @own_frame(i32 %n, ptr %p)
  call void @byval(i32 %n, ptr byval(i32) %p)
  call void @byref(i32 %n, ptr byref(i32) %p)
  call ptr @returned(i32 %n, ptr %p)
  call ptr @partly_returned(i32 %n, ptr %p)
  call void @volatile(i32 %n, ptr %p)
  call void @atomic(i32 %n, ptr %p)
  call void @indexed(i32 %n, ptr %p)
  call void @loaded(i32 %n, ptr %p)
  call i1 @compared(i32 %n, ptr %p)
  call void @stored(i32 %n, ptr %p)
  call void @passed(i32 %n, ptr %p)
  call void @passed_to_itself(i32 %n, ptr %p)
  call void @conditional(i32 %n, ptr %p)
  call void @one_field_conditional(i32 %n, ptr %p)
  call void @overlapping(i32 %n, ptr %p)
  call i32 @read_by_alias(i32 %n, ptr %p)
  call void @written_by_alias(i32 %n, ptr %p)
  call void @published(i32 %n, ptr %p)
  call void @unwinds(i32 %n, ptr %p)
  call void @jumps_away(i32 %n, ptr %p)
  call void @spins(i32 %n, ptr %p)
  call void @optnone(i32 %n, ptr %p)
  call void @naked(i32 %n, ptr %p)
  call void @coroutine(i32 %n, ptr %p)
  ret void
}

!0 = !{!1}
!1 = !{i64 2, i1 false}
