dflt: b
