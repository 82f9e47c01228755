// Finite impulse response filter in Q15, rounded and saturated.
// It is small unless FULL is defined.
#ifndef FULL
#define FULL 0
#endif
#ifndef N
#define N (FULL ? 256 : 16)
#endif
#ifndef TAPS
#define TAPS (FULL ? 32 : 16)
#endif

#include <stdint.h>

static inline int32_t clamp(int32_t x, int32_t lo, int32_t hi) { return x < lo ? lo : x > hi ? hi : x; }

void fir_q15(const int16_t x[N + TAPS - 1], const int16_t h[TAPS], int16_t y[N]) {
  for (int n = 0; n < N; n++) {
    int32_t sum = 1 << 14;
    for (int k = 0; k < TAPS; k++)
      sum += h[k] * x[n + TAPS - 1 - k];
    y[n] = clamp(sum >> 15, -32768, 32767);
  }
}
