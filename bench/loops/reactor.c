/* Runs a kernel of `src/reactor_kernels.rs` and prints a sum of its results. Without an argument,
   it lists the kernels. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* Each with how often it runs. */
#define KERNELS(each)                                                                      \
  each(from_half, 100) each(to_half, 100) each(helper, 400) each(clamp, 400) each(max, 400) \
  each(rounded, 400) each(in_list, 40) each(in_list_once, 20) each(wide_mul, 100)           \
  each(wide_add, 300) each(wide_unsigned, 300) each(overflowing, 400)                       \
  each(byte_to_float, 400) each(by_seven, 300) each(filter_sum, 300) each(projection, 600)  \
  each(runtime, 400)

#define DECLARE(name, thousands) void name(void *, const void *, size_t);
#define LIST(name, thousands) {#name, name, thousands},
KERNELS(DECLARE)

static const struct {
  const char *name;
  void (*run)(void *, const void *, size_t);
  int thousands;
} kernels[] = {KERNELS(LIST)};

enum { COUNT = 2048 };
static _Alignas(4096) struct {
  float inputs[COUNT];
  uint32_t results[COUNT];
} data;

int main(int argc, char **argv) {
  /* For a wide kernel, each 16 bytes are an integer of 32 bits, so that nothing overflows. */
  int step = argc > 1 && strstr(argv[1], "wide") ? 4 : 1;
  for (int i = 0; i < COUNT; i += step) data.inputs[i] = i * 37 % 401 * 0.25f;
  for (size_t k = 0; k < sizeof kernels / sizeof *kernels; k++) {
    if (argc < 2) puts(kernels[k].name);
    if (argc < 2 || strcmp(argv[1], kernels[k].name)) continue;
    for (int i = 0; i < 1000 * kernels[k].thousands; i++)
      kernels[k].run(data.results, data.inputs, sizeof data.inputs);
    uint32_t sum = 0;
    for (int i = 0; i < COUNT; i++) sum = sum * 31 + data.results[i];
    printf("%x\n", sum);
  }
}
