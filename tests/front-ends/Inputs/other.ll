define i32 @other() noinline optnone {
  ret i32 0
}
