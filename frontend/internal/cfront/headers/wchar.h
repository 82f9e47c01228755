#ifndef _CGRAMAP_WCHAR_H
#define _CGRAMAP_WCHAR_H
#include <stddef.h>
typedef __WINT_TYPE__ wint_t;
#endif
