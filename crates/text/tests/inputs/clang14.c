// clang-14 -O1 -g -fdebug-compilation-dir=. -S -emit-llvm clang14.c
struct big { long parts[5]; };
void fill(struct big *);
static const char *const greeting = "hello";

struct big copy(struct big from, int i) {
  struct big made;
  fill(&made);
  from.parts[1] = made.parts[i] + (long)greeting;
  return from;
}
