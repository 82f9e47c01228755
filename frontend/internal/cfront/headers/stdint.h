#ifndef _CGRAMAP_STDINT_H
#define _CGRAMAP_STDINT_H
typedef signed char int8_t, int_least8_t, int_fast8_t;
typedef short int16_t, int_least16_t;
typedef int int32_t, int_least32_t;
typedef long int64_t, int_least64_t, int_fast16_t, int_fast32_t, int_fast64_t, intptr_t, intmax_t;
typedef unsigned char uint8_t, uint_least8_t, uint_fast8_t;
typedef unsigned short uint16_t, uint_least16_t;
typedef unsigned int uint32_t, uint_least32_t;
typedef unsigned long uint64_t, uint_least64_t, uint_fast16_t, uint_fast32_t, uint_fast64_t, uintptr_t, uintmax_t;
#define INT8_C(n) __INT8_C(n)
#define INT16_C(n) __INT16_C(n)
#define INT32_C(n) __INT32_C(n)
#define INT64_C(n) __INT64_C(n)
#define INTMAX_C(n) __INTMAX_C(n)
#define UINT8_C(n) __UINT8_C(n)
#define UINT16_C(n) __UINT16_C(n)
#define UINT32_C(n) __UINT32_C(n)
#define UINT64_C(n) __UINT64_C(n)
#define UINTMAX_C(n) __UINTMAX_C(n)
#endif
