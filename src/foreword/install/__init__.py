"""Putting Foreword into the hosts' settings and taking it out. No hook imports this."""
