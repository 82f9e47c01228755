// Fixed-point kernels of edge devices. suite.toml maps each function by itself.
#include <stdint.h>
#include <stdlib.h>

static inline int32_t clamp(int32_t x, int32_t lo, int32_t hi) { return x < lo ? lo : x > hi ? hi : x; }

/* Multiplies by a Q31 factor, and then divides by 2 to the power of shift; both round to nearest. */
static inline int32_t rescale(int32_t x, int32_t factor, int shift) {
  int32_t high = (int32_t)(((int64_t)x * factor + (1 << 30)) >> 31);
  return (high + ((1 << shift) >> 1)) >> shift;
}

typedef struct { int16_t b0, b1, b2, a1, a2; } Taps;
typedef struct { int16_t x1, x2, y1, y2; } State;

void biquad(const Taps taps[2], State state[2], const int16_t in[256], int16_t out[256]) {
  const int16_t *from = in;
  for (int s = 0; s < 2; s++) {
    int16_t x1 = state[s].x1, x2 = state[s].x2, y1 = state[s].y1, y2 = state[s].y2;
    for (int n = 0; n < 256; n++) {
      int16_t x = from[n];
      int32_t sum = taps[s].b0 * x + taps[s].b1 * x1 + taps[s].b2 * x2 + taps[s].a1 * y1 + taps[s].a2 * y2;
      x2 = x1, x1 = x, y2 = y1;
      out[n] = y1 = clamp(sum >> 14, -32768, 32767);
    }
    state[s] = (State){x1, x2, y1, y2};
    from = out;
  }
}

enum { P = 125, C = 64 };

void pointwise(const int8_t in[P][C], const int8_t w[C][C], const int32_t bias[C], const int32_t factor[C],
               const uint8_t shift[C], int8_t out[P][C], int out_zero) {
  for (int p = 0; p < P; p++)
    for (int o = 0; o < C; o++) {
      int32_t sum = bias[o];
      for (int c = 0; c < C; c++) sum += in[p][c] * w[o][c];
      out[p][o] = clamp(rescale(sum, factor[o], shift[o] & 15) + out_zero, -128, 127);
    }
}

enum { H = 64, W = 64 };

void sobel(const uint8_t in[H][W], uint8_t out[H][W]) {
  for (int y = 1; y < H - 1; y++)
    for (int x = 1; x < W - 1; x++) {
      int gx = in[y - 1][x + 1] + 2 * in[y][x + 1] + in[y + 1][x + 1] - in[y - 1][x - 1] - 2 * in[y][x - 1] - in[y + 1][x - 1];
      int gy = in[y + 1][x - 1] + 2 * in[y + 1][x] + in[y + 1][x + 1] - in[y - 1][x - 1] - 2 * in[y - 1][x] - in[y - 1][x + 1];
      int m = abs(gx) + abs(gy);
      out[y][x] = m > 255 ? 255 : m;
    }
}
