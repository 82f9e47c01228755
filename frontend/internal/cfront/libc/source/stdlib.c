/* stdlib.h. */

struct __cgramap_int_division { int quot, rem; };
static struct __cgramap_int_division __builtin_div(int a, int b) {
  struct __cgramap_int_division result = {a / b, a % b};
  return result;
}

struct __cgramap_long_division { long quot, rem; };
static struct __cgramap_long_division __builtin_ldiv(long a, long b) {
  struct __cgramap_long_division result = {a / b, a % b};
  return result;
}

static struct __cgramap_long_division __builtin_lldiv(long a, long b) { return __builtin_ldiv(a, b); }

/* A number that does not fit gives the nearest that does, as in strtol. */
static long __builtin_atol(const char *s) {
  int i = 0;
  while (__builtin_isspace(s[i])) i++;
  int is_negative = s[i] == '-';
  unsigned long size = 0, most = 0x7fffffffffffffffUL + is_negative;
  for (i += is_negative | s[i] == '+'; s[i] >= '0' && s[i] <= '9'; i++) {
    unsigned long longer = size * 10 + (s[i] - '0');
    size = size > 0x7fffffffffffffffUL / 10 | longer > most ? most : longer;
  }
  return is_negative ? -size : size;
}

static long __builtin_atoll(const char *s) { return __builtin_atol(s); }

static int __builtin_atoi(const char *s) { return __builtin_atol(s); }

/* glibc's generator adds the words that it made 3 and 31 calls ago. Here are the last 31 as srand(1) leaves them, and then the index of the one made 3 calls ago. */
static unsigned __cgramap_random[32] = {
  0x991539b1, 0x16a5bce3, 0x6774a4cd, 0x3e01511e, 0x4e508aaa, 0x61048c05, 0xf5500617, 0x846b7115, 0x6a19892c, 0x896a97af, 0xdb48f936,
  0x14898454, 0x37ffd106, 0xb58bff9c, 0x59e17104, 0xcf918a49, 0x09378c83, 0x52c7a471, 0x8d293ea9, 0x1f4fc301, 0xc3db71be, 0x39b44e1c,
  0xf8a44ef9, 0x4c8b80b1, 0x19edc328, 0x87bf4bdd, 0xc9b240e5, 0xe9ee4b1b, 0x4382aee7, 0x535b6b41, 0xf3bec5da, 0};

static int __builtin_rand(void) {
  int recent = __cgramap_random[31], oldest = recent < 28 ? recent + 3 : recent - 28;
  unsigned word = __cgramap_random[oldest] + __cgramap_random[recent];
  __cgramap_random[oldest] = word;
  __cgramap_random[31] = recent < 30 ? recent + 1 : 0;
  return word >> 1;
}

/* Each word is 16807 times the one before, modulo 2^31 - 1. Schrage's method keeps that within 32 bits. */
static void __builtin_srand(unsigned seed) {
  int word = seed ? seed : 1;
  for (int i = 0; i < 31; i++) {
    __cgramap_random[i] = word;
    word = word % 127773 * 16807 - word / 127773 * 2836;
    if (word < 0) word += 0x7fffffff;
  }
  __cgramap_random[31] = 0;
  for (int i = 0; i < 310; i++) __builtin_rand();
}
