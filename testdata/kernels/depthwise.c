// Depthwise 3x3 convolution of a quantised network, padded with zeros.
// It is small unless FULL is defined.
#ifndef FULL
#define FULL 0
#endif
#ifndef H
#define H (FULL ? 25 : 4)
#endif
#ifndef W
#define W (FULL ? 5 : 3)
#endif
#ifndef C
#define C (FULL ? 64 : 8)
#endif

#include <stdint.h>

static inline int32_t clamp(int32_t x, int32_t lo, int32_t hi) { return x < lo ? lo : x > hi ? hi : x; }

// Multiplies by a Q31 factor, and then divides by 2 to the power of shift; both round to nearest.
static inline int32_t rescale(int32_t x, int32_t factor, int shift) {
  int32_t high = (int32_t)(((int64_t)x * factor + (1 << 30)) >> 31);
  return (high + ((1 << shift) >> 1)) >> shift;
}

void depthwise(const int8_t in[H][W][C], const int8_t w[3][3][C], const int32_t bias[C], const int32_t factor[C],
               const uint8_t shift[C], int8_t out[H][W][C], int in_zero, int out_zero) {
  for (int y = 0; y < H; y++)
    for (int x = 0; x < W; x++)
      for (int c = 0; c < C; c++) {
        int32_t sum = bias[c];
        for (int v = 0; v < 3; v++)
          for (int u = 0; u < 3; u++) {
            int iy = y + v - 1, ix = x + u - 1;
            if (iy >= 0 && iy < H && ix >= 0 && ix < W) sum += (in[iy][ix][c] + in_zero) * w[v][u][c];
          }
        out[y][x][c] = clamp(rescale(sum, factor[c], shift[c] & 15) + out_zero, -128, 127);
      }
}
