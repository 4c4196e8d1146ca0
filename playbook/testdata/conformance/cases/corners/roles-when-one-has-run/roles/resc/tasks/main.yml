- block: [{fail: {}}]
  rescue: [{debug: {}, when: false}]
- {name: resc, debug: {}, when: later_resc is defined}
