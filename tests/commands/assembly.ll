; Names stay text, however much they look like assembly.
; RUN: lindworm compile -S %s -o %t.s && FileCheck %s < %t.s
; RUN: cc %t.s -o %t && %t; test $? = 42
; RUN: %if qemu %{ lindworm compile --target aarch64-linux-gnu -S %s -o %t.s && %cross %t.s -o %t && %qemu %t; test $? = 42 %}
; RUN: echo '@"a\0A.abort" = global i8 1' | not llc 2>&1 | grep 'cannot spell the name'

; CHECK-LABEL: main:
; CHECK:       # call "odd; name # \"\\"

$group = comdat any

@"$1+(%rax)" = global i32 30, section "my data"
@"local\0A.abort" = internal global i32 8
@.text = internal global i32 1, section "my data"
@0 = private thread_local global i32 2
@shared = common global i32 0
@table = constant [2 x ptr] [ptr @"$1+(%rax)", ptr @"local\0A.abort"]
@second = alias ptr, getelementptr (ptr, ptr @table, i64 1)

define linkonce_odr i32 @"odd; name # \22\\"() comdat($group) {
  ret i32 1
}

define i32 @main() {
  %a = call i32 @"odd; name # \22\\"()
  %b = load i32, ptr @"$1+(%rax)"
  %address = load ptr, ptr @second
  %c = load i32, ptr %address
  %d = load i32, ptr @.text
  %e = load i32, ptr @0
  %f = load i32, ptr @shared
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %ef = add i32 %e, %f
  %most = add i32 %ab, %cd
  %all = add i32 %most, %ef
  ret i32 %all
}
