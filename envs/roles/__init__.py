"""The roles that a user's function can take beside the bidders: the mediator, the work and the referee."""
