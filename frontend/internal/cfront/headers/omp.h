#ifndef _CGRAMAP_OMP_H
#define _CGRAMAP_OMP_H
double omp_get_wtime(void);
#endif
