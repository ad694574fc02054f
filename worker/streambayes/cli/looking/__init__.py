"""What `inspect`, `explain` and `demo` show of a model, and how."""
