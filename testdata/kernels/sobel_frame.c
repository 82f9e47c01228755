// Sobel edge detection on a camera's frame, as textbooks write it.
// It is small unless FULL is defined.
#ifndef FULL
#define FULL 0
#endif
#ifndef H
#define H (FULL ? 240 : 8)
#endif
#ifndef W
#define W (FULL ? 320 : 20)
#endif

#include <stdint.h>
#include <stdlib.h>

void sobel_frame(const uint8_t in[H][W], uint8_t out[H][W]) {
  for (int y = 1; y < H - 1; y++)
    for (int x = 1; x < W - 1; x++) {
      int gx = in[y - 1][x + 1] + 2 * in[y][x + 1] + in[y + 1][x + 1] - in[y - 1][x - 1] - 2 * in[y][x - 1] - in[y + 1][x - 1];
      int gy = in[y + 1][x - 1] + 2 * in[y + 1][x] + in[y + 1][x + 1] - in[y - 1][x - 1] - 2 * in[y - 1][x] - in[y - 1][x + 1];
      int m = abs(gx) + abs(gy);
      out[y][x] = m > 255 ? 255 : m;
    }
}
