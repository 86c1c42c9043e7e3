"""The Masked Autoencoder. These modules run on a machine with only torch, timm, NumPy, PyArrow and Pillow."""
