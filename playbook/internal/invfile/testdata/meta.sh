#!/bin/sh
echo '{"b": ["h2", "h1"], "p": {"children": ["c", "b"], "vars": {"v": 1}}, "c": {"hosts": ["h3"]},
"_meta": {"hostvars": {"h1": {"x": [1]}, "stray": {"x": 2}}}}'
