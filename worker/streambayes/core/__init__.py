"""Events, features and the model. Nothing here does I/O."""
