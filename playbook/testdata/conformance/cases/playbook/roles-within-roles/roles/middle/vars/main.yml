level: file
