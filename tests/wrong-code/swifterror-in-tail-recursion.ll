; RUN: opt -passes=tailcallelim -verify-each -S %s | FileCheck %s
; CHECK: call swiftcc void @down(

define swiftcc void @down(i32 %n, ptr swifterror %error) {
  %ends = icmp eq i32 %n, 0
  br i1 %ends, label %done, label %again
done:
  store ptr null, ptr %error
  ret void
again:
  %less = sub i32 %n, 1
  call swiftcc void @down(i32 %less, ptr swifterror %error)
  ret void
}
