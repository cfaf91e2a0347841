; RUN: lindworm run -O0 %s | diff - %S/out-arguments.expected
; RUN: lindworm run -O2 %s | diff - %S/out-arguments.expected
; RUN: lindworm compile -S %s -o %t.s && cc %t.s -lm -o %t
; RUN: %t | diff - %S/out-arguments.expected
; Output parameters become returned struct fields, and aliased, conditional, reread, byval,
; address-taken and bodiless ones keep their meaning.

; Functions named pack.* return their outputs after `attributor`. The others only have to keep their meaning.
@input = global i32 47
@cell = global i32 0
@table = global ptr @address_taken
@format = private constant [10 x i8] c"%s %d %d\0A\00"
@t.divide = private constant [7 x i8] c"divide\00"
@t.order = private constant [6 x i8] c"order\00"
@t.fields = private constant [7 x i8] c"fields\00"
@t.alias = private constant [6 x i8] c"alias\00"
@t.maybe = private constant [6 x i8] c"maybe\00"
@t.reread = private constant [7 x i8] c"reread\00"
@t.copy = private constant [5 x i8] c"copy\00"
@t.taken = private constant [6 x i8] c"taken\00"

declare i32 @printf(ptr, ...)
declare double @frexp(double, ptr noalias writeonly)

define internal i32 @pack.divide(i32 %n, ptr noalias %rest) noinline {
  %r = urem i32 %n, 10
  store i32 %r, ptr %rest
  %q = udiv i32 %n, 10
  ret i32 %q
}

define internal void @pack.order(i32 %a, i32 %b, ptr noalias %low, ptr noalias %high) noinline {
entry:
  %less = icmp slt i32 %a, %b
  br i1 %less, label %keep, label %swap
keep:
  store i32 %a, ptr %low
  store i32 %b, ptr %high
  ret void
swap:
  store i32 %a, ptr %high
  store i32 %b, ptr %low
  ret void
}

; Writes the second of two fields: the first keeps the caller's value.
define internal void @pack.fields(i32 %n, ptr noalias %pair) noinline {
  %second = getelementptr i32, ptr %pair, i64 1
  store i32 %n, ptr %second
  ret void
}

define internal void @may_alias(i32 %n, ptr %a, ptr %b) noinline {
  store i32 1, ptr %b
  store i32 %n, ptr %a
  ret void
}

define internal i32 @maybe(i32 %n, ptr noalias %out) noinline {
entry:
  %big = icmp sgt i32 %n, 100
  br i1 %big, label %write, label %done
write:
  store i32 %n, ptr %out
  br label %done
done:
  ret i32 %n
}

define internal i32 @reread(i32 %n, ptr %out) noinline {
  store i32 %n, ptr %out
  %seen = load i32, ptr @cell
  ret i32 %seen
}

define internal i32 @own_copy(i32 %n, ptr byval(i32) %copy) noinline {
  store i32 %n, ptr %copy
  ret i32 %n
}

define internal void @address_taken(i32 %n, ptr noalias %out) noinline {
  store i32 %n, ptr %out
  ret void
}

define internal void @show(ptr %title, i32 %first, ptr %second) noinline {
  %value = load i32, ptr %second
  call i32 (ptr, ...) @printf(ptr @format, ptr %title, i32 %first, i32 %value)
  ret void
}

define i32 @main() {
  %a = alloca [2 x i32]
  %b = getelementptr i32, ptr %a, i64 1
  %n = load volatile i32, ptr @input

  %q = call i32 @pack.divide(i32 %n, ptr %a)
  call void @show(ptr @t.divide, i32 %q, ptr %a)

  call void @pack.order(i32 %n, i32 %q, ptr %a, ptr %b)
  %low = load i32, ptr %a
  call void @show(ptr @t.order, i32 %low, ptr %b)

  %m = add i32 %n, 1
  call void @pack.fields(i32 %m, ptr %a)
  %kept = load i32, ptr %a
  call void @show(ptr @t.fields, i32 %kept, ptr %b)

  call void @may_alias(i32 %n, ptr %a, ptr %a)
  call void @show(ptr @t.alias, i32 0, ptr %a)

  %none = call i32 @maybe(i32 %n, ptr null)
  %large = mul i32 %n, 3
  call i32 @maybe(i32 %large, ptr %a)
  call void @show(ptr @t.maybe, i32 %none, ptr %a)

  %seen = call i32 @reread(i32 %n, ptr @cell)
  call void @show(ptr @t.reread, i32 %seen, ptr @cell)

  %own = call i32 @own_copy(i32 %q, ptr byval(i32) %a)
  call void @show(ptr @t.copy, i32 %own, ptr %a)

  %callee = load volatile ptr, ptr @table
  call void %callee(i32 %m, ptr %a)
  %through = load i32, ptr %a
  %real = sitofp i32 %n to double
  call double @frexp(double %real, ptr %b)
  call void @show(ptr @t.taken, i32 %through, ptr %b)
  ret i32 0
}
