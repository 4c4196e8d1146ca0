picked: default
