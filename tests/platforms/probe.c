// What differs between systems in C: variadic calls, small arguments on the stack, structs, wide
// integers, thread-locals, a frame of many pages, a jump table, and pointers in data.
#include <stdarg.h>

int printf(const char *, ...), puts(const char *);

typedef struct { float x, y, z; } Point;
typedef struct { long long low, high; } Pair;

#define APART __attribute__((noinline))

_Thread_local int counter = 40;
_Thread_local long long zeroed;
const char *names[] = {"zero", "one", "two"};
int (*volatile say)(const char *) = puts;
static int started;

__attribute__((constructor)) static void start(void) { started = say != 0; }

APART double total(int count, ...) {
  va_list list;
  va_start(list, count);
  double sum = 0;
  while (count--) {
    int weight = va_arg(list, int);
    sum += weight * va_arg(list, double);
  }
  va_end(list);
  return sum;
}

APART int crowded(int a, int b, int c, int d, int e, int f, int g, int h, signed char i, short j, int k) {
  return a + b + c + d + e + f + g + h + i * j + k;
}

APART Point scaled(Point p, Pair by) { return (Point){p.x * by.low, p.y * by.high, -p.z}; }

APART __int128 quotient(__int128 a, __int128 b) { return a / b; }

APART int deep(int n) {
  volatile char pages[40000];
  pages[n] = 7;
  return pages[n];
}

APART int pick(int n) {
  switch (n) {
  case 0: return counter;
  case 1: return deep(n);
  case 2: return say(names[n]) >= 0;
  case 3: return ++zeroed;
  case 4: return started;
  default: return -1;
  }
}

int main(int argc, char **argv) {
  counter += argc + 1;
  for (int n = 0; n < 6; n++) printf("%d\n", pick(n));
  Point p = scaled((Point){1, 2, 3}, (Pair){4, argc + 4});
  printf("%.1f %.1f %.1f %.1f\n", total(3, 1, 0.5, 2, 1.5, 3, 2.5), p.x, p.y, p.z);
  printf("%d %lld\n", crowded(1, 2, 3, 4, 5, 6, 7, 8, -argc, 300, 1000), (long long)quotient((__int128)argc << 100, (__int128)1 << 70));
  return 0;
}
