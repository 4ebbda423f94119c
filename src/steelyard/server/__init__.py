"""The web page and the HTTP API. Routes hold no logic: they call the public functions.

A route returns a JSONResponse for a result, whose JSON FastAPI would otherwise walk through again.
"""
