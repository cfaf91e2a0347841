; Branches on each overflow, for all pairs of some edge values. A result counts only if it fits.
; RUN: lindworm run -O0 %s | diff - %S/overflow-branches.expected
; RUN: lindworm run -O2 %s | diff - %S/overflow-branches.expected
; RUN: lindworm compile -S %s -o %t.s && cc %t.s -lm -o %t
; RUN: %t | diff - %S/overflow-branches.expected

@format = private constant [6 x i8] c"%llx\0A\00"
declare i32 @printf(ptr, ...)

@edges16 = global [8 x i16] [
  i16 0, i16 1, i16 -1, i16 2, i16 32767, i16 -32768, i16 256, i16 128]

define void @pairs16() {
entry:
  br label %loop
loop:
  %pair = phi i64 [0, %entry], [%next, %done]
  %hash = phi i64 [0, %entry], [%mixed, %done]
  %row = lshr i64 %pair, 3
  %column = and i64 %pair, 7
  %left = getelementptr i16, ptr @edges16, i64 %row
  %right = getelementptr i16, ptr @edges16, i64 %column
  %a = load i16, ptr %left
  %b = load i16, ptr %right
  br label %sadd
sadd:
  %sadd.both = call { i16, i1 } @llvm.sadd.with.overflow(i16 %a, i16 %b)
  %sadd.overflows = extractvalue { i16, i1 } %sadd.both, 1
  br i1 %sadd.overflows, label %uadd, label %sadd.fits
sadd.fits:
  %sadd.result = extractvalue { i16, i1 } %sadd.both, 0
  %sadd.word = zext i16 %sadd.result to i64
  %sadd.scaled = mul i64 %hash, 31
  %sadd.after = add i64 %sadd.scaled, %sadd.word
  br label %uadd
uadd:
  %uadd.before = phi i64 [%hash, %sadd], [%sadd.after, %sadd.fits]
  %uadd.both = call { i16, i1 } @llvm.uadd.with.overflow(i16 %a, i16 %b)
  %uadd.overflows = extractvalue { i16, i1 } %uadd.both, 1
  br i1 %uadd.overflows, label %ssub, label %uadd.fits
uadd.fits:
  %uadd.result = extractvalue { i16, i1 } %uadd.both, 0
  %uadd.word = zext i16 %uadd.result to i64
  %uadd.scaled = mul i64 %uadd.before, 31
  %uadd.after = add i64 %uadd.scaled, %uadd.word
  br label %ssub
ssub:
  %ssub.before = phi i64 [%uadd.before, %uadd], [%uadd.after, %uadd.fits]
  %ssub.both = call { i16, i1 } @llvm.ssub.with.overflow(i16 %a, i16 %b)
  %ssub.overflows = extractvalue { i16, i1 } %ssub.both, 1
  br i1 %ssub.overflows, label %usub, label %ssub.fits
ssub.fits:
  %ssub.result = extractvalue { i16, i1 } %ssub.both, 0
  %ssub.word = zext i16 %ssub.result to i64
  %ssub.scaled = mul i64 %ssub.before, 31
  %ssub.after = add i64 %ssub.scaled, %ssub.word
  br label %usub
usub:
  %usub.before = phi i64 [%ssub.before, %ssub], [%ssub.after, %ssub.fits]
  %usub.both = call { i16, i1 } @llvm.usub.with.overflow(i16 %a, i16 %b)
  %usub.overflows = extractvalue { i16, i1 } %usub.both, 1
  br i1 %usub.overflows, label %smul, label %usub.fits
usub.fits:
  %usub.result = extractvalue { i16, i1 } %usub.both, 0
  %usub.word = zext i16 %usub.result to i64
  %usub.scaled = mul i64 %usub.before, 31
  %usub.after = add i64 %usub.scaled, %usub.word
  br label %smul
smul:
  %smul.before = phi i64 [%usub.before, %usub], [%usub.after, %usub.fits]
  %smul.both = call { i16, i1 } @llvm.smul.with.overflow(i16 %a, i16 %b)
  %smul.overflows = extractvalue { i16, i1 } %smul.both, 1
  br i1 %smul.overflows, label %umul, label %smul.fits
smul.fits:
  %smul.result = extractvalue { i16, i1 } %smul.both, 0
  %smul.word = zext i16 %smul.result to i64
  %smul.scaled = mul i64 %smul.before, 31
  %smul.after = add i64 %smul.scaled, %smul.word
  br label %umul
umul:
  %umul.before = phi i64 [%smul.before, %smul], [%smul.after, %smul.fits]
  %umul.both = call { i16, i1 } @llvm.umul.with.overflow(i16 %a, i16 %b)
  %umul.overflows = extractvalue { i16, i1 } %umul.both, 1
  br i1 %umul.overflows, label %done, label %umul.fits
umul.fits:
  %umul.result = extractvalue { i16, i1 } %umul.both, 0
  %umul.word = zext i16 %umul.result to i64
  %umul.scaled = mul i64 %umul.before, 31
  %umul.after = add i64 %umul.scaled, %umul.word
  br label %done
done:
  %mixed = phi i64 [%umul.before, %umul], [%umul.after, %umul.fits]
  %next = add i64 %pair, 1
  %more = icmp ult i64 %next, 64
  br i1 %more, label %loop, label %exit
exit:
  call i32 (ptr, ...) @printf(ptr @format, i64 %mixed)
  ret void
}

@edges32 = global [8 x i32] [
  i32 0, i32 1, i32 -1, i32 2, i32 2147483647, i32 -2147483648, i32 65536, i32 32768]

define void @pairs32() {
entry:
  br label %loop
loop:
  %pair = phi i64 [0, %entry], [%next, %done]
  %hash = phi i64 [0, %entry], [%mixed, %done]
  %row = lshr i64 %pair, 3
  %column = and i64 %pair, 7
  %left = getelementptr i32, ptr @edges32, i64 %row
  %right = getelementptr i32, ptr @edges32, i64 %column
  %a = load i32, ptr %left
  %b = load i32, ptr %right
  br label %sadd
sadd:
  %sadd.both = call { i32, i1 } @llvm.sadd.with.overflow(i32 %a, i32 %b)
  %sadd.overflows = extractvalue { i32, i1 } %sadd.both, 1
  br i1 %sadd.overflows, label %uadd, label %sadd.fits
sadd.fits:
  %sadd.result = extractvalue { i32, i1 } %sadd.both, 0
  %sadd.word = zext i32 %sadd.result to i64
  %sadd.scaled = mul i64 %hash, 31
  %sadd.after = add i64 %sadd.scaled, %sadd.word
  br label %uadd
uadd:
  %uadd.before = phi i64 [%hash, %sadd], [%sadd.after, %sadd.fits]
  %uadd.both = call { i32, i1 } @llvm.uadd.with.overflow(i32 %a, i32 %b)
  %uadd.overflows = extractvalue { i32, i1 } %uadd.both, 1
  br i1 %uadd.overflows, label %ssub, label %uadd.fits
uadd.fits:
  %uadd.result = extractvalue { i32, i1 } %uadd.both, 0
  %uadd.word = zext i32 %uadd.result to i64
  %uadd.scaled = mul i64 %uadd.before, 31
  %uadd.after = add i64 %uadd.scaled, %uadd.word
  br label %ssub
ssub:
  %ssub.before = phi i64 [%uadd.before, %uadd], [%uadd.after, %uadd.fits]
  %ssub.both = call { i32, i1 } @llvm.ssub.with.overflow(i32 %a, i32 %b)
  %ssub.overflows = extractvalue { i32, i1 } %ssub.both, 1
  br i1 %ssub.overflows, label %usub, label %ssub.fits
ssub.fits:
  %ssub.result = extractvalue { i32, i1 } %ssub.both, 0
  %ssub.word = zext i32 %ssub.result to i64
  %ssub.scaled = mul i64 %ssub.before, 31
  %ssub.after = add i64 %ssub.scaled, %ssub.word
  br label %usub
usub:
  %usub.before = phi i64 [%ssub.before, %ssub], [%ssub.after, %ssub.fits]
  %usub.both = call { i32, i1 } @llvm.usub.with.overflow(i32 %a, i32 %b)
  %usub.overflows = extractvalue { i32, i1 } %usub.both, 1
  br i1 %usub.overflows, label %smul, label %usub.fits
usub.fits:
  %usub.result = extractvalue { i32, i1 } %usub.both, 0
  %usub.word = zext i32 %usub.result to i64
  %usub.scaled = mul i64 %usub.before, 31
  %usub.after = add i64 %usub.scaled, %usub.word
  br label %smul
smul:
  %smul.before = phi i64 [%usub.before, %usub], [%usub.after, %usub.fits]
  %smul.both = call { i32, i1 } @llvm.smul.with.overflow(i32 %a, i32 %b)
  %smul.overflows = extractvalue { i32, i1 } %smul.both, 1
  br i1 %smul.overflows, label %umul, label %smul.fits
smul.fits:
  %smul.result = extractvalue { i32, i1 } %smul.both, 0
  %smul.word = zext i32 %smul.result to i64
  %smul.scaled = mul i64 %smul.before, 31
  %smul.after = add i64 %smul.scaled, %smul.word
  br label %umul
umul:
  %umul.before = phi i64 [%smul.before, %smul], [%smul.after, %smul.fits]
  %umul.both = call { i32, i1 } @llvm.umul.with.overflow(i32 %a, i32 %b)
  %umul.overflows = extractvalue { i32, i1 } %umul.both, 1
  br i1 %umul.overflows, label %done, label %umul.fits
umul.fits:
  %umul.result = extractvalue { i32, i1 } %umul.both, 0
  %umul.word = zext i32 %umul.result to i64
  %umul.scaled = mul i64 %umul.before, 31
  %umul.after = add i64 %umul.scaled, %umul.word
  br label %done
done:
  %mixed = phi i64 [%umul.before, %umul], [%umul.after, %umul.fits]
  %next = add i64 %pair, 1
  %more = icmp ult i64 %next, 64
  br i1 %more, label %loop, label %exit
exit:
  call i32 (ptr, ...) @printf(ptr @format, i64 %mixed)
  ret void
}

@edges64 = global [8 x i64] [
  i64 0, i64 1, i64 -1, i64 2, i64 9223372036854775807, i64 -9223372036854775808, i64 4294967296, i64 2147483648]

define void @pairs64() {
entry:
  br label %loop
loop:
  %pair = phi i64 [0, %entry], [%next, %done]
  %hash = phi i64 [0, %entry], [%mixed, %done]
  %row = lshr i64 %pair, 3
  %column = and i64 %pair, 7
  %left = getelementptr i64, ptr @edges64, i64 %row
  %right = getelementptr i64, ptr @edges64, i64 %column
  %a = load i64, ptr %left
  %b = load i64, ptr %right
  br label %sadd
sadd:
  %sadd.both = call { i64, i1 } @llvm.sadd.with.overflow(i64 %a, i64 %b)
  %sadd.overflows = extractvalue { i64, i1 } %sadd.both, 1
  br i1 %sadd.overflows, label %uadd, label %sadd.fits
sadd.fits:
  %sadd.result = extractvalue { i64, i1 } %sadd.both, 0
  %sadd.word = bitcast i64 %sadd.result to i64
  %sadd.scaled = mul i64 %hash, 31
  %sadd.after = add i64 %sadd.scaled, %sadd.word
  br label %uadd
uadd:
  %uadd.before = phi i64 [%hash, %sadd], [%sadd.after, %sadd.fits]
  %uadd.both = call { i64, i1 } @llvm.uadd.with.overflow(i64 %a, i64 %b)
  %uadd.overflows = extractvalue { i64, i1 } %uadd.both, 1
  br i1 %uadd.overflows, label %ssub, label %uadd.fits
uadd.fits:
  %uadd.result = extractvalue { i64, i1 } %uadd.both, 0
  %uadd.word = bitcast i64 %uadd.result to i64
  %uadd.scaled = mul i64 %uadd.before, 31
  %uadd.after = add i64 %uadd.scaled, %uadd.word
  br label %ssub
ssub:
  %ssub.before = phi i64 [%uadd.before, %uadd], [%uadd.after, %uadd.fits]
  %ssub.both = call { i64, i1 } @llvm.ssub.with.overflow(i64 %a, i64 %b)
  %ssub.overflows = extractvalue { i64, i1 } %ssub.both, 1
  br i1 %ssub.overflows, label %usub, label %ssub.fits
ssub.fits:
  %ssub.result = extractvalue { i64, i1 } %ssub.both, 0
  %ssub.word = bitcast i64 %ssub.result to i64
  %ssub.scaled = mul i64 %ssub.before, 31
  %ssub.after = add i64 %ssub.scaled, %ssub.word
  br label %usub
usub:
  %usub.before = phi i64 [%ssub.before, %ssub], [%ssub.after, %ssub.fits]
  %usub.both = call { i64, i1 } @llvm.usub.with.overflow(i64 %a, i64 %b)
  %usub.overflows = extractvalue { i64, i1 } %usub.both, 1
  br i1 %usub.overflows, label %smul, label %usub.fits
usub.fits:
  %usub.result = extractvalue { i64, i1 } %usub.both, 0
  %usub.word = bitcast i64 %usub.result to i64
  %usub.scaled = mul i64 %usub.before, 31
  %usub.after = add i64 %usub.scaled, %usub.word
  br label %smul
smul:
  %smul.before = phi i64 [%usub.before, %usub], [%usub.after, %usub.fits]
  %smul.both = call { i64, i1 } @llvm.smul.with.overflow(i64 %a, i64 %b)
  %smul.overflows = extractvalue { i64, i1 } %smul.both, 1
  br i1 %smul.overflows, label %umul, label %smul.fits
smul.fits:
  %smul.result = extractvalue { i64, i1 } %smul.both, 0
  %smul.word = bitcast i64 %smul.result to i64
  %smul.scaled = mul i64 %smul.before, 31
  %smul.after = add i64 %smul.scaled, %smul.word
  br label %umul
umul:
  %umul.before = phi i64 [%smul.before, %smul], [%smul.after, %smul.fits]
  %umul.both = call { i64, i1 } @llvm.umul.with.overflow(i64 %a, i64 %b)
  %umul.overflows = extractvalue { i64, i1 } %umul.both, 1
  br i1 %umul.overflows, label %done, label %umul.fits
umul.fits:
  %umul.result = extractvalue { i64, i1 } %umul.both, 0
  %umul.word = bitcast i64 %umul.result to i64
  %umul.scaled = mul i64 %umul.before, 31
  %umul.after = add i64 %umul.scaled, %umul.word
  br label %done
done:
  %mixed = phi i64 [%umul.before, %umul], [%umul.after, %umul.fits]
  %next = add i64 %pair, 1
  %more = icmp ult i64 %next, 64
  br i1 %more, label %loop, label %exit
exit:
  call i32 (ptr, ...) @printf(ptr @format, i64 %mixed)
  ret void
}

@edges128 = global [8 x i128] [
  i128 0, i128 1, i128 -1, i128 2, i128 170141183460469231731687303715884105727, i128 -170141183460469231731687303715884105728, i128 18446744073709551616, i128 9223372036854775808]

define void @pairs128() {
entry:
  br label %loop
loop:
  %pair = phi i64 [0, %entry], [%next, %done]
  %hash = phi i64 [0, %entry], [%mixed, %done]
  %row = lshr i64 %pair, 3
  %column = and i64 %pair, 7
  %left = getelementptr i128, ptr @edges128, i64 %row
  %right = getelementptr i128, ptr @edges128, i64 %column
  %a = load i128, ptr %left
  %b = load i128, ptr %right
  br label %sadd
sadd:
  %sadd.both = call { i128, i1 } @llvm.sadd.with.overflow(i128 %a, i128 %b)
  %sadd.overflows = extractvalue { i128, i1 } %sadd.both, 1
  br i1 %sadd.overflows, label %uadd, label %sadd.fits
sadd.fits:
  %sadd.result = extractvalue { i128, i1 } %sadd.both, 0
  %sadd.word = trunc i128 %sadd.result to i64
  %sadd.scaled = mul i64 %hash, 31
  %sadd.after = add i64 %sadd.scaled, %sadd.word
  br label %uadd
uadd:
  %uadd.before = phi i64 [%hash, %sadd], [%sadd.after, %sadd.fits]
  %uadd.both = call { i128, i1 } @llvm.uadd.with.overflow(i128 %a, i128 %b)
  %uadd.overflows = extractvalue { i128, i1 } %uadd.both, 1
  br i1 %uadd.overflows, label %ssub, label %uadd.fits
uadd.fits:
  %uadd.result = extractvalue { i128, i1 } %uadd.both, 0
  %uadd.word = trunc i128 %uadd.result to i64
  %uadd.scaled = mul i64 %uadd.before, 31
  %uadd.after = add i64 %uadd.scaled, %uadd.word
  br label %ssub
ssub:
  %ssub.before = phi i64 [%uadd.before, %uadd], [%uadd.after, %uadd.fits]
  %ssub.both = call { i128, i1 } @llvm.ssub.with.overflow(i128 %a, i128 %b)
  %ssub.overflows = extractvalue { i128, i1 } %ssub.both, 1
  br i1 %ssub.overflows, label %usub, label %ssub.fits
ssub.fits:
  %ssub.result = extractvalue { i128, i1 } %ssub.both, 0
  %ssub.word = trunc i128 %ssub.result to i64
  %ssub.scaled = mul i64 %ssub.before, 31
  %ssub.after = add i64 %ssub.scaled, %ssub.word
  br label %usub
usub:
  %usub.before = phi i64 [%ssub.before, %ssub], [%ssub.after, %ssub.fits]
  %usub.both = call { i128, i1 } @llvm.usub.with.overflow(i128 %a, i128 %b)
  %usub.overflows = extractvalue { i128, i1 } %usub.both, 1
  br i1 %usub.overflows, label %smul, label %usub.fits
usub.fits:
  %usub.result = extractvalue { i128, i1 } %usub.both, 0
  %usub.word = trunc i128 %usub.result to i64
  %usub.scaled = mul i64 %usub.before, 31
  %usub.after = add i64 %usub.scaled, %usub.word
  br label %smul
smul:
  %smul.before = phi i64 [%usub.before, %usub], [%usub.after, %usub.fits]
  %smul.both = call { i128, i1 } @llvm.smul.with.overflow(i128 %a, i128 %b)
  %smul.overflows = extractvalue { i128, i1 } %smul.both, 1
  br i1 %smul.overflows, label %umul, label %smul.fits
smul.fits:
  %smul.result = extractvalue { i128, i1 } %smul.both, 0
  %smul.word = trunc i128 %smul.result to i64
  %smul.scaled = mul i64 %smul.before, 31
  %smul.after = add i64 %smul.scaled, %smul.word
  br label %umul
umul:
  %umul.before = phi i64 [%smul.before, %smul], [%smul.after, %smul.fits]
  %umul.both = call { i128, i1 } @llvm.umul.with.overflow(i128 %a, i128 %b)
  %umul.overflows = extractvalue { i128, i1 } %umul.both, 1
  br i1 %umul.overflows, label %done, label %umul.fits
umul.fits:
  %umul.result = extractvalue { i128, i1 } %umul.both, 0
  %umul.word = trunc i128 %umul.result to i64
  %umul.scaled = mul i64 %umul.before, 31
  %umul.after = add i64 %umul.scaled, %umul.word
  br label %done
done:
  %mixed = phi i64 [%umul.before, %umul], [%umul.after, %umul.fits]
  %next = add i64 %pair, 1
  %more = icmp ult i64 %next, 64
  br i1 %more, label %loop, label %exit
exit:
  call i32 (ptr, ...) @printf(ptr @format, i64 %mixed)
  ret void
}

define i32 @main() {
  call void @pairs16()
  call void @pairs32()
  call void @pairs64()
  call void @pairs128()
  ret i32 0
}
