// Integer square roots of magnitudes, by a function that is called twice.
#include <stdint.h>

static uint32_t root(uint32_t x) {
  uint32_t result = 0;
  for (uint32_t bit = 1u << 30; bit != 0; bit >>= 2)
    if (x >= result + bit) x -= result + bit, result = (result >> 1) + bit;
    else result >>= 1;
  return result;
}

void kernel(const int16_t re[24], const int16_t im[24], uint16_t size[24], uint16_t loudness[24]) {
  for (int i = 0; i < 24; i++) {
    size[i] = root(re[i] * re[i] + im[i] * im[i]);
    loudness[i] = root(size[i]);
  }
}
