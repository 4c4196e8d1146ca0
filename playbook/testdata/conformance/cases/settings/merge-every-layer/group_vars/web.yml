x: {web_file: 1, last: web_file, in: {web_file: 1}, list: [web_file]}
