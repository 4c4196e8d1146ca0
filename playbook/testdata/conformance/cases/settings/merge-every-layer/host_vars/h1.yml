x: {host_file: 1, last: host_file, in: {host_file: 1}, list: [host_file]}
