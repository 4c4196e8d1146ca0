rv: a
