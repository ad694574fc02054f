"""What `streambayes demo` runs: sample events, and servers and a worker of its own to stream them through."""
