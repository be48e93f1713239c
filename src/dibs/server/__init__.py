"""``answering`` works a hook's answer out, ``commands`` a command's, and ``listening`` serves both on a socket."""
