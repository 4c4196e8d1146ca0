level: base
