level: alt
