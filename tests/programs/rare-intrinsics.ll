; Rounding modes, fixed-point division, element-wise copies, escaped slots, and atomics that are one
; instruction with LSE or that call libatomic.
; LINK: -latomic
; NO-LLC: its element-wise copies call a runtime that nobody has
; RUN: lindworm run -O0 %s | diff - %S/rare-intrinsics.expected
; RUN: lindworm run -O2 %s | diff - %S/rare-intrinsics.expected

@line = private constant [5 x i8] c"%ld\0A\00"
declare i32 @printf(ptr, ...)

define internal void @show(i64 %number) {
  call i32 (ptr, ...) @printf(ptr @line, i64 %number)
  ret void
}

@cell = internal global i8 100
@pair = internal global i128 5, align 16
@words = internal global [4 x i64] [i64 1, i64 2, i64 3, i64 4], align 16

define internal void @rounding() {
  call void @llvm.set.rounding(i32 2)
  %up = call i32 @llvm.get.rounding()
  call void @llvm.reset.fpenv()
  %usual = call i32 @llvm.get.rounding()
  %tens = mul i32 %up, 10
  %both = add i32 %tens, %usual
  %shown = zext i32 %both to i64
  call void @show(i64 %shown)
  ret void
}

define internal void @fixed_point(i64 %minus_seven) {
  %down = call i64 @llvm.sdiv.fix.i64(i64 %minus_seven, i64 6, i32 1)
  call void @show(i64 %down)
  %most = call i64 @llvm.udiv.fix.sat.i64(i64 %minus_seven, i64 1, i32 8)
  call void @show(i64 %most)
  ret void
}

define internal void @last_lane(<4 x i1> %mask) {
  %lane = call i64 @llvm.experimental.vector.extract.last.active.v4i64(<4 x i64> <i64 10, i64 11, i64 12, i64 13>, <4 x i1> %mask, i64 99)
  call void @show(i64 %lane)
  ret void
}

define internal void @elements() {
  %second = getelementptr i64, ptr @words, i64 1
  call void @llvm.memmove.element.unordered.atomic.p0.p0.i64(ptr align 8 %second, ptr align 8 @words, i64 24, i32 8)
  call void @llvm.memset.element.unordered.atomic.p0.i64(ptr align 8 @words, i8 1, i64 2, i32 2)
  %last = load i64, ptr getelementptr (i64, ptr @words, i64 3)
  call void @show(i64 %last)
  %first = load i64, ptr @words
  call void @show(i64 %first)
  ret void
}

define internal void @recovers(ptr %frame) {
  %slot = call ptr @llvm.localrecover(ptr @escapes, ptr %frame, i32 1)
  %held = load i64, ptr %slot
  call void @show(i64 %held)
  ret void
}

define internal void @escapes() {
  %other = alloca i64
  %slot = alloca i64
  call void (...) @llvm.localescape(ptr %other, ptr %slot)
  store i64 66, ptr %slot
  %frame = call ptr @llvm.localaddress()
  call void @recovers(ptr %frame)
  ret void
}

define internal void @atomics() "target-features"="+lse" {
  %add = atomicrmw add ptr @cell, i8 5 seq_cst
  %add.old = zext i8 %add to i64
  call void @show(i64 %add.old)
  %sub = atomicrmw sub ptr @cell, i8 3 seq_cst
  %sub.old = zext i8 %sub to i64
  call void @show(i64 %sub.old)
  %and = atomicrmw and ptr @cell, i8 60 seq_cst
  %and.old = zext i8 %and to i64
  call void @show(i64 %and.old)
  %or = atomicrmw or ptr @cell, i8 3 seq_cst
  %or.old = zext i8 %or to i64
  call void @show(i64 %or.old)
  %xor = atomicrmw xor ptr @cell, i8 1 seq_cst
  %xor.old = zext i8 %xor to i64
  call void @show(i64 %xor.old)
  %max = atomicrmw max ptr @cell, i8 50 seq_cst
  %max.old = zext i8 %max to i64
  call void @show(i64 %max.old)
  %min = atomicrmw min ptr @cell, i8 -2 seq_cst
  %min.old = zext i8 %min to i64
  call void @show(i64 %min.old)
  %umax = atomicrmw umax ptr @cell, i8 7 seq_cst
  %umax.old = zext i8 %umax to i64
  call void @show(i64 %umax.old)
  %umin = atomicrmw umin ptr @cell, i8 7 seq_cst
  %umin.old = zext i8 %umin to i64
  call void @show(i64 %umin.old)
  %xchg = atomicrmw xchg ptr @cell, i8 9 seq_cst
  %xchg.old = zext i8 %xchg to i64
  call void @show(i64 %xchg.old)
  %failed = cmpxchg ptr @cell, i8 8, i8 1 seq_cst seq_cst
  %swapped = cmpxchg ptr @cell, i8 9, i8 2 seq_cst seq_cst
  %found = extractvalue { i8, i1 } %swapped, 0
  %found.word = zext i8 %found to i64
  call void @show(i64 %found.word)
  %wide = atomicrmw add ptr @pair, i128 18446744073709551616 seq_cst
  %new = load atomic i128, ptr @pair seq_cst, align 16
  %high = lshr i128 %new, 62
  %high.word = trunc i128 %high to i64
  call void @show(i64 %high.word)
  %odd = getelementptr i8, ptr @words, i64 9
  store atomic i64 40, ptr %odd seq_cst, align 1
  %before = atomicrmw add ptr %odd, i64 2 seq_cst, align 1
  %after = load atomic i64, ptr %odd seq_cst, align 1
  call void @show(i64 %after)
  ret void
}

define i32 @main() {
  call void @rounding()
  call void @fixed_point(i64 -7)
  call void @elements()
  call void @escapes()
  call void @atomics()
  call void @last_lane(<4 x i1> <i1 true, i1 false, i1 true, i1 false>)
  call void @last_lane(<4 x i1> zeroinitializer)
  ret i32 0
}
