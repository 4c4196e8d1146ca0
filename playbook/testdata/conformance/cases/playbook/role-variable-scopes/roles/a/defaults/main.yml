dflt: a
