/* Read before every source file. Types are those of x86-64 Linux, on any machine.
   A macro whose value is a constant comes from the preprocessor's table, for this header and for the others. */
#define __CGRAMAP__ 1
#define __VERSION__ "cgramap"
/* A result must not depend on when the kernel was compiled. */
#define __DATE__ "Jan  1 1970"
#define __TIME__ "00:00:00"
#define __TIMESTAMP__ "Thu Jan  1 00:00:00 1970"
#define __INT8_C(n) n
#define __INT16_C(n) n
#define __INT32_C(n) n
#define __INT64_C(n) n ## L
#define __INTMAX_C(n) n ## L
#define __UINT8_C(n) n
#define __UINT16_C(n) n
#define __UINT32_C(n) n ## U
#define __UINT64_C(n) n ## UL
#define __UINTMAX_C(n) n ## UL
#define __builtin_offsetof(type, member) ((unsigned long)&((type *)0)->member)
#define __builtin_types_compatible_p(a, b) __ccgo__types_compatible_p(*(__typeof__(a) *)0, *(__typeof__(b) *)0)
int __predefined_declarator;
typedef __SIZE_TYPE__ __predefined_size_t;
typedef __PTRDIFF_TYPE__ __predefined_ptrdiff_t;
typedef __WCHAR_TYPE__ __predefined_wchar_t;
long __builtin_expect(long, long);
void *__builtin_assume_aligned(const void *, unsigned long, ...);
unsigned short __builtin_bswap16(unsigned short);
unsigned __builtin_bswap32(unsigned);
unsigned long __builtin_bswap64(unsigned long);
