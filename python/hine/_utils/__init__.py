"""Small tools that every layer uses. Nothing here knows what a graph is."""
