// XTEA encryption of blocks.
#include <stdint.h>

void kernel(uint32_t v[8][2], const uint32_t key[4]) {
  for (int block = 0; block < 8; block++) {
    uint32_t a = v[block][0], b = v[block][1], sum = 0;
    for (int round = 0; round < 32; round++) {
      a += ((b << 4 ^ b >> 5) + b) ^ (sum + key[sum & 3]);
      sum += 0x9e3779b9;
      b += ((a << 4 ^ a >> 5) + a) ^ (sum + key[sum >> 11 & 3]);
    }
    v[block][0] = a, v[block][1] = b;
  }
}
