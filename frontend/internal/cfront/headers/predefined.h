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
#define __builtin_add_overflow_p(a, b, like) __builtin_add_overflow(a, b, &(__typeof__(like)){like})
#define __builtin_sub_overflow_p(a, b, like) __builtin_sub_overflow(a, b, &(__typeof__(like)){like})
#define __builtin_mul_overflow_p(a, b, like) __builtin_mul_overflow(a, b, &(__typeof__(like)){like})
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
/* A call passes its variable arguments as an array, which ends with an element of kind 0. A va_list has the size of gcc's. */
struct __cgramap_argument { int kind, integer; long wide; double real; void *pointer; };
typedef struct __cgramap_list { struct __cgramap_argument *arguments; int next, unused_1, unused_2, unused_3; } __builtin_va_list[1];
extern struct __cgramap_argument *__arguments;
void *__cgramap_next_argument(struct __cgramap_list *);
#define __builtin_va_start(list, ...) ((void)((list)->arguments = __arguments, (list)->next = 0))
#define __builtin_va_arg(list, type) (*(__typeof__(type) *)__cgramap_next_argument(list))
#define __builtin_va_copy(to, from) ((void)(*(to) = *(from)))
#define __builtin_va_end(list) ((void)(list))
/* The address of a label is an offset from this array. */
static const char __cgramap_labels[1] = {0};
void __cgramap_check(int fails, const char *message);
#define __builtin_inf() (1.0 / 0.0)
#define __builtin_inff() (1.0F / 0.0F)
#define __builtin_huge_val() __builtin_inf()
#define __builtin_huge_valf() __builtin_inff()
#define __builtin_isfinite(x) (__cgramap_generic_fabs(x) < __builtin_inf())
#define __builtin_isnormal(x) (__cgramap_generic_fpclassify(x) == 4) /* FP_NORMAL */
int __cgramap_generic_fpclassify(double), __cgramap_generic_signbit(double), __cgramap_generic_isnan(double), __cgramap_generic_isinf(double);
int __cgramap_generic_islessgreater(double, double), __cgramap_generic_isunordered(double, double);
double __cgramap_generic_fabs(double);
