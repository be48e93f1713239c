"""Answering hooks: ``answering`` works an answer out, and ``listening`` does so for clients on a socket."""
