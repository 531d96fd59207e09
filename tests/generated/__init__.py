"""Tests an installed peakgate from outside, on small projects that are generated from a seed."""
