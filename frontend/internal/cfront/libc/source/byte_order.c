/* arpa/inet.h. */

static unsigned __builtin_htonl(unsigned x) { return __builtin_bswap32(x); }

static unsigned __builtin_ntohl(unsigned x) { return __builtin_bswap32(x); }

static unsigned short __builtin_htons(unsigned short x) { return __builtin_bswap16(x); }

static unsigned short __builtin_ntohs(unsigned short x) { return __builtin_bswap16(x); }
