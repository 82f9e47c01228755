#ifndef _CGRAMAP_STDNORETURN_H
#define _CGRAMAP_STDNORETURN_H
#define noreturn _Noreturn
#endif
