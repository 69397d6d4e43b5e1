"""Front ends: samples in, a row for each frame out."""
