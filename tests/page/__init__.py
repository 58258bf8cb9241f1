"""The page of -o html, in Chromium."""
