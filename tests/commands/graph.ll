; RUN: lindworm graph %s --function 'a"b' | FileCheck %s --implicit-check-not=other
; RUN: lindworm graph %s | grep digraph | count 2
; RUN: not lindworm graph %s -f missing 2>&1 | grep 'no function @missing'

; CHECK:      digraph "a\"b" {
; CHECK:      b0 [label="entry:\l br i1 %c, label %\"<x>&amp;\", label %done\l"];
; CHECK-NEXT: b0 -> b1 [label="true"];
; CHECK-NEXT: b0 -> b2 [label="false"];
; CHECK:      b1 -> b2 [label="default"];
; CHECK-NEXT: b1 -> b1 [label="-7"];
define void @"a\22b"(i1 %c, i8 %n) {
entry:
  br i1 %c, label %"<x>&", label %done
"<x>&":
  switch i8 %n, label %done [i8 -7, label %"<x>&"]
done:
  ret void
}

define void @other() {
  ret void
}
