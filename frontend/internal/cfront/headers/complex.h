#ifndef _CGRAMAP_COMPLEX_H
#define _CGRAMAP_COMPLEX_H
#define complex _Complex
#endif
