/* Loops that a machine with packed words takes several elements at a time. packed_test.go maps each function by itself. */
#include <stdint.h>

void layer(const int8_t in[5][16], const int8_t w[6][16], int8_t out[5][6]) {
  for (int p = 0; p < 5; p++)
    for (int o = 0; o < 6; o++) {
      int32_t sum = 0;
      for (int c = 0; c < 16; c++) sum += in[p][c] * w[o][c];
      out[p][o] = sum >> 9;
    }
}

/* The words of in stay the same in the loop over o, and the first nest stores them. */
void hoisted(int8_t in[3][8], const int8_t w[6][8], int32_t out[3][6]) {
  for (int p = 0; p < 3; p++) {
    in[p][5] ^= p + 1;
    for (int o = 0; o < 6; o++) {
      out[p][o] = 0;
#pragma unroll
      for (int c = 0; c < 8; c++) out[p][o] += in[p][c] * w[o][c];
    }
  }
}

/* Only every fourth row is aligned, and each has a remainder. */
void odd_rows(const int8_t a[6 * 27], const int8_t b[27], int32_t out[6]) {
  for (int row = 0; row < 6; row++) {
    const int8_t *p = a + row * 27, *q = b;
    int32_t sum = 0;
    for (int left = 27; left > 0; left--) sum += *p++ * *q++;
    out[row] = sum;
  }
}

int32_t offsets(const int8_t a[24], const uint8_t b[24], int32_t a_offset, int32_t b_offset) {
  int32_t sum = 0;
  for (int i = 0; i < 24; i++) sum -= (a[i] + a_offset) * (b[i] + b_offset);
  return sum;
}

int16_t halfwords(const int16_t a[51], const uint16_t b[51]) {
  int16_t sum = 0;
  for (int i = 0; i < 51; i++) sum += a[i] * b[i] + a[i];
  return sum;
}

void constant_weights(const uint8_t rgba[40], int32_t grey[10]) {
  for (int i = 0; i < 10; i++) grey[i] = 38 * rgba[4 * i] + 75 * rgba[4 * i + 1] + 15 * rgba[4 * i + 2] - rgba[4 * i + 3];
}

void moves(int8_t a[26], const int8_t key[26], int16_t copy[12], const int16_t from[12], uint8_t filled[16], int value) {
  for (int i = 0; i < 26; i++) a[i] ^= key[i];
  for (int i = 11; i >= 0; i--) copy[i] = from[i];
  for (int i = 0; i < 16; i++) filled[i] = value;
}

/* Each element is the one that has just been stored. */
void overlapping(int8_t a[68]) {
  for (int i = 0; i < 64; i++) a[i + 1] = a[i] ^ a[i + 4];
}
