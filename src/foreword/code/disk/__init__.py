"""Which files a work tree has, and which of them have changed."""
