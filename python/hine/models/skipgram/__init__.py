"""The machinery that LINE, the walk methods and HINE's start share."""
