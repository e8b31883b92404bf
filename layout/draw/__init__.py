"""One cell grid, rendered as a text table, SVG or TikZ. The renderers are handed computed data and know no algebra."""
