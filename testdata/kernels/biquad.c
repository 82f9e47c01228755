// Two biquad sections in cascade, whose state lasts from call to call.
// It is small unless FULL is defined.
#ifndef FULL
#define FULL 0
#endif
#ifndef N
#define N (FULL ? 256 : 32)
#endif

#include <stdint.h>

typedef struct { int16_t b0, b1, b2, a1, a2; } Taps;
typedef struct { int16_t x1, x2, y1, y2; } State;

static inline int32_t clamp(int32_t x, int32_t lo, int32_t hi) { return x < lo ? lo : x > hi ? hi : x; }

void biquad(const Taps taps[2], State state[2], const int16_t in[N], int16_t out[N]) {
  const int16_t *from = in;
  for (int s = 0; s < 2; s++) {
    int16_t x1 = state[s].x1, x2 = state[s].x2, y1 = state[s].y1, y2 = state[s].y2;
    for (int n = 0; n < N; n++) {
      int16_t x = from[n];
      int32_t sum = taps[s].b0 * x + taps[s].b1 * x1 + taps[s].b2 * x2 + taps[s].a1 * y1 + taps[s].a2 * y2;
      x2 = x1, x1 = x, y2 = y1;
      out[n] = y1 = clamp(sum >> 14, -32768, 32767);
    }
    state[s] = (State){x1, x2, y1, y2};
    from = out;
  }
}
