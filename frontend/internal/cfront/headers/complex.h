#ifndef _CGRAMAP_COMPLEX_H
#define _CGRAMAP_COMPLEX_H
#define complex _Complex
#define _Complex_I ((float _Complex)0) /* its type is refused, so its value is never read */
#define I _Complex_I
#endif
