"""The work behind `send`, `tail` and `resend`."""
