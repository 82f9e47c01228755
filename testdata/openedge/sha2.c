// The first 20 rounds of SHA-1.
#include <stdint.h>

static uint32_t rotate(uint32_t x, int by) { return x << by | x >> (32 - by); }

void rounds(const uint32_t word[20], uint32_t state[5]) {
  uint32_t a = state[0], b = state[1], c = state[2], d = state[3], e = state[4];
  for (int t = 0; t < 20; t++) {
    uint32_t next = rotate(a, 5) + ((b & c) | (~b & d)) + e + word[t] + 0x5a827999;
    e = d, d = c, c = rotate(b, 30), b = a, a = next;
  }
  state[0] = a, state[1] = b, state[2] = c, state[3] = d, state[4] = e;
}
