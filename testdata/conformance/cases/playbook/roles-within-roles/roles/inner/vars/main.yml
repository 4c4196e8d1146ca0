last: inner
