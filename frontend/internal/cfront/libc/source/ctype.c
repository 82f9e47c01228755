/* ctype.h, in the C locale. A test that holds gives the bit that glibc's table has for its class. */

static int __cgramap_between(unsigned c, unsigned first, unsigned last) { return c - first <= last - first; }

static int __builtin_isblank(int c) { return c == ' ' | c == '\t'; }

static int __builtin_iscntrl(int c) { return ((unsigned)c < ' ' | c == 127) << 1; }

static int __builtin_ispunct(int c) { return (__cgramap_between(c, '!', '~') & !__builtin_isalnum(c)) << 2; }

static int __builtin_isalnum(int c) { return (__cgramap_between(c | 32, 'a', 'z') | __cgramap_between(c, '0', '9')) << 3; }

static int __builtin_isupper(int c) { return __cgramap_between(c, 'A', 'Z') << 8; }

static int __builtin_islower(int c) { return __cgramap_between(c, 'a', 'z') << 9; }

static int __builtin_isalpha(int c) { return __cgramap_between(c | 32, 'a', 'z') << 10; }

static int __builtin_isdigit(int c) { return __cgramap_between(c, '0', '9') << 11; }

static int __builtin_isxdigit(int c) { return (__cgramap_between(c | 32, 'a', 'f') | __cgramap_between(c, '0', '9')) << 12; }

static int __builtin_isspace(int c) { return (c == ' ' | __cgramap_between(c, '\t', '\r')) << 13; }

static int __builtin_isprint(int c) { return __cgramap_between(c, ' ', '~') << 14; }

static int __builtin_isgraph(int c) { return __cgramap_between(c, '!', '~') << 15; }

static int __builtin_isascii(int c) { return (unsigned)c < 128; }

/* glibc changes the case of a negative char, other than EOF, as that of the unsigned char. */
static int __cgramap_unsigned_char(int c) { return __cgramap_between(c, -128, -2) ? c + 256 : c; }

static int __builtin_tolower(int c) { return __cgramap_between(c, 'A', 'Z') ? c + 32 : __cgramap_unsigned_char(c); }

static int __builtin_toupper(int c) { return __cgramap_between(c, 'a', 'z') ? c - 32 : __cgramap_unsigned_char(c); }

static int __builtin_toascii(int c) { return c & 127; }
