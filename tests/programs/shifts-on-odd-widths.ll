; RUN: lindworm run -O0 %s | diff - %S/shifts-on-odd-widths.expected
; RUN: lindworm run -O2 %s | diff - %S/shifts-on-odd-widths.expected
; RUN: lindworm compile -S %s -o %t.s && cc %t.s -lm -o %t
; RUN: %t | diff - %S/shifts-on-odd-widths.expected
; Shifts and funnel shifts on i8, i16, i24, i33 and i128 ignore stale upper bits and handle amounts
; of zero, the width and beyond.

declare i32 @printf(ptr, ...)
@fmt = private constant [32 x i8] c"i%d by %d: %lx %lx %lx %lx %lx\0A\00"
@bits = global i128 u0xF00DFACE12345678C3A5F19E8DB7A6C5, align 16
@noise = global i128 0, align 16

; The operands come from truncation, so the bits above them are not clean.
define void @shift8(i32 %by) noinline {
  %raw = load volatile i128, ptr @bits, align 16
  %wide = zext i32 %by to i128
  %dirty = or i128 %wide, 21760
  store volatile i128 %dirty, ptr @noise, align 16
  %again = load volatile i128, ptr @noise, align 16
  %x = trunc i128 %raw to i8
  %n = trunc i128 %again to i8
  %m = urem i8 %n, 8
  %y = xor i8 %x, 90
  %r0 = shl i8 %x, %m
  %r1 = lshr i8 %x, %m
  %r2 = ashr i8 %x, %m
  %r3 = call i8 @llvm.fshl.i8(i8 %x, i8 %x, i8 %n)
  %r4 = call i8 @llvm.fshr.i8(i8 %x, i8 %y, i8 %n)
  %p0 = zext i8 %r0 to i64
  %p1 = zext i8 %r1 to i64
  %p2 = zext i8 %r2 to i64
  %p3 = zext i8 %r3 to i64
  %p4 = zext i8 %r4 to i64
  call i32 (ptr, ...) @printf(ptr @fmt, i32 8, i32 %by, i64 %p0, i64 %p1, i64 %p2, i64 %p3, i64 %p4)
  ret void
}
declare i8 @llvm.fshl.i8(i8, i8, i8)
declare i8 @llvm.fshr.i8(i8, i8, i8)

; The operands come from truncation, so the bits above them are not clean.
define void @shift16(i32 %by) noinline {
  %raw = load volatile i128, ptr @bits, align 16
  %wide = zext i32 %by to i128
  %dirty = or i128 %wide, 5570560
  store volatile i128 %dirty, ptr @noise, align 16
  %again = load volatile i128, ptr @noise, align 16
  %x = trunc i128 %raw to i16
  %n = trunc i128 %again to i16
  %m = urem i16 %n, 16
  %y = xor i16 %x, 90
  %r0 = shl i16 %x, %m
  %r1 = lshr i16 %x, %m
  %r2 = ashr i16 %x, %m
  %r3 = call i16 @llvm.fshl.i16(i16 %x, i16 %x, i16 %n)
  %r4 = call i16 @llvm.fshr.i16(i16 %x, i16 %y, i16 %n)
  %p0 = zext i16 %r0 to i64
  %p1 = zext i16 %r1 to i64
  %p2 = zext i16 %r2 to i64
  %p3 = zext i16 %r3 to i64
  %p4 = zext i16 %r4 to i64
  call i32 (ptr, ...) @printf(ptr @fmt, i32 16, i32 %by, i64 %p0, i64 %p1, i64 %p2, i64 %p3, i64 %p4)
  ret void
}
declare i16 @llvm.fshl.i16(i16, i16, i16)
declare i16 @llvm.fshr.i16(i16, i16, i16)

; The operands come from truncation, so the bits above them are not clean.
define void @shift24(i32 %by) noinline {
  %raw = load volatile i128, ptr @bits, align 16
  %wide = zext i32 %by to i128
  %dirty = or i128 %wide, 1426063360
  store volatile i128 %dirty, ptr @noise, align 16
  %again = load volatile i128, ptr @noise, align 16
  %x = trunc i128 %raw to i24
  %n = trunc i128 %again to i24
  %m = urem i24 %n, 24
  %y = xor i24 %x, 90
  %r0 = shl i24 %x, %m
  %r1 = lshr i24 %x, %m
  %r2 = ashr i24 %x, %m
  %r3 = call i24 @llvm.fshl.i24(i24 %x, i24 %x, i24 %n)
  %r4 = call i24 @llvm.fshr.i24(i24 %x, i24 %y, i24 %n)
  %p0 = zext i24 %r0 to i64
  %p1 = zext i24 %r1 to i64
  %p2 = zext i24 %r2 to i64
  %p3 = zext i24 %r3 to i64
  %p4 = zext i24 %r4 to i64
  call i32 (ptr, ...) @printf(ptr @fmt, i32 24, i32 %by, i64 %p0, i64 %p1, i64 %p2, i64 %p3, i64 %p4)
  ret void
}
declare i24 @llvm.fshl.i24(i24, i24, i24)
declare i24 @llvm.fshr.i24(i24, i24, i24)

; The operands come from truncation, so the bits above them are not clean.
define void @shift33(i32 %by) noinline {
  %raw = load volatile i128, ptr @bits, align 16
  %wide = zext i32 %by to i128
  %dirty = or i128 %wide, 730144440320
  store volatile i128 %dirty, ptr @noise, align 16
  %again = load volatile i128, ptr @noise, align 16
  %x = trunc i128 %raw to i33
  %n = trunc i128 %again to i33
  %m = urem i33 %n, 33
  %y = xor i33 %x, 90
  %r0 = shl i33 %x, %m
  %r1 = lshr i33 %x, %m
  %r2 = ashr i33 %x, %m
  %r3 = call i33 @llvm.fshl.i33(i33 %x, i33 %x, i33 %n)
  %r4 = call i33 @llvm.fshr.i33(i33 %x, i33 %y, i33 %n)
  %p0 = zext i33 %r0 to i64
  %p1 = zext i33 %r1 to i64
  %p2 = zext i33 %r2 to i64
  %p3 = zext i33 %r3 to i64
  %p4 = zext i33 %r4 to i64
  call i32 (ptr, ...) @printf(ptr @fmt, i32 33, i32 %by, i64 %p0, i64 %p1, i64 %p2, i64 %p3, i64 %p4)
  ret void
}
declare i33 @llvm.fshl.i33(i33, i33, i33)
declare i33 @llvm.fshr.i33(i33, i33, i33)

define void @shift128(i32 %by) noinline {
  %raw = load volatile i128, ptr @bits, align 16
  %wide = zext i32 %by to i128
  %x = freeze i128 %raw
  %n = freeze i128 %wide
  %m = urem i128 %n, 128
  %y = xor i128 %x, 90
  %r0 = shl i128 %x, %m
  %r1 = lshr i128 %x, %m
  %r2 = ashr i128 %x, %m
  %r3 = call i128 @llvm.fshl.i128(i128 %x, i128 %x, i128 %n)
  %r4 = call i128 @llvm.fshr.i128(i128 %x, i128 %y, i128 %n)
  %p0 = call i64 @fold(i128 %r0)
  %p1 = call i64 @fold(i128 %r1)
  %p2 = call i64 @fold(i128 %r2)
  %p3 = call i64 @fold(i128 %r3)
  %p4 = call i64 @fold(i128 %r4)
  call i32 (ptr, ...) @printf(ptr @fmt, i32 128, i32 %by, i64 %p0, i64 %p1, i64 %p2, i64 %p3, i64 %p4)
  ret void
}
declare i128 @llvm.fshl.i128(i128, i128, i128)
declare i128 @llvm.fshr.i128(i128, i128, i128)

define i64 @fold(i128 %v) {
  %top = lshr i128 %v, 64
  %h = trunc i128 %top to i64
  %l = trunc i128 %v to i64
  %h3 = mul i64 %h, 3
  %r = add i64 %h3, %l
  ret i64 %r
}

define i32 @main() {
  call void @shift8(i32 0)
  call void @shift8(i32 1)
  call void @shift8(i32 4)
  call void @shift8(i32 7)
  call void @shift8(i32 8)
  call void @shift8(i32 11)
  call void @shift16(i32 0)
  call void @shift16(i32 1)
  call void @shift16(i32 8)
  call void @shift16(i32 15)
  call void @shift16(i32 16)
  call void @shift16(i32 19)
  call void @shift24(i32 0)
  call void @shift24(i32 1)
  call void @shift24(i32 12)
  call void @shift24(i32 23)
  call void @shift24(i32 24)
  call void @shift24(i32 27)
  call void @shift33(i32 0)
  call void @shift33(i32 1)
  call void @shift33(i32 16)
  call void @shift33(i32 32)
  call void @shift33(i32 33)
  call void @shift33(i32 36)
  call void @shift128(i32 0)
  call void @shift128(i32 1)
  call void @shift128(i32 64)
  call void @shift128(i32 127)
  call void @shift128(i32 128)
  call void @shift128(i32 131)
  ret i32 0
}
