/* Functions on the bits of integers. */

static int __builtin_clrsb(int x) { return __builtin_clz((x ^ x >> 31) << 1 | 1); }

static int __builtin_clrsbl(long x) { return __builtin_clzl((x ^ x >> 63) << 1 | 1); }

static int __builtin_clrsbll(long x) { return __builtin_clrsbl(x); }

static unsigned __builtin_htonl(unsigned x) { return __builtin_bswap32(x); }

static unsigned __builtin_ntohl(unsigned x) { return __builtin_bswap32(x); }

static unsigned short __builtin_htons(unsigned short x) { return __builtin_bswap16(x); }

static unsigned short __builtin_ntohs(unsigned short x) { return __builtin_bswap16(x); }
