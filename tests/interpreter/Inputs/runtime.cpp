#include <stdarg.h>
#include <stdio.h>

struct Base { int code; ~Base() { printf("destroyed %d\n", code); } };
struct Derived : Base { Derived() { code = 7; } };
struct Guard { ~Guard() { puts("cleaned up"); } };
struct Wide { long words[3]; };

static void fail(int how) {
  Guard guard;
  if (how == 0) throw Derived();
  if (how == 1) throw 42;
  throw "text";
}

static double sum(int count, ...) {
  va_list list, copy;
  va_start(list, count);
  double total = va_arg(list, int);
  va_copy(copy, list);
  total += va_arg(list, double) + va_arg(copy, double);
  total += va_arg(list, Wide).words[2];
  va_end(copy), va_end(list);
  return total;
}

int main() {
  for (int how = 0; how < 3; how++) try {
    try { fail(how); } catch (int number) { printf("number %d\n", number); throw; }
  } catch (Base &base) {
    printf("base %d\n", base.code);
  } catch (const char *text) {
    puts(text);
  } catch (...) {
    puts("anything");
  }
  printf("%g\n", sum(0, 1, 2.25, Wide{{0, 0, 30}}));
}
