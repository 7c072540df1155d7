"""The long-lived process behind the hooks, and the way other processes reach it."""
