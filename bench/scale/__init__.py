"""kmedic on a very large cluster. docs/performance.md has the method."""
