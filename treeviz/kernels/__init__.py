"""Internal. Compiled kernels over the flat ensemble: arrays in, arrays out."""
