"""From videos and a tracker's boxes to crops, and from identities back to boxes. No torch."""
