// A Q31 dot product with a 64-bit sum and a size_t counter.
#include <stdint.h>

#include <stddef.h>

int64_t kernel(const int32_t a[128], const int32_t b[128]) {
  int64_t sum = 0;
  for (size_t i = 0; i < 128; i++) sum += ((int64_t)a[i] * b[i]) >> 14;
  return sum;
}
