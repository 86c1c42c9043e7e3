"""The Masked Autoencoder. These modules need only torch, timm, NumPy, PyArrow, Pillow and safetensors."""
