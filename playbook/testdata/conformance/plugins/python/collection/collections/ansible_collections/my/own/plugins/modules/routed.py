# The action plugin does the work.
