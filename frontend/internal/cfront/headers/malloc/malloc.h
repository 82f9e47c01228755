/* The name on macOS, which some benchmarks use. */
#include <malloc.h>
