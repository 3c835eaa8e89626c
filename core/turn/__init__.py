"""One turn: the context it starts from, the graph it runs through, and the commit that ends it."""
