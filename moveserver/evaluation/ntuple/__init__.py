"""N-tuple networks: their layout, their weights files and their incremental evaluation."""
