#include <stddef.h>

int marked(int), table(int), computed(int), catcher(void), onward(int (*)(int));
void *caller(void), *__cxa_allocate_exception(size_t), __cxa_throw(void *, void *, void *);
extern char _ZTIi[];

void thrower(void) { __cxa_throw(__cxa_allocate_exception(sizeof(int)), _ZTIi, NULL); }

int main(void) {
  int sum = marked(1) + computed(0) + computed(1) + catcher() + onward(table);
  for (int key = 0; key < 6; key++) sum += table(key);
  return sum != 247 || (size_t)((char *)caller() - (char *)main) > 1000;
}
