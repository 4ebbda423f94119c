"""Fine-tuning an encoder. Only `network` and `training` need PyTorch."""
