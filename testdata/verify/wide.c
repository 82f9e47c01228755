#include <stdint.h>

// The high part of a product, as fixed-point code takes it.
void scale(const int32_t a[64], int32_t m, int32_t b[64]) {
    for (int i = 0; i < 64; i++)
        b[i] = ((int64_t)a[i] * m) >> 31;
}

// An accumulator with a live-in for its start, which is also the result.
int64_t energy(const int32_t a[16], int64_t sum) {
    for (int i = 0; i < 16; i++)
        sum += (int64_t)a[i] * 3 - (sum >> 40);
    return sum;
}

// Under the array's control, total and best outlive their blocks.
uint64_t rows(const uint32_t a[4][8], uint32_t tops[4]) {
    uint64_t best = 0;
    for (int i = 0; i < 4; i++) {
        uint64_t total = i;
        for (int j = 0; j < 8; j++)
            total += a[i][j];
        tops[i] = total >> 3;
        if (total > best)
            best = total;
    }
    return best;
}

void digits(const int32_t a[16], int32_t tens[16], int32_t units[16]) {
    for (int i = 0; i < 16; i++) {
        int32_t x = a[i];
        tens[i] = x / 10;
        units[i] = x % 10;
    }
}

void ratios(const uint8_t a[16], const uint8_t b[16], uint8_t q[16]) {
    for (int i = 0; i < 16; i++)
        q[i] = a[i] / (b[i] | 16);
}
