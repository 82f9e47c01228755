// Linear interpolation at a fractional step.
#include <stdint.h>

void kernel(const int16_t in[260], int16_t out[128], uint16_t step) {
  uint32_t phase = 0;
  for (int i = 0; i < 128; i++, phase += 65536 + step) {
    int at = phase >> 16, part = phase >> 1 & 0x7fff;
    out[i] = in[at] + (((in[at + 1] - in[at]) * part) >> 15);
  }
}
