source: fact
