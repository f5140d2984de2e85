/* From the linker's names to the programmer's. The caller frees them. NULL for want of memory. */
#pragma once

/* Knows C++ and gfortran's modules. Any other symbol is its own name. */
char *wp_demangle(const char *symbol);

/* The function that a compiler's copy or part was made from: "f" for "f._omp_fn.0" or "f.cold". */
char *wp_demangle_original(const char *symbol);
