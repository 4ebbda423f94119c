"""Charts: Vega-Lite specifications, drawn as SVG."""
