; RUN: opt -S < %s | FileCheck %s --check-prefixes=CHECK,ONE
; RUN: sed 's/i8 1/i8 2/' %s | opt -S | FileCheck %s --check-prefixes=CHECK,TWO

define i8 @differs() nounwind {
  ret i8 1
}

define void @agrees() nounwind {
  ret void
}
