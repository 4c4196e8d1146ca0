dflt: c
