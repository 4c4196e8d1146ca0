dependencies:
  - {role: mid, x: {mid_param: 1, last: mid_param}, vars: {x: {mid_entry: 1, last: mid_entry}}}
