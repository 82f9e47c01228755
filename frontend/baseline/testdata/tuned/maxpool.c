// 2x2 pooling of channels: tiny loops.
#include <stdint.h>

void kernel(const int8_t in[8][8][16], int8_t out[4][4][16]) {
  for (int y = 0; y < 4; y++)
    for (int x = 0; x < 4; x++)
      for (int c = 0; c < 16; c++) {
        int8_t most = -128;
        for (int v = 0; v < 2; v++)
          for (int u = 0; u < 2; u++)
            if (in[2 * y + v][2 * x + u][c] > most) most = in[2 * y + v][2 * x + u][c];
        out[y][x][c] = most;
      }
}
