"""Files: atomic writes, images and their cache, checkpoints and epoch records."""
