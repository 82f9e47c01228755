// The message schedule of SHA-0.
#include <stdint.h>

void expand(uint32_t word[80]) {
  for (int t = 16; t < 80; t++)
    word[t] = word[t - 3] ^ word[t - 8] ^ word[t - 14] ^ word[t - 16];
}
