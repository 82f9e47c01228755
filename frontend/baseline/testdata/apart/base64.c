// Base64 encoding.
#include <stdint.h>

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void kernel(const uint8_t in[96], char out[128]) {
  for (int i = 0, o = 0; i < 96; i += 3) {
    uint32_t group = in[i] << 16 | in[i + 1] << 8 | in[i + 2];
    for (int k = 3; k >= 0; k--) out[o++] = digits[group >> 6 * k & 63];
  }
}
