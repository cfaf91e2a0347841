// Exceptions through cleanups, nested handlers, rethrows and loops. It needs no C++ library but the unwinder.
extern "C" int printf(const char *, ...);

#define APART [[gnu::noinline]]

thread_local int depth = 1;

struct Guard {
  const char *name;
  Guard(const char *name) : name(name) { depth++; }
  ~Guard() { printf("leaving %s at %d\n", name, --depth); }
};

struct Problem {
  int code;
  char notes[500];
};

APART void fail(int kind) {
  if (kind == 1) throw 7;
  if (kind == 2) throw Problem{42, "notes"};
  if (kind == 3) throw 2.5;
}

APART void descend(int levels) {
  Guard guard("descend");
  if (levels == 0) fail(2);
  try {
    descend(levels - 1);
  } catch (int) {
    printf("wrong handler\n");
  } catch (...) {
    throw;
  }
}

// A value changes between the calls of one `try`, and a handler has a `try` and a cleanup of its own.
APART int nested(int first, int second) {
  int step = 0;
  try {
    Guard outer("outer");
    try {
      step = 1;
      fail(first == 1);
      step = 2;
      fail(first);
      step = 3;
    } catch (int number) {
      Guard handler("handler");
      try {
        fail(second);
        step += 10;
      } catch (double fraction) {
        step += number * fraction;
      }
    }
  } catch (Problem copy) {
    printf("%s %d %d %d %d %d\n", copy.notes, copy.code, first, second, step, depth);
    return -step;
  } catch (...) {
    step += 100;
  }
  return step;
}

// The callee uses the registers that its caller's numbers wait in.
APART double churn(double x, int kind) {
  double a = x * 3, b = x * 5, c = x * 7;
  volatile char pages[9000];
  pages[kind] = 1;
  fail(kind);
  return a + b + c + pages[kind];
}

APART double accumulate(double x, int rounds) {
  double sum = 0, scale = x * 2;
  long long count = 0;
  for (int round = 0; round < rounds; round++) {
    try {
      sum += churn(scale, round % 2);
    } catch (int number) {
      count += number;
    }
    scale += 1;
  }
  return sum + count;
}

extern "C" [[gnu::returns_twice]] int _setjmp(void *, void *);
extern "C" [[noreturn]] void longjmp(void *, int);

// `longjmp` unwinds to a frame by its base, which handlers move.
APART int jump(int kind) {
#ifdef _WIN32
  alignas(16) static char buffer[256];
  if (_setjmp(buffer, __builtin_frame_address(0))) return 5;
  try {
    fail(kind);
  } catch (int) {
    return 1;
  }
  longjmp(buffer, 1);
#endif
  return 5;
}

int main(int argc, char **) {
  try {
    descend(argc + 1);
  } catch (const Problem &problem) {
    printf("caught %d at %d\n", problem.code, depth);
  }
  for (int first = 0; first < 4; first++)
    for (int second = 0; second < (first == 1 ? 4 : 1); second++) printf("%d\n", nested(first, second));
  printf("%d\n", (int)accumulate(argc, 5));
  return jump(argc - 1) - 5;
}
