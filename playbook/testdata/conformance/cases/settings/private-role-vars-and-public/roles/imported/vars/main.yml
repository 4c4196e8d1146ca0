v_imported: 1
