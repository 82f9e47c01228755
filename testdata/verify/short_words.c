// Kernels for machines whose units have 16 bits. Each is named with --func.
#include <stdint.h>
#include <stdlib.h>

void add(const int16_t a[64], const int16_t b[64], int16_t c[64]) {
  for (int16_t i = 0; i < 64; i++)
    c[i] = a[i] + b[i];
}

// Every value is promoted to int, and none needs more than 16 bits: nor do the counters and addresses.
void edges(const uint8_t in[12][16], uint8_t out[12][16]) {
  for (int y = 1; y < 11; y++)
    for (int x = 1; x < 15; x++) {
      int m = abs(in[y][x + 1] - in[y][x - 1]) + 2 * abs(in[y + 1][x] - in[y - 1][x]) + (x < y);
      out[y][x] = m > 255 ? 255 : m;
    }
}

// The sums and the elements need two words.
int32_t rows(const int16_t a[4][9], const int8_t w[9], int32_t sums[4], uint32_t bias) {
  int32_t total = 0;
  for (int r = 0; r < 4; r++) {
    int32_t sum = sums[r];
    for (int i = 0; i < 9; i++)
      sum += a[r][i] * w[i];
    if (sum > 0)
      sums[r] = (sum >> 3) ^ bias;
    total += sum;
  }
  return total;
}

// The sum needs four.
int64_t long_sum(const int32_t a[16], int64_t sum) {
  for (int i = 0; i < 16; i++)
    sum += (int64_t)a[i] * 65537;
  return sum;
}

void long_array(int64_t a[16]) {
  for (int i = 1; i < 16; i++)
    a[i] = (a[i] >> 20) - a[i - 1];
}

// The array sets trip counts on both sides of 65,536.
void long_runs(uint32_t out[3]) {
  for (int r = 0; r < 3; r++) {
    uint32_t h = r;
    for (int i = 0; i < 65535 + r; i++)
      h += h >> 7 ^ 5;
    out[r] = h;
  }
}

void last_address(const uint8_t a[65536], uint8_t b[65536]) {
  for (int i = 0; i < 65536; i += 255)
    b[i] = a[65535 - i];
}

void too_long(uint8_t a[65537]) {
  for (int i = 0; i < 65537; i++)
    a[i]++;
}

void any_length(uint8_t *a, int n) {
  for (int i = 0; i < n; i++)
    a[i]++;
}
