#ifndef _CGRAMAP_STDDEF_H
#define _CGRAMAP_STDDEF_H
typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef __WCHAR_TYPE__ wchar_t;
typedef struct { long long __max_align_ll; long double __max_align_ld; } max_align_t;
#define offsetof(type, member) __builtin_offsetof(type, member)
#endif
