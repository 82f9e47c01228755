// The greatest magnitude of 40 samples, where that of -32768 saturates.
#include <stdint.h>

int32_t peak(const int32_t sample[40]) {
  int32_t greatest = 0;
  for (int i = 0; i < 40; i++) {
    int32_t size = sample[i];
    if (size < 0)
      size = size == INT16_MIN ? INT16_MAX : -size;
    if (size > greatest)
      greatest = size;
  }
  return greatest;
}
