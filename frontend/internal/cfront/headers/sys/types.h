#ifndef _CGRAMAP_SYS_TYPES_H
#define _CGRAMAP_SYS_TYPES_H
#include <stddef.h>
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t, pid_t;
typedef long int64_t, ssize_t, off_t, time_t, clock_t;
typedef unsigned char u_int8_t;
typedef unsigned short u_int16_t;
typedef unsigned u_int32_t;
typedef unsigned long u_int64_t;
#ifdef __USE_MISC
typedef unsigned char u_char;
typedef unsigned short ushort, u_short;
typedef unsigned uint, u_int;
typedef unsigned long ulong, u_long;
#endif
#endif
