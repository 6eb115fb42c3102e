from treeviz import compute, datasets
