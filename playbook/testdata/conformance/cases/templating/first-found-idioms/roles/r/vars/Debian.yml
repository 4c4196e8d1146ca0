picked: debian
