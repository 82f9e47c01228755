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

static struct __cgramap_long_division __builtin_imaxdiv(long a, long b) { return __builtin_ldiv(a, b); }

static long __builtin_imaxabs(long a) { return __builtin_labs(a); }

static int __cgramap_errno[1] = {0};

static int *__builtin_errno_location(void) { return __cgramap_errno; }

/* A digit's value in any base up to 36, or 36 for another character. */
static unsigned __cgramap_digit(int c) { return __builtin_isdigit(c) ? c - '0' : __builtin_isalpha(c) ? (c | 32) - 'a' + 10 : 36; }

/* The integer at the start of a text. Its length is 0 if it has no digits. One that does not fit gives the nearest that does. */
struct __cgramap_integer { unsigned long value; int length, overflows; };
static struct __cgramap_integer __cgramap_scan(const char *s, unsigned base, int is_signed) {
  struct __cgramap_integer read = {0, 0, 0};
  int i = 0;
  while (__builtin_isspace(s[i])) i++;
  int is_negative = s[i] == '-';
  i += is_negative | s[i] == '+';
  if (base % 16 == 0 & base != 32 && s[i] == '0' && (s[i + 1] | 32) == 'x' && __builtin_isxdigit(s[i + 2])) i += 2, base = 16;
  if (!base) base = s[i] == '0' ? 8 : 10;
  unsigned long most = is_signed ? 0x7fffffffffffffffUL + is_negative : -1UL, most_before = most / base;
  for (unsigned digit; (digit = __cgramap_digit(s[i])) < base; read.length = ++i) {
    read.overflows |= read.value > most_before | read.value * base > most - digit;
    read.value = read.value * base + digit;
  }
  read.value = read.overflows ? most : is_negative ? -read.value : read.value;
  return read;
}

/* 22 is EINVAL, and 34 is ERANGE. */
static unsigned long __cgramap_convert(char *s, char **end, unsigned base, int is_signed) {
  if (base == 1 | base > 36) return __cgramap_errno[0] = 22, 0;
  struct __cgramap_integer read = __cgramap_scan(s, base, is_signed);
  if (read.overflows) __cgramap_errno[0] = 34;
  if (end) *end = s + read.length;
  return read.value;
}

static long __builtin_strtol(char *s, char **end, int base) { return __cgramap_convert(s, end, base, 1); }

static long __builtin_strtoll(char *s, char **end, int base) { return __cgramap_convert(s, end, base, 1); }

static unsigned long __builtin_strtoul(char *s, char **end, int base) { return __cgramap_convert(s, end, base, 0); }

static unsigned long __builtin_strtoull(char *s, char **end, int base) { return __cgramap_convert(s, end, base, 0); }

static long __builtin_atol(const char *s) { return __cgramap_scan(s, 10, 1).value; }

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

static long __builtin_random(void) { return __builtin_rand(); }

static void __builtin_srandom(unsigned seed) { __builtin_srand(seed); }
