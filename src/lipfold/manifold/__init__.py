"""A manifold as a mixture of linear patches."""
