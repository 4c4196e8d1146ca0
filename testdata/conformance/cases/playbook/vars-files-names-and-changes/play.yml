source: play
