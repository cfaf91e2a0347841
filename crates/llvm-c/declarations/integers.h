/* Generators of bindings leave this header out, so it has all the system's. */

#include <inttypes.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>
