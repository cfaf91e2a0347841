/* A collector for tests, which shares nothing with the crate gc-runtime.
   It prints what `run` gives while nothing moves, and again while every safepoint moves every
   object and overwrites the old space. Word i of the nth object holds 8n + i. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS = 8, OBJECTS = 1 << 14, SPACES = 61, MOST_UPDATES = 4096 };
typedef struct { int64_t words[WORDS]; } Object;
typedef struct { uint8_t kind, unused; uint16_t size, reg, reserved; int32_t offset; } Location;
typedef struct Exit { struct Exit *previous; char **frame; char *pc; } Exit;
typedef struct { const char *start; size_t size; } Table;

extern const Table __start_lindworm_stack_maps[], __stop_lindworm_stack_maps[];
extern int64_t run(void);
#ifdef PER_THREAD
_Thread_local
#endif
Exit *last_frame;

static Object spaces[SPACES][OBJECTS], *moved[OBJECTS];
static int is_moving, now, used, made, collections;

static void fail(const char *why) { puts(why); exit(1); }

static const char *record_at(const char *pc) {
  for (const Table *table = __start_lindworm_stack_maps; table < __stop_lindworm_stack_maps; table++) {
    const uint32_t *header = (const uint32_t *)table->start;
    const uint64_t *function = (const uint64_t *)(header + 4);
    const char *record = (const char *)(function + 3 * header[1] + header[2]);
    for (uint32_t index = 0; index < header[1]; index++, function += 3)
      for (uint64_t count = function[2]; count > 0; count--) {
        if (function[0] + *(const uint32_t *)(record + 8) == (uintptr_t)pc) return record;
        record += 24 + ((12 * *(const uint16_t *)(record + 14) + 7) & ~7);
      }
  }
  return 0;
}

static void move_frame(const char *record, char *frame, int *copied) {
  static struct { char **slot, *pointer; } updates[MOST_UPDATES];
  const Location *locations = (const Location *)(record + 16);
  int count = 0, next = (now + 1) % SPACES;
  for (int at = 3 + locations[2].offset; at < *(const uint16_t *)(record + 14); at += 2) {
    if (locations[at].kind != 3) fail("a root is in no slot");
    char **bases = (char **)(frame + locations[at].offset);
    char **derived = (char **)(frame + locations[at + 1].offset);
    for (int lane = 0; lane < locations[at].size / 8; lane++) {
      if (!bases[lane]) continue;
      uintptr_t distance = (uintptr_t)bases[lane] - (uintptr_t)spaces[now];
      size_t index = distance / sizeof(Object);
      if (distance % sizeof(Object) || index >= (size_t)used) fail("a base is no live object");
      if (!moved[index]) *(moved[index] = &spaces[next][(*copied)++]) = spaces[now][index];
      updates[count].slot = derived + lane;
      updates[count++].pointer = (char *)moved[index] + (derived[lane] - bases[lane]);
    }
  }
  while (count--) *updates[count].slot = updates[count].pointer;
}

void collect(void) {
  if (!is_moving) return;
  int copied = 0;
  for (Exit *exit = last_frame; exit;) {
    char **frame = exit->frame;
    const char *record = record_at(exit->pc);
    if (!record) fail("the last frame has no record");
    for (; record; record = record_at(frame[1]), frame = (char **)frame[0]) {
      if (exit && exit->frame == frame) exit = exit->previous;
      move_frame(record, (char *)frame, &copied);
    }
  }
  memset(spaces[now], 0xff, used * sizeof(Object));
  memset(moved, 0, used * sizeof *moved);
  now = (now + 1) % SPACES, used = copied, collections++;
}

Object *allocate(void) {
  collect();
  if (used == OBJECTS) fail("the heap is full");
  made++;
  for (int index = 0; index < WORDS; index++) spaces[now][used].words[index] = WORDS * made + index;
  return &spaces[now][used++];
}

/* Puts a frame of the host's between two managed ones. */
int64_t call_back(int64_t (*managed)(void)) { return managed() + 1; }

int main(void) {
  printf("%ld\n", (long)run());
  is_moving = 1, used = made = 0;
  printf("%ld\n", (long)run());
  if (!collections || last_frame) fail("nothing was collected, or a frame is still recorded");
}
