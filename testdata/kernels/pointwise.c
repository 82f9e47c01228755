// Pointwise (1x1) convolution of a quantised network.
// It is small unless FULL is defined.
#ifndef FULL
#define FULL 0
#endif
#ifndef P
#define P (FULL ? 125 : 3)
#endif
#ifndef C
#define C (FULL ? 64 : 16)
#endif

#include <stdint.h>

static inline int32_t clamp(int32_t x, int32_t lo, int32_t hi) { return x < lo ? lo : x > hi ? hi : x; }

// Multiplies by a Q31 factor, and then divides by 2 to the power of shift; both round to nearest.
static inline int32_t rescale(int32_t x, int32_t factor, int shift) {
  int32_t high = (int32_t)(((int64_t)x * factor + (1 << 30)) >> 31);
  return (high + ((1 << shift) >> 1)) >> shift;
}

void pointwise(const int8_t in[P][C], const int8_t w[C][C], const int32_t bias[C], const int32_t factor[C],
               const uint8_t shift[C], int8_t out[P][C], int out_zero) {
  for (int p = 0; p < P; p++)
    for (int o = 0; o < C; o++) {
      int32_t sum = bias[o];
      for (int c = 0; c < C; c++) sum += in[p][c] * w[o][c];
      out[p][o] = clamp(rescale(sum, factor[o], shift[o] & 15) + out_zero, -128, 127);
    }
}
