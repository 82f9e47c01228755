// Add, compare and select over a trellis.
#include <stdint.h>

void kernel(uint16_t metric[17][16], const uint8_t cost[16][8], uint8_t choice[16][16]) {
  for (int t = 0; t < 16; t++)
    for (int s = 0; s < 16; s++) {
      unsigned a = metric[t][s >> 1] + cost[t][s & 7], b = metric[t][(s >> 1) + 8] + cost[t][7 - (s & 7)];
      choice[t][s] = b < a;
      metric[t + 1][s] = b < a ? b : a;
    }
}
