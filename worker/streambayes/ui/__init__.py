"""The page: a copy of the model that follows Redis, JSON endpoints over it, and the files that draw them."""
