last: outer
