[web]
w1 a="b: c"
