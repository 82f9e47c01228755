// A CRC bit by bit, in a narrow type.
#include <stdint.h>

uint16_t kernel(const uint8_t data[64]) {
  uint16_t crc = 0xffff;
  for (int i = 0; i < 64; i++) {
    crc ^= data[i] << 8;
    for (int bit = 0; bit < 8; bit++) crc = crc & 0x8000 ? crc << 1 ^ 0x1021 : crc << 1;
  }
  return crc;
}
