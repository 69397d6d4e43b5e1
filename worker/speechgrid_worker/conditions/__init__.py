"""Noise, rooms, codecs and speed. Samples are float32, mono and on the 16-bit scale, and keep their times."""
