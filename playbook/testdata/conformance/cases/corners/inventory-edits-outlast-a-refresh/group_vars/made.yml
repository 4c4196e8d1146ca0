of_group: file
