"""The flat ensemble, and numba kernels over it: arrays in, arrays out."""
