"""A human takes over: when one is offered, the person's consent, and the relay between them."""
