"""The course as a static site: lessons, editors, and the same judge in the browser."""
