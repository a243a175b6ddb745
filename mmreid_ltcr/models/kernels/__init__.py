"""Faster ways to run some layers on a CPU. Each equals torch's own up to rounding."""
