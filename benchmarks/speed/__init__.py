"""How fast streambayes is, on a real broker and a real Redis, beside other ways to do the job in Python."""
