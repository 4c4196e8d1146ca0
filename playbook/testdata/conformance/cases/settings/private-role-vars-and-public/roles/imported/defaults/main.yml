d_imported: 1
