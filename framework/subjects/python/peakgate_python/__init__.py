"""What runs inside a user's Python, to make its benchmarks workers of the peakgate tool."""
