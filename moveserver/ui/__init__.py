"""Interactive play and search visualization, independent of any specific game."""
