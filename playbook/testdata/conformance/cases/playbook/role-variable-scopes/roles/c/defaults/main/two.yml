inc: c
