"""The web page and the HTTP API. Routes hold no logic: they call the workflows."""
